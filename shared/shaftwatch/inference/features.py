"""What a state model and the novelty check see of a window. It is part of the bundle format."""

from dataclasses import dataclass

import numpy as np

from shaftwatch.dsp.spectra import block_means, decibels, modulation, power_spectrum, rms
from shaftwatch.dsp.transforms import dmt, min_max, stft, wpd
from shaftwatch.inference.options import SPECTRAL
from shaftwatch.recordings.recording import Samples

# The share of the sample rate that a model reads. Anti-alias filters differ above it.
BAND = 7 / 16
# Gives the envelope's spectrum as many bins as were left out above the band.
_ENVELOPE_DECIMATION = 8
# A spectral segment has a value for so many samples of the window.
_SAMPLES_PER_VALUE = 8
_PROFILE_BINS, _VALUES_PER_QUANTILE = 4, 8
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
    if sam_input in ("spectra", SPECTRAL):
        envelope = modulation(windows, _ENVELOPE_DECIMATION)
        parts = _spectra(power, envelope, levels_db)
        parts += _profile(power, envelope) if sam_input == SPECTRAL else []
        size = windows.shape[-1] // _SAMPLES_PER_VALUE
        inputs = _fused(np.concatenate(parts, -1).reshape(*windows.shape[:2], -1, size))
    elif sam_input == "segments":
        inputs = _fused(_segments(windows))
    elif sam_input == "dmt":
        inputs = dmt(windows)
    else:
        inputs = (stft if sam_input == "stft" else wpd)(windows).swapaxes(2, 3)
    return Features(np.ascontiguousarray(inputs), levels_db.reshape(len(windows), -1))


def _fused(by_channel: Samples) -> Samples:
    return by_channel.swapaxes(1, 2).reshape(len(by_channel), by_channel.shape[2], -1)


def _spectra(power: Samples, envelope: Samples, levels_db: Samples) -> list[Samples]:
    """Four segments: the spectrum and then the envelope's spectrum, in dB."""
    floor = 10 ** ((levels_db.mean(-1, keepdims=True) - _SPECTRUM_FLOOR_DB) / 10)
    return [decibels(power, floor), decibels(power_spectrum(envelope)[..., 1:], _ENVELOPE_FLOOR)]


def _profile(power: Samples, envelope: Samples) -> list[Samples]:
    """One segment of what speed changes least, in dB.

    These are the narrow bands, the weak ones too, and the envelope's quantiles, which show impacts.
    """
    bands = block_means(power, _PROFILE_BINS)
    quantiles = block_means(np.sort(envelope), _VALUES_PER_QUANTILE)
    floor = _BAND_FLOOR * block_means(bands, bands.shape[-1])
    return [decibels(bands, floor), decibels(np.square(quantiles), _ENVELOPE_FLOOR)]


def _segments(windows: Samples) -> Samples:
    """Shape apart from level, because a forecast can be many times quieter than a measurement."""
    windows = windows - windows.mean(-1, keepdims=True)
    level = rms(windows)
    shapes = (windows / level).reshape(*windows.shape[:2], _RAW_SEGMENTS, -1)
    levels = np.broadcast_to(np.log(level)[..., None], (*shapes.shape[:3], 1))
    return np.concatenate([shapes, levels], axis=-1)
