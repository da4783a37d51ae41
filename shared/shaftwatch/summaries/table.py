"""A table with a row for each summary and a column for each signal."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from shaftwatch.condition.memory import Memory
from shaftwatch.condition.nameplate import Nameplate
from shaftwatch.condition.replay import check_interval
from shaftwatch.condition.states import Assessment
from shaftwatch.errors import InputError
from shaftwatch.recordings.contents import Column
from shaftwatch.recordings.files import MAX_TEXT_BYTES, blaming, check_file
from shaftwatch.recordings.selection import channel_indices
from shaftwatch.recordings.text import read_numbers
from shaftwatch.recordings.timing import Role, role_of
from shaftwatch.recordings.units import normalise_unit
from shaftwatch.summaries.assessment import assess_summary
from shaftwatch.summaries.scales import scale_of
from shaftwatch.summaries.summary import Signal, Statistic, Summary, clean_name

_PEAK = re.compile(r"peak|(?<![a-z])(pk|p2p|p-p)(?![a-z])", re.I)
_BRACKETED = re.compile(r"(.+?) *[(\[](.+)[)\]]")


@dataclass(frozen=True)
class Table:
    """`skipped` names the columns of numbers that are neither signals, times nor the speed."""

    signals: list[Column]
    speed: Column | None
    skipped: list[str]

    def replay(
        self, interval_s: float, nameplate: Nameplate, learning_days: float
    ) -> Iterator[Assessment]:
        check_interval(interval_s)
        memory = Memory()
        heads = [(each.name, each.unit, _statistic(each.name)) for each in self.signals]
        for row, values in enumerate(zip(*(each.values for each in self.signals), strict=True)):
            signals = tuple(
                Signal(name, float(value), unit, statistic)
                for (name, unit, statistic), value in zip(heads, values, strict=True)
            )
            rpm = float(self.speed.values[row]) if self.speed else None
            yield assess_summary(
                Summary(signals), nameplate, memory, row * interval_s, learning_days, rpm
            )


def read_table(path: Path, *, unit: str | None = None, channel: str | None = None) -> Table:
    """`unit` is for the columns that state none, and `channel` chooses among the signals."""
    given = None if unit is None else normalise_unit(unit)
    signals, speed, skipped = [], None, []
    with blaming(path):
        check_file(path, MAX_TEXT_BYTES)
        for number, found in enumerate(read_numbers(path), 1):
            column = replace(found, name=clean_name(found.name) or f"column {number}")
            column = _with_unit(column)
            # A column with a unit may well rise from row to row, and still be no axis.
            role = role_of(found, alone=bool(column.unit))
            if "rpm" in (column.name.lower(), (column.unit or "").lower()):
                speed = column
            elif role is Role.CHANNEL:
                signals.append(replace(column, unit=column.unit or given))
            elif column.unit != "s":
                skipped.append(column.name)
        if not signals:
            raise InputError("it has only time, index, speed or label columns, and no signal")
        if channel is not None:
            signals = [signals[i] for i in channel_indices([s.name for s in signals], channel)]
        name, count = Counter(each.name for each in signals).most_common(1)[0]
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}: give each its own name")
    return Table(signals, speed, skipped)


def _with_unit(column: Column) -> Column:
    """A summary has units that a waveform has not, such as mm/s RMS."""
    parts = None if column.unit else _BRACKETED.fullmatch(column.name)
    if parts and scale_of(parts[2], "rms").kind != "other":
        return replace(column, name=parts[1], unit=parts[2])
    return column


def _statistic(name: str) -> Statistic:
    return "peak" if _PEAK.search(name) else "rms"
