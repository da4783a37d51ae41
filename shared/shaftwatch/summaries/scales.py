"""What a signal's unit says about it, and its value in the one unit that its kind is kept in."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from shaftwatch.recordings.units import conversion_factor, degree_k, quantity
from shaftwatch.summaries.summary import Statistic

Kind = Literal["vibration", "temperature", "load", "other"]

# The unit that it is kept in, and the RMS that a cheap sensor's own noise reaches in that.
_VIBRATION = {"acceleration": ("g", 0.02), "velocity": ("mm/s", 0.25), "displacement": ("um", 5.0)}
# Noise peaks at about three times its RMS.
_CREST = 3.0
# Under this many times that noise, no rise is worth an alarm.
_SLIGHT_NOISES = 3.0
# A length in a unit larger than a mil is a position or a tank's level.
_LARGEST_SWING_UM = 26.0
_LOADS = ("a", "amp", "amps", "ka", "w", "kw")
_ZERO_C = {"k": 273.15, "kelvin": 273.15}
_ZERO_F = 32.0
# Probes report a broken wire as -127 °C or less.
_COLDEST_C = -100.0
# Squares of anything smaller stay far within a float's range.
_LARGEST = 1e15
# Data sheets put the statistic in the unit: mm/s RMS, gRMS, in/s pk.
_WITH_STATISTIC = re.compile(r"(.+?)[ _,(]*(rms|peak|0-pk?|pk-pk|pk|p-p|pp)\)?", re.I)


@dataclass(frozen=True)
class Scale:
    """`rest` is the level up to which the machine may be standing still."""

    kind: Kind
    unit: str | None
    factor: float = 1.0
    zero: float = 0.0
    lowest: float = -_LARGEST
    rest: float = 0.0
    graded: bool = False
    rms: bool = False

    @property
    def slight(self) -> float:
        return _SLIGHT_NOISES * self.rest

    def kept(self, sent: float) -> float:
        return (sent - self.zero) * self.factor

    def sent(self, kept: float) -> float:
        return kept / self.factor + self.zero

    def possible(self, sent: float) -> bool:
        return self.lowest <= self.kept(sent) <= _LARGEST


@lru_cache(maxsize=1024)
def scale_of(unit: str | None, statistic: Statistic) -> Scale:
    if unit is None or statistic == "other":
        return Scale("other", unit)
    if degree := degree_k(unit):
        zero = _ZERO_C.get(unit.strip().lower(), 0.0) if degree == 1 else _ZERO_F
        return Scale("temperature", "°C", degree, zero, _COLDEST_C)
    bare, rms = unit, statistic == "rms"
    if not quantity(unit) and (stated := _WITH_STATISTIC.fullmatch(unit)):
        bare, rms = stated[1], rms and stated[2].lower() == "rms"
    if (measured := quantity(bare)) in _VIBRATION:
        common, noise = _VIBRATION[measured]
        factor = conversion_factor(bare, common)
        if measured != "displacement" or factor < _LARGEST_SWING_UM:
            rest, graded = noise * (1 if rms else _CREST), rms and measured == "velocity"
            return Scale("vibration", common, factor, lowest=0.0, rest=rest, graded=graded, rms=rms)
    return Scale("load" if bare.strip().lower() in _LOADS else "other", unit)
