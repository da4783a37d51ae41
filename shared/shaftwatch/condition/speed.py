"""The shaft's true speed, and which lines belong to it or to the mains."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shaftwatch.dsp.lines import MIN_HEIGHT, Lines, pick
from shaftwatch.dsp.spectra import Values

# An induction motor runs up to about 7% under its synchronous speed, and people quote either.
SEARCH = 0.07
# Where no line confirms the given speed, it is taken to be this close.
UNCONFIRMED_ERROR = 0.01
_ORDERS = np.array([1, 2])
_WITHIN_BINS = 0.3
# A lone line at shaft speed reaches this at 12 dB over the floor; noise almost never does.
_MIN_SCORE = 1.4
# Impacts modulated by the shaft have sidebands near its speed, so the envelope counts for less.
_ENVELOPE_WEIGHT = 0.5
_MAINS_WEIGHT = 0.3
MAINS_HZ = np.array([50.0, 60.0])
# Magnetic forces peak twice a cycle, and a drive's rectifier conducts six times.
_PULSES_HZ = np.outer((1, 2, 6), MAINS_HZ).ravel()
_PULSE_HEIGHT = 10.0
# Grids stay within about 0.1 Hz of their frequency.
_MAINS_DRIFT = 0.002


@dataclass(frozen=True)
class Shaft:
    """`confirmed` says that the record itself shows this speed."""

    hz: float
    confirmed: bool = False

    def owns(self, hz: Values, bin_hz: float) -> NDArray[np.bool_]:
        """Which frequencies cannot be told from a harmonic."""
        return _near_multiple(hz, self.hz, 0.5 * bin_hz + 0.0015 * hz)


def is_mains(hz: Values, bin_hz: float, bases_hz: Values = MAINS_HZ) -> NDArray[np.bool_]:
    """Which frequencies are harmonics of any of `bases_hz`."""
    if not len(bases_hz):
        return np.zeros(hz.shape, np.bool_)
    bases_hz = bases_hz.reshape(-1, *[1] * hz.ndim)
    found: NDArray[np.bool_] = np.logical_or.reduce(
        _near_multiple(hz, bases_hz, 0.25 * bin_hz + _MAINS_DRIFT * hz)
    )
    return found


def mains_in(envelope: Lines, bin_hz: float) -> Values:
    """The electrical rates that modulate the signal. Their harmonics never come without them."""
    hz = envelope.hz[envelope.height >= _PULSE_HEIGHT, None]
    near = np.abs(hz - _PULSES_HZ) < 0.25 * bin_hz + _MAINS_DRIFT * _PULSES_HZ
    found: Values = _PULSES_HZ[near.any(0)]
    return found


def _near_multiple(hz: Values, base_hz: Values | float, within_hz: Values) -> NDArray[np.bool_]:
    near: NDArray[np.bool_] = (
        np.abs(hz - np.maximum(np.rint(hz / base_hz), 1) * base_hz) < within_hz
    )
    return near


def find_shaft(
    given_hz: float, spectra: Sequence[Lines], envelopes: Sequence[Lines], bin_hz: float
) -> Shaft:
    """The speed near the given one that best explains the lines of all channels.

    Only lines at once and twice the speed have a say: many bearings have their defect
    frequencies within 2% of three or five times the speed.
    """
    proposed = [lines.hz / order for lines in spectra for order in _ORDERS]
    speeds = np.concatenate([*proposed, *(lines.hz[lines.row == 0] for lines in envelopes)])
    speeds = speeds[np.abs(speeds / given_hz - 1) < SEARCH]
    if not len(speeds):
        return Shaft(given_hz)
    sources = [(lines, 1.0) for lines in spectra] + [(e, _ENVELOPE_WEIGHT) for e in envelopes]
    wanted = speeds[:, None] * _ORDERS
    found = [(lines, lines.nearest(wanted, _WITHIN_BINS * bin_hz), w) for lines, w in sources]
    hz = np.array([pick(lines.hz, index) for lines, index, _ in found])
    height = np.array([pick(lines.height, index) for lines, index, _ in found])
    # A motor's harmonics pass for the mains when it hardly slips, so they still count a little.
    trust = np.where(is_mains(hz, bin_hz), _MAINS_WEIGHT, 1) * [[[w]] for _, _, w in found]
    scores = (trust * np.log(np.maximum(height / MIN_HEIGHT, 1))).sum(0) @ (1 / _ORDERS)
    scores = scores / len(spectra) ** 0.5 - ((speeds / given_hz - 1) / SEARCH) ** 2
    best = scores.argmax()
    if scores[best] < _MIN_SCORE:
        return Shaft(given_hz)
    # The higher a line, the better its frequency is known.
    precision = trust[:, best] * height[:, best]
    speed_hz = (precision * hz[:, best] * _ORDERS).sum() / (precision * _ORDERS**2).sum()
    return Shaft(float(speed_hz), confirmed=True)
