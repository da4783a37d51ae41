"""Made-up signals of other machines, and plain hiss, as examples of `unknown`.

A model trained under noise and at other speeds has seen a wide range of spectra, so distance
from its training data does not rule out another rig. It has to be shown the difference.
"""

import numpy as np
from scipy import fft, ndimage

from shaftwatch.dsp.spectra import SILENCE_POWER, rms
from shaftwatch.inference.features import extract_features
from shaftwatch.recordings.recording import Samples
from shaftwatch_services.cloud.training.disturbances import add_noise, gain_of, ripples
from shaftwatch_services.cloud.training.sampling import Sampler

# Enough to find every label's mean spectrum and loudest window.
_SURVEYED_WINDOWS = 2048
# A label whose mean band levels spread less than this is itself hiss, as a stopped machine is.
_FLAT_DB = 2.0
# Examples are at least this many times such a label's RMS, clear of its noisy examples.
_CLEARANCE = 2.5
# About the machine's own level. Further away, distance rules it out.
_LEVEL_RANGE_DB = (-20.0, 20.0)
_SNR_RANGE_DB = (0.0, 60.0)
# The greatest size of a made-up structure's response, by the number of its knots.
_RESPONSE_DB = {3: 10.0, 8: 8.0, 24: 6.0, 64: 4.0}
# The shares whose source is noise and not this machine's own, and whose response is flat.
_NOISE_SHARE, _FLAT_SHARE = 0.3, 0.05
# The share that is plain hiss, as a dead sensor gives.
_HISS_SHARE = 0.15
# The share that has this machine's resonances, but further up or down by a factor in this range.
_MOVED_SHARE, _MOVED_FACTORS = 0.35, (1.3, 4.0)
_SMOOTHED_SHARE = 1 / 128


class Foreigners:
    """Draws windows at about the sampler's level, but with another structure's resonances."""

    def __init__(self, sampler: Sampler) -> None:
        self._sampler, self._rng = sampler, sampler.rng
        windows, classes = sampler.windows(_SURVEYED_WINDOWS)
        levels_db = extract_features(windows, "spectra").levels_db.reshape(*windows.shape[:2], -1)
        flat = [
            index
            for index in np.unique(classes)
            if levels_db[classes == index].mean(0).std(-1).max() < _FLAT_DB
        ]
        self._least_rms = _CLEARANCE * rms(windows[np.isin(classes, flat)]).max(0, initial=0)

    def windows(self, count: int) -> Samples:
        own, _ = self._sampler.varied(count, self._sampler.window)
        spectra = fft.rfft(own)
        outlines = _outlines(np.abs(spectra) ** 2)
        noise = fft.rfft(self._rng.standard_normal(own.shape, np.float32))
        sources = np.where(self._some(count, _NOISE_SHARE), noise, spectra / outlines)
        hiss = self._some(count, _HISS_SHARE)
        windows = fft.irfft(np.where(hiss, noise, sources * self._responses(outlines)))
        level = np.maximum(
            rms(own) * gain_of(self._between(count, _LEVEL_RANGE_DB)), self._least_rms
        )
        snr_db = self._between(count, _SNR_RANGE_DB).astype(float)
        return add_noise(windows * (level / rms(windows)), snr_db, self._rng)

    def _responses(self, outlines: Samples) -> Samples:
        count, channels, bins = outlines.shape
        level_db = np.zeros_like(outlines)
        for knots, most_db in _RESPONSE_DB.items():
            size_db = self._between(count, (0, most_db))
            level_db += size_db * ripples((count, channels), knots, bins, self._rng)
        level_db *= ~self._some(count, _FLAT_SHARE)
        least, most = np.log(_MOVED_FACTORS).tolist()
        factors = np.exp(self._between(count, (least, most)))
        factors = np.where(self._some(count, 0.5), factors, 1 / factors)
        places = np.minimum(np.arange(bins) * factors, bins - 1).astype(int)
        moved = np.take_along_axis(outlines, places, -1) / outlines.max(-1, keepdims=True)
        return np.where(
            self._some(count, _MOVED_SHARE), moved * gain_of(0.4 * level_db), gain_of(level_db)
        )

    def _some(self, count: int, share: float) -> np.ndarray:
        return self._rng.random((count, 1, 1)) < share

    def _between(self, count: int, bounds: tuple[float, float]) -> Samples:
        return self._rng.uniform(*bounds, (count, 1, 1)).astype(np.float32)


def _outlines(power: Samples) -> Samples:
    """Each window's amplitude spectrum, without its lines."""
    levels = np.log(np.abs(ndimage.uniform_filter1d(power, 5)) + SILENCE_POWER)
    smooth: Samples = np.exp(
        ndimage.gaussian_filter1d(levels, _SMOOTHED_SHARE * power.shape[-1]) / 2
    )
    return smooth
