"""What a state model and the novelty check see of a window. It is part of the bundle format."""

from dataclasses import dataclass

import numpy as np

from shaftwatch.dsp.spectra import block_means, decibels, modulation, power_spectrum, rms
from shaftwatch.dsp.transforms import dmt, min_max, stft, wpd
from shaftwatch.recordings.recording import Samples

# The share of the sample rate that a model reads. Anti-alias filters differ above it.
BAND = 7 / 16
# Gives the envelope's spectrum as many bins as were left out above the band.
_ENVELOPE_DECIMATION = 8
_SPECTRAL_SEGMENTS = 4
_RAW_SEGMENTS = 16
# Wide enough that a change of speed moves few lines from one band to another.
NOVELTY_BANDS = 28
# 60 dB under the mean. What lies deeper is rounding, which depends on how the samples travelled.
_BAND_FLOOR = 1e-6
# SAM's floor lies this far under the typical band. In decibels, the random dips between lines
# would otherwise weigh more than the lines do.
_SPECTRUM_FLOOR_DB = 3.0
# Keeps the envelope of a steady tone finite. Any noise is more modulated than this.
_ENVELOPE_FLOOR = 1e-4


@dataclass(frozen=True, eq=False)
class Features:
    """`levels_db` is (windows, channels * bands).

    `inputs` is (windows, segments, values), with every channel's values in each segment. For a
    transform it is (windows, channels, time, values).
    """

    inputs: Samples
    levels_db: Samples


def extract_features(windows: Samples, sam_input: str, normalise: str = "none") -> Features:
    """The features of (windows, channels, samples), for a manifest's `preprocessing`."""
    if normalise == "minmax":
        windows = min_max(windows)
    bins = int(BAND * windows.shape[-1])
    power = power_spectrum(windows)[..., 1 : bins + 1]
    bands = block_means(power, bins // NOVELTY_BANDS)
    levels_db = decibels(bands, _BAND_FLOOR * bands.mean(-1, keepdims=True))
    if sam_input == "spectra":
        inputs = _fused(_spectra(windows, power, levels_db))
    elif sam_input == "segments":
        inputs = _fused(_segments(windows))
    elif sam_input == "dmt":
        inputs = dmt(windows)
    else:
        inputs = (stft if sam_input == "stft" else wpd)(windows).swapaxes(2, 3)
    return Features(np.ascontiguousarray(inputs), levels_db.reshape(len(windows), -1))


def _fused(by_channel: Samples) -> Samples:
    return by_channel.swapaxes(1, 2).reshape(len(by_channel), by_channel.shape[2], -1)


def _spectra(windows: Samples, power: Samples, levels_db: Samples) -> Samples:
    """The spectrum and then the envelope's spectrum, in dB."""
    floor = 10 ** ((levels_db.mean(-1, keepdims=True) - _SPECTRUM_FLOOR_DB) / 10)
    envelope = power_spectrum(modulation(windows, _ENVELOPE_DECIMATION))[..., 1:]
    joined = np.concatenate([decibels(power, floor), decibels(envelope, _ENVELOPE_FLOOR)], axis=-1)
    return joined.reshape(*windows.shape[:2], _SPECTRAL_SEGMENTS, -1)


def _segments(windows: Samples) -> Samples:
    """Shape apart from level, because a forecast can be many times quieter than a measurement."""
    windows = windows - windows.mean(-1, keepdims=True)
    level = rms(windows)
    shapes = (windows / level).reshape(*windows.shape[:2], _RAW_SEGMENTS, -1)
    levels = np.broadcast_to(np.log(level)[..., None], (*shapes.shape[:3], 1))
    return np.concatenate([shapes, levels], axis=-1)
