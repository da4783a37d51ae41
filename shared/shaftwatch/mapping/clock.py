"""Dates a sensor's records, and notices when its clock is wrong.

An old date alone proves nothing, since it may be a backlog. But no record is made after it
arrives, and no backlog stays the same age for long.
"""

from dataclasses import dataclass

from shaftwatch.durations import parse_time, spoken
from shaftwatch.mapping.paths import Item, to_number
from shaftwatch.mapping.refusals import UnusableError, shown
from shaftwatch.mapping.sparkplug import TIMESTAMP
from shaftwatch.mapping.spec import SensorMapping

# More than an unsynchronised clock drifts in a month, at 20 parts in a million.
TOLERANCE_S = 120.0
# A sensor may always send some minutes after it measures. A wrong time zone is more than this.
MAX_STEADY_DELAY_S = 20 * 60.0
# How long a delay must stay the same before it is blamed on the clock.
STEADY_S = 10 * 60.0
# Beyond any date, in whichever unit it was really meant.
_MAX_TIME_S = 1e20
_TICKS_S = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "iso": 1e-3}


def tick_s(mapping: SensorMapping) -> float:
    return _TICKS_S[(mapping.time_unit or "ms").removeprefix("uptime_")]


def read_time_s(item: Item, mapping: SensorMapping) -> float | None:
    """By the sensor's clock: since 1970, or since it started."""
    path = mapping.time or (TIMESTAMP if mapping.format == "sparkplug" else None)
    if path is None or (value := item.find(path)) is None:
        return None
    if mapping.time_unit != "iso":
        return max(-_MAX_TIME_S, min(to_number(value, path) * tick_s(mapping), _MAX_TIME_S))
    try:
        return parse_time(value).timestamp()
    except ValueError, TypeError:
        raise UnusableError("unmapped", f"{path} is {shown(value)}, not ISO 8601") from None


def describe_error(error_s: float) -> str:
    way = "ahead" if error_s > 0 else "behind"
    return f"the sensor's clock is {spoken(abs(error_s))} {way}, so this is dated by its arrival"


@dataclass
class Clock:
    """`shift_s` turns the sensor's time into the true one. It is None while that is believed."""

    shift_s: float | None = None
    last_s: float = 0.0
    steady_lag_s: float = 0.0
    steady_since_s: float = 0.0

    def date(self, said_s: float, arrived_s: float, max_delay_s: float, uptime: bool) -> float:
        """When a record was made. With a wrong clock, a backlog still keeps its spacing."""
        lag_s = arrived_s - said_s
        grew = lag_s - self.steady_lag_s > TOLERANCE_S
        if abs(lag_s - self.steady_lag_s) > TOLERANCE_S:
            self.steady_lag_s, self.steady_since_s = lag_s, arrived_s
        steady = arrived_s - self.steady_since_s >= STEADY_S
        if not uptime and abs(lag_s) <= TOLERANCE_S:
            self.shift_s = None
        elif self.shift_s is None:
            behind = lag_s > max_delay_s or (steady and lag_s > MAX_STEADY_DELAY_S)
            if uptime or lag_s < 0 or behind or said_s <= 0:
                self.shift_s = lag_s
        else:
            # The quickest message so far shows the shift best, until the clock starts again.
            age_s, step_s = lag_s - self.shift_s, said_s - self.last_s
            # A backlog begins where the sensor left off. A clock that stood still skips instead.
            restarted = step_s <= 0 or (grew and step_s > age_s)
            if restarted or not 0 <= age_s <= max_delay_s or (steady and age_s > TOLERANCE_S):
                self.shift_s = lag_s
        self.last_s = said_s
        return said_s if self.shift_s is None else max(arrived_s - (lag_s - self.shift_s), 0)
