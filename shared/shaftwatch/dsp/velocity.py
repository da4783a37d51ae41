"""Velocity from a spectrum. Integrating in frequency is exact up to the Nyquist frequency."""

import math
from functools import lru_cache

import numpy as np

from shaftwatch.dsp.record import Spectra
from shaftwatch.dsp.spectra import Values
from shaftwatch.recordings.units import conversion_factor, quantity

# Below this bin, a Hann window mixes the signal with its own offset and drift.
FIRST_BIN = 2
_MOTIONS = {"acceleration": ("mm/s2", 1), "velocity": ("mm/s", 0), "displacement": ("mm", -1)}


def is_motion(unit: str | None) -> bool:
    return unit is not None and quantity(unit) in _MOTIONS


def gives_velocity(unit: str | None) -> bool:
    """Displacement does not: its probes watch the shaft, and ISO 10816-3 grades the housing."""
    return is_motion(unit) and integrations(unit) >= 0


def integrations(unit: str | None) -> int:
    """How often a signal is integrated to give velocity. Raw output is read as acceleration."""
    return _MOTIONS.get(quantity(unit or "") or "", ("", 1))[1]


def velocity_power(spectra: Spectra, unit: str | None, top_hz: float) -> Values:
    """Mean square velocity by bin, up to `top_hz`: in (mm/s)² if the unit is one of motion."""
    power = spectra.power[: int(min(top_hz, spectra.top_hz) / spectra.bin_hz) + 1]
    return power * _weights(len(power), spectra.bin_hz, unit)


@lru_cache(maxsize=16)
def _weights(bins: int, bin_hz: float, unit: str | None) -> Values:
    times = integrations(unit)
    factor = 1.0
    if unit is not None and is_motion(unit):
        factor = conversion_factor(unit, _MOTIONS[quantity(unit) or ""][0])
    squares = np.maximum(np.arange(bins, dtype=np.float64) ** 2, 1)
    weights: Values = (factor**2 / (2 * math.pi * bin_hz) ** (2 * times)) / squares**times
    if times == 1:
        # The window spreads a line over its neighbours, and 1/f² favours the lower of them.
        weights[FIRST_BIN:] *= 1 - 1 / squares[FIRST_BIN:]
    return weights


def band_power(power: Values, bin_hz: float, low_hz: float, high_hz: float) -> float:
    """The sum of the bins whose centres lie in the band."""
    first = max(math.ceil(low_hz / bin_hz - 1e-6), FIRST_BIN)
    return float(power[first : int(high_hz / bin_hz + 1e-6) + 1].sum())
