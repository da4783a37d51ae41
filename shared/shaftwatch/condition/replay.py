"""Runs a recorded history through the assessment, as an edge would have met it."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from shaftwatch.condition.assessment import Subject, assess
from shaftwatch.condition.memory import Memory
from shaftwatch.condition.nameplate import DEFAULT_LEARNING_DAYS, Nameplate
from shaftwatch.condition.states import Assessment
from shaftwatch.errors import InputError
from shaftwatch.recordings.recording import Recording

if TYPE_CHECKING:
    from shaftwatch.inference.model import WaveformModel
    from shaftwatch.trend.model import TrendModel

INTERVAL_LIMITS_S = (1e-3, 366 * 24 * 3600.0)


def check_interval(interval_s: float) -> None:
    if not INTERVAL_LIMITS_S[0] <= interval_s <= INTERVAL_LIMITS_S[1]:
        raise InputError(f"the interval must be from 1 ms to a year, not {interval_s:g} s")


def replay(
    records: Iterable[Recording],
    interval_s: float,
    nameplate: Nameplate,
    *,
    trend: TrendModel | None = None,
    model: WaveformModel | None = None,
    memory: Memory | None = None,
    learning_days: float = DEFAULT_LEARNING_DAYS,
) -> Iterator[Assessment]:
    """Each record is assessed by itself before the next is read, so none can see the future."""
    check_interval(interval_s)
    memory = memory or Memory()
    for index, recording in enumerate(records):
        subject = Subject(
            recording,
            model,
            nameplate=nameplate,
            memory=memory,
            time_s=index * interval_s,
            learning_days=learning_days,
            trend=trend,
        )
        yield from assess([subject])
