"""What a model should shrug off: another speed, another mounting or sensor, and noise."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from shaftwatch.dsp.spectra import SILENCE_POWER, block_means, power_spectrum, rms
from shaftwatch.dsp.windows import cut_windows
from shaftwatch.recordings.recording import Samples

_NEPERS_PER_DB = float(np.log(10) / 20)
# An outline has this many points, from 0 Hz to half the sample rate.
_OUTLINE_POINTS = 128
_OUTLINE_WINDOWS = 64
# In points. What is narrower moves with the speed, and what is wider is the structure's.
_OUTLINE_SMOOTHING = (0.5, 2.0)
# Vibration grows as a power of the speed. At the outline's first points lie the shaft's own
# harmonics, whose forces are centrifugal and so go with about its square.
_LEVEL_POWERS, _SHAFT_POWERS, _SHAFT_POINTS = (0.0, 1.5), (1.5, 2.5), 2
# The standard deviations of the strongest recolouring: overall, and by the number of its knots.
_GAIN_DB = 3.0
_RIPPLES_DB = {4: 1.0, 16: 1.0, 64: 1.0}
# Equally often: clean, under noise that is stronger than the signal, about as strong, and weaker.
_SNR_RANGES_DB = np.array([(200.0, 200.0), (-6.0, -2.0), (-3.0, 3.0), (3.0, 40.0)])


def outline_of(signal: Samples) -> Samples:
    """The logarithm of each channel's mean amplitude spectrum."""
    windows = cut_windows(signal, 2 * _OUTLINE_POINTS)
    windows = windows[:: max(1, len(windows) // _OUTLINE_WINDOWS)]
    power = power_spectrum(windows).mean(0)[:, 1:]
    logarithm: Samples = np.log(power + 1e-8 * block_means(power, _OUTLINE_POINTS) + SILENCE_POWER)
    return logarithm / np.float32(2)


def over_bins(points: Samples, bins: int) -> Samples:
    """Evenly spaced values along the last axis, joined by straight lines."""
    places = np.linspace(0, points.shape[-1] - 1, bins, dtype=np.float32)
    before = np.minimum(places.astype(int), points.shape[-1] - 2)
    curve: Samples = np.diff(points).take(before, -1)
    curve *= places - before.astype(np.float32)
    curve += points.take(before, -1)
    return curve


def ripples(shape: tuple[int, ...], knots: int, bins: int, rng: np.random.Generator) -> Samples:
    """Random curves over frequency, of about unit size."""
    return over_bins(rng.standard_normal((*shape, knots), np.float32), bins)


def gain_of(level_db: Samples) -> Samples:
    gain: Samples = np.exp(level_db * _NEPERS_PER_DB)
    return gain


def change_speed(
    signals: Samples, outlines: Samples, length: int, rng: np.random.Generator
) -> Samples:
    """The same turns of the shaft in `length` samples. The ends of the result are not usable.

    Lines and impacts follow the speed, while the structure's resonances stay where they were. So
    the outline is taken off, the rest is resampled, and the outline is put back.
    """
    speed = signals.shape[-1] / length
    smoothing = rng.uniform(*_OUTLINE_SMOOTHING)
    outlines = ndimage.gaussian_filter1d(outlines, smoothing, mode="nearest")
    spectra = fft.rfft(signals, norm="ortho")
    spectra *= np.exp(over_bins(-outlines, spectra.shape[-1]))
    # A slower machine has nothing to fill the top of the band with but noise.
    missing = max(length // 2 + 1 - spectra.shape[-1], 0)
    noise = rng.standard_normal((*spectra.shape[:-1], 2 * missing), np.float32).view(np.complex64)
    spectra = np.concatenate([spectra[..., : length // 2 + 1], noise * 0.5**0.5], -1)
    powers = rng.uniform(*_LEVEL_POWERS, (len(signals), 1, 1)).repeat(_OUTLINE_POINTS, -1)
    powers[..., :_SHAFT_POINTS] = rng.uniform(*_SHAFT_POWERS, (len(signals), 1, 1))
    outlines += powers * np.log(speed)
    spectra *= np.exp(over_bins(outlines, spectra.shape[-1]))
    changed: Samples = fft.irfft(spectra, length, norm="ortho")
    return changed


def recolour(signals: Samples, most: float, rng: np.random.Generator) -> Samples:
    """As if heard through another sensor or mounting, by up to `most` of the strongest change."""
    spectra = fft.rfft(signals)
    level_db = _GAIN_DB * rng.standard_normal((len(signals), 1, 1), np.float32)
    for knots, size_db in _RIPPLES_DB.items():
        level_db = level_db + size_db * ripples(signals.shape[:2], knots, _OUTLINE_POINTS, rng)
    strength = most * rng.random((len(signals), 1, 1), np.float32)
    spectra *= over_bins(gain_of(level_db * strength), spectra.shape[-1])
    coloured: Samples = fft.irfft(spectra, signals.shape[-1])
    return coloured


def draw_snrs_db(count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    low, high = rng.choice(_SNR_RANGES_DB, count).T[..., None, None]
    return np.asarray(rng.uniform(low, high))


def add_noise(
    signals: Samples, snr_db: NDArray[np.float64] | float, rng: np.random.Generator
) -> Samples:
    """Add white noise that lies `snr_db` under each channel's own power."""
    level = rms(signals) * np.asarray(10 ** (-snr_db / 20), np.float32)
    noisy: Samples = signals + level * rng.standard_normal(signals.shape, np.float32)
    return noisy
