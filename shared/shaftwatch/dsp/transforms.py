"""Windows as images. Time is the last axis of the input; the axes before it are kept."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from shaftwatch.dsp.spectra import SILENCE_POWER, tukey
from shaftwatch.recordings.recording import Samples

_STFT_SEGMENT = 64
_WAVELET, _LEVELS = "db25", 6


def min_max(windows: Samples) -> Samples:
    """Each window scaled to run from 0 to 1. A flat one becomes zeros."""
    scaled: Samples = windows - windows.min(-1, keepdims=True)
    scaled /= scaled.max(-1, keepdims=True) + SILENCE_POWER
    return scaled


def stft(windows: Samples) -> Samples:
    """Magnitudes as (frequency, time), from half-overlapping Hann segments of 64 samples.

    The first and last segments are centred on the window's ends, so 1024 samples give 33 x 33.
    """
    hop, taper = _STFT_SEGMENT // 2, tukey(_STFT_SEGMENT, 1)
    # Mirrored, since zeros beside a min-max scaled window would be a step as large as the signal.
    padded = np.pad(windows, [*[(0, 0)] * (windows.ndim - 1), (hop, hop)], "reflect")
    segments = sliding_window_view(padded, _STFT_SEGMENT, -1)[..., ::hop, :]
    magnitudes: Samples = np.abs(fft.rfft(segments * (taper / taper.sum())))
    return magnitudes.swapaxes(-1, -2)


def wpd(windows: Samples) -> Samples:
    """Six levels of db25 wavelet packets as (band, time), lowest first. 1024 give 64 x 64."""
    import pywt

    bands = windows[..., None, :]
    for _ in range(_LEVELS):
        halves = np.stack(pywt.dwt(bands, _WAVELET, "symmetric"), axis=-2)
        # Decimation mirrors every second band, whose upper half so comes out of the low pass.
        halves[..., 1::2, :, :] = halves[..., 1::2, ::-1, :]
        bands = halves.reshape(*windows.shape[:-1], -1, halves.shape[-1])
    return bands


def dmt(windows: Samples) -> Samples:
    """The samples in rows of 16, 32 or 64, whichever is squarest. 1024 give 32 x 32."""
    row = 2 ** (windows.shape[-1].bit_length() // 2)
    return windows.reshape(*windows.shape[:-1], -1, row)
