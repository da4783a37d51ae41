"""Families of harmonics in envelope spectra: the trace of impacts at a steady rate."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from shaftwatch.condition.findings import counted, decibels
from shaftwatch.dsp.lines import Lines, pick
from shaftwatch.dsp.record import Spectra
from shaftwatch.dsp.spectra import Values

# The chance that steady Gaussian noise shows any family in one channel of one record.
FALSE_ALARM_PROBABILITY = 1e-4
HARMONICS = np.arange(1, 5)
# Whitening halves a fault's depth, and removes the beats between tones that healthy machines
# have. So a depth in the plain band counts half.
_PLAIN_WEIGHT = 0.5
# About as many bins are searched for each harmonic.
_BINS_A_HARMONIC = 3
# Sharp impacts have many harmonics of one size, and any can be the deepest. A line is one of them
# if most places below it hold a line of half its amplitude. Sidebands fill only the nearest places.
_MAX_HARMONIC = 16
_FILLED_SHARE = 0.75
_FILLING_POWER = 0.25
# Closer lines merge under a Hann window.
_APART_BINS = 3


@dataclass(frozen=True)
class Family:
    """`depth` is the amplitude of its harmonics together, as a share of the envelope's mean.

    Unlike `height`, which is its highest line over the floor, it does not grow with the record's
    length. `band` is a row of `Spectra.envelopes`.
    """

    hz: float
    depth: float
    height: float
    harmonics: int
    band: int

    def describe(self, shaft_hz: float | None) -> str:
        order = f" (order {self.hz / shaft_hz:.2f})" if shaft_hz else ""
        return (
            f"{self.hz:.1f} Hz{order} with {counted(self.harmonics, 'harmonic')}, "
            f"{decibels(self.height):.0f} dB above the floor"
        )


class Families:
    """Every line, taken as the first of a family, that noise would hardly have given."""

    def __init__(self, lines: Lines, spectra: Spectra) -> None:
        wanted = lines.hz[:, None] * HARMONICS
        # A line's frequency is known to a fifth of a bin, and slip blurs the higher harmonics.
        within_hz = spectra.bin_hz * (0.3 + 0.2 * HARMONICS) + 0.002 * wanted
        index = lines.nearest(wanted, within_hz, lines.row[:, None])
        height = np.maximum(pick(lines.height, index), 1)
        # Chernoff's bound on -ln P for a mean of exponentials, less the search for each harmonic.
        surprise = spectra.averages * (height - 1 - np.log(height))
        surprise[:, 1:] = np.maximum(surprise[:, 1:] - math.log(_BINS_A_HARMONIC), 0)
        trials = max(spectra.envelopes.size, 1)
        real = surprise.sum(1) > math.log(trials / FALSE_ALARM_PROBABILITY)
        index, height = index[real], height[real]
        self.hz: Values = lines.hz[real]
        self._band = lines.row[real]
        self._lines, self._bin_hz = lines, spectra.bin_hz
        self._whitened = np.array([band.whitened for band in spectra.bands], np.bool_)[self._band]
        weights = np.where(self._whitened, 1, _PLAIN_WEIGHT)
        self._depth = np.sqrt(2 * pick(lines.power, index).sum(1)) * weights
        self.height: Values = height.max(1)
        self.harmonics: NDArray[np.intp] = (index >= 0).sum(1)

    def may_be_beats(self) -> NDArray[np.bool_]:
        """Which rates no whitened band shows, as when a few steady tones beat."""
        beats: NDArray[np.bool_] = ~self._whitened
        plain = np.flatnonzero(beats)
        apart_hz = np.abs(self.hz[plain, None] - self.hz[self._whitened])
        beats[plain] = (apart_hz > self._bin_hz).all(1)
        return beats

    def harmonic_number(self, family: Family) -> int:
        """Which harmonic of slower impacts the family's first line is, or 1."""
        most = max(min(_MAX_HARMONIC, int(family.hz / (_APART_BINS * self._bin_hz))), 1)
        numbers = np.arange(1, most + 1)
        wanted = family.hz * numbers / numbers[:, None]
        index = self._lines.nearest(wanted, 0.5 * self._bin_hz + 0.002 * wanted, family.band)
        power = pick(self._lines.power, index)
        filled = np.tril(power >= _FILLING_POWER * power[0, 0], -1).sum(1)
        return int(numbers[filled >= _FILLED_SHARE * (numbers - 1)][-1])

    def fundamental(self, family: Family) -> Family:
        return replace(family, hz=family.hz / self.harmonic_number(family))

    def deepest(self, among: NDArray[np.bool_]) -> Family | None:
        [chosen] = among.nonzero()
        if not len(chosen):
            return None
        i = chosen[self._depth[chosen].argmax()]
        return Family(
            float(self.hz[i]),
            float(self._depth[i]),
            float(self.height[i]),
            int(self.harmonics[i]),
            int(self._band[i]),
        )
