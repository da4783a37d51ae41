"""Manifests of lives: a row for each machine's history, from new or repaired onwards."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, get_args

from pydantic import ValidationError

from shaftwatch.condition.labels import judge_label
from shaftwatch.condition.nameplate import Nameplate
from shaftwatch.condition.replay import check_interval
from shaftwatch.condition.states import NamedFault
from shaftwatch.errors import InputError, describe
from shaftwatch.recordings.files import blaming
from shaftwatch.recordings.histories import RecordedHistory
from shaftwatch.recordings.listing import (
    Row,
    find_manifest,
    locate,
    number,
    optional,
    read_rows,
    signal_options,
)
from shaftwatch.recordings.recording import Recording

# Their traces then take about 4 GB at most.
MAX_LIVES = 1000
_YES = re.compile(r"y(es)?|true|1([.,]0*)?|failed", re.IGNORECASE)
_NO = re.compile(r"no?|false|0([.,]0*)?|running", re.IGNORECASE)
_UNNAMED = re.compile("|none|other|unknown|unclear", re.IGNORECASE)


class Records(Protocol):
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Recording]: ...


@dataclass(frozen=True)
class RecordedLife:
    """`failed` says that the machine failed at its last record, of `fault` if that is known."""

    name: str
    records: Records
    interval_s: float
    nameplate: Nameplate
    failed: bool
    fault: str | None


def read_lives(
    path: str | Path,
    *,
    rate: float | None = None,
    unit: str | None = None,
    channel: str | None = None,
    sensitivity: str | None = None,
    confined: bool = False,
) -> list[RecordedLife]:
    """The options are `read_manifest`'s. Of each history, only the first record is read now."""
    path, lives = find_manifest(Path(path)), []
    with blaming(path):
        rows = list(read_rows(path, "interval_s"))
        if not 0 < len(rows) <= MAX_LIVES:
            raise InputError(f"it must list 1 to {MAX_LIVES:,} lives, not {len(rows):,}")
        stated = any(row["failed"] for _, row in rows)
        for line, row in rows:
            with blaming(f"line {line}"):
                file = row["file"].replace("\\", "/")
                signal = signal_options(row, rate, unit, channel, sensitivity)
                records = RecordedHistory(locate(path.parent, file, confined), **signal)
                next(iter(records))
                if (interval_s := number(row, "interval_s")) is None:
                    raise InputError("it needs interval_s, the seconds from one record to the next")
                check_interval(interval_s)
                failed = _failed(row["failed"]) if stated else True
                lives.append(
                    RecordedLife(file, records, interval_s, _nameplate(row), failed, _fault(row))
                )
    return lives


def _failed(text: str) -> bool:
    if not (_YES.fullmatch(text) or _NO.fullmatch(text)):
        raise InputError(f"failed must be yes or no, not {text[:40]!r}")
    return bool(_YES.fullmatch(text))


def _fault(row: Row) -> str | None:
    """The fault that the cell's words name. Only a cell that says so leaves it unknown."""
    text = optional(row, "fault")
    if _UNNAMED.fullmatch(text):
        return None
    fault = judge_label(text, 1.0, ())[1]
    if fault is None:
        raise InputError(
            f"fault must be empty or one of {', '.join(get_args(NamedFault))}, not {text[:40]!r}"
        )
    return None if fault == "unclear" else fault


def _nameplate(row: Row) -> Nameplate:
    # A spreadsheet takes a designation for a number.
    bearing = re.sub(r"^([0-9]+)[.,]0+$", r"\1", optional(row, "bearing"))
    texts = {"bearing": bearing or None, "fault_orders": optional(row, "fault_orders") or None}
    try:
        nameplate = Nameplate.model_validate(texts | {"rpm": number(row, "rpm") or None})
    except ValidationError as error:
        raise InputError(describe(error.errors())) from None
    nameplate.check()
    return nameplate
