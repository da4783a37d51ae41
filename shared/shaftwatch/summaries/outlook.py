"""A straight line through a level's recent rise in dB, and when it would reach a limit."""

import math
from dataclasses import dataclass

# A line follows about such a last part of the running time, and at least so many values.
SPAN_SHARES, _LEAST_VALUES = (1 / 128, 1 / 16), 12
# The line must explain this much of the variance. A single step explains at most 0.65.
_LEAST_FIT = 0.8
# And it must climb this far within its span, since any slow swell fits a line for a while.
_LEAST_RISE_DB = 0.5
# It says nothing of a time further ahead than this many spans.
_MOST_SPANS = 8


@dataclass
class Line:
    """The means and the central moments of running time and level, with the past fading."""

    span_share: float
    values: int = 0
    last_s: float = 0.0
    mean_s: float = 0.0
    mean_db: float = 0.0
    time_variance: float = 0.0
    level_variance: float = 0.0
    covariance: float = 0.0

    def add(self, running_s: float, level_db: float) -> None:
        self.values += 1
        part = (running_s - self.last_s) / (self.span_share * running_s) if running_s else 1.0
        rate = max(min(part, 1 / _LEAST_VALUES), 1 / self.values)
        late_s, over_db = running_s - self.mean_s, level_db - self.mean_db
        self.last_s = running_s
        self.mean_s += rate * late_s
        self.mean_db += rate * over_db
        self.time_variance = (1 - rate) * (self.time_variance + rate * late_s**2)
        self.level_variance = (1 - rate) * (self.level_variance + rate * over_db**2)
        self.covariance = (1 - rate) * (self.covariance + rate * late_s * over_db)

    def reaches_s(self, limit_db: float) -> float | None:
        """The running time from the last value on. None unless the level climbs steadily."""
        span_s = math.sqrt(self.time_variance)
        if self.values < 2 * _LEAST_VALUES or self.covariance <= _LEAST_RISE_DB * span_s:
            return None
        if self.covariance**2 < _LEAST_FIT * self.time_variance * self.level_variance:
            return None
        slope = self.covariance / self.time_variance
        ahead_s = self.mean_s + (limit_db - self.mean_db) / slope - self.last_s
        return ahead_s if 0 < ahead_s <= _MOST_SPANS * span_s else None
