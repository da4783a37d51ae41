"""One signal of a device: its last value, and whether that can be believed."""

import math
from dataclasses import dataclass, field

from shaftwatch.condition.persistence import Streak
from shaftwatch.summaries.scales import Scale, scale_of
from shaftwatch.summaries.summary import Signal, Statistic

# So many values say how often a signal is sent, and so many changes how often it changes.
_HABIT_VALUES, _HABIT_CHANGES = 5, 20
# A silence or a repeat is a fault at this many times the longest one before it, and no sooner
# than these counts. They count messages, so an outage of the whole device is neither.
_TIMES_LONGEST = 4
_LEAST_MISSED, _LEAST_REPEATS = 5, 20
# A coarse signal rests on one value for hours. Only one that nearly always changes can stick.
_LIVELY_SHARE = 0.9
_MOST_DECIMALS, _FLOAT32_ERROR = 9, 2e-7


@dataclass
class Track:
    """`value` is the last usable one as it was sent, and `level` the same in its scale's unit.

    `missed` and `repeats` are the runs under way. `problem` is that of the last value sent.
    """

    unit: str | None
    statistic: Statistic
    value: float | None = None
    level: float = 0.0
    time_s: float = 0.0
    decimals: int = 0
    problem: str | None = None
    values: int = 0
    missed: int = 0
    longest_missed: int = 0
    changes: int = 0
    compared: int = 0
    repeats: int = 0
    longest_repeats: int = 0
    streak: Streak = field(default_factory=Streak)

    @property
    def scale(self) -> Scale:
        return scale_of(self.unit, self.statistic)

    @property
    def step(self) -> float:
        """The last digit that the sensor has ever sent, in the scale's unit."""
        return self.scale.factor / 10.0**self.decimals

    def take(self, signal: Signal, time_s: float) -> None:
        if self.missed:
            # One outage makes only a little more of a silence usual.
            usual = min(self.missed, self._patience()) if self._overdue() else self.missed
            self.longest_missed, self.missed = max(self.longest_missed, usual), 0
        scale, value = scale_of(signal.unit, signal.statistic), float(signal.value)
        if self.values and scale.unit != self.scale.unit:
            was, now = (unit or "no unit" for unit in (self.unit, signal.unit))
            self.problem = f"was in {was} and is now in {now}"
        elif not scale.possible(value):
            self.problem = "is not a number" if math.isnan(value) else f"cannot be {value:g}"
        else:
            self.unit, self.statistic, self.problem = signal.unit, signal.statistic, None
            self.repeats = self.repeats + 1 if value == self.value else self._change()
            self.value, self.level, self.time_s = value, scale.kept(value), time_s
            self.values += 1
            self.compared += 1
            while self.decimals < _MOST_DECIMALS and not math.isclose(
                round(value, self.decimals), value, rel_tol=_FLOAT32_ERROR
            ):
                self.decimals += 1

    def rest(self) -> None:
        """On a machine that stands, a value may well stay as it is."""
        self.compared -= self.repeats
        self.repeats = 0

    def defect(self) -> str | None:
        if self._overdue():
            return f"is missing from the last {self.missed} messages"
        if self._stuck():
            return f"is stuck at {self.value:g}, for the last {self.repeats + 1} values"
        return self.problem

    def _change(self) -> int:
        if self._stuck():
            self.compared -= self.repeats
        else:
            self.longest_repeats = max(self.longest_repeats, self.repeats)
        self.changes += 1
        return 0

    def _overdue(self) -> bool:
        return self.missed >= self._patience() and self.values >= _HABIT_VALUES

    def _patience(self) -> int:
        return max(_LEAST_MISSED, _TIMES_LONGEST * (self.longest_missed + 1))

    def _stuck(self) -> bool:
        if self.repeats < max(_LEAST_REPEATS, _TIMES_LONGEST * self.longest_repeats):
            return False
        return self.changes >= max(_HABIT_CHANGES, _LIVELY_SHARE * (self.compared - self.repeats))
