"""Spectra of batches of windows. Time is the last axis."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from shaftwatch.recordings.recording import Samples

Values = NDArray[np.float64]

# A Hann window would all but discard half of the samples, and with them evidence against noise.
_TAPERED_SHARE = 0.25
# Keeps the logarithm of silence finite.
SILENCE_POWER = 1e-30


def power_spectrum(windows: Samples) -> Samples:
    """The power in each bin, less any offset. White noise reads as its variance."""
    centred = windows - block_means(windows, windows.shape[-1])
    centred *= _taper(windows.shape[-1])
    return squared(fft.rfft(centred, overwrite_x=True))


def squared(values: NDArray[Any]) -> Samples:
    """The squared magnitudes of complex values."""
    power: Samples = np.abs(values)
    return np.square(power, out=power)


def decibels(power: Samples, floor: Samples | float) -> Samples:
    """The level of `power` with `floor` added, so that what lies deeper hardly shows."""
    levels: Samples = power + (floor + SILENCE_POWER)
    np.log(levels, out=levels)
    levels *= 10 / float(np.log(10))
    return levels


def block_means(values: Samples, size: int) -> Samples:
    """The mean of each run of `size` values along the last axis, which `size` must divide."""
    # A product, because NumPy's reductions are slow over short axes.
    means: Samples = values.reshape(*values.shape[:-1], -1, size) @ np.full(size, 1 / size, "f4")
    return means


def modulation(windows: Samples, decimation: int) -> Samples:
    """The envelope as a share of its mean, at a lower rate.

    A central difference comes first. It favours the middle of the band, where impacts ring, over
    shaft harmonics below and the anti-alias filter above.
    """
    slope = np.empty(windows.shape, np.float32)
    np.subtract(windows[..., 2:], windows[..., :-2], out=slope[..., 1:-1])
    slope[..., 0], slope[..., -1] = slope[..., 1], slope[..., -2]
    envelope = block_means(np.abs(slope, out=slope), decimation)
    envelope /= envelope.mean(-1, keepdims=True) + SILENCE_POWER
    return envelope


def rms(windows: Samples) -> Samples:
    """The root mean square along the last axis, which is kept. Never quite zero."""
    power = np.vecdot(windows, windows)[..., None] / windows.shape[-1]
    level: Samples = np.sqrt(power + SILENCE_POWER)
    return level


def tukey(length: int, tapered_share: float) -> Samples:
    """A periodic Tukey window."""
    from_end = np.minimum(np.arange(length), length - np.arange(length)) / length
    return np.asarray(np.sin(np.pi * np.minimum(from_end / tapered_share, 0.5)) ** 2, np.float32)


@cache
def _taper(length: int) -> Samples:
    """Of unit energy."""
    taper = tukey(length, _TAPERED_SHARE)
    return taper / np.linalg.norm(taper)
