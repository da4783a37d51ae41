"""The rows of a manifest, a CSV file that lists recordings or lives, however it was saved."""

import csv
import math
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from shaftwatch.errors import InputError
from shaftwatch.recordings.files import MIB, blaming, check_file, read_lines
from shaftwatch.recordings.layout import GROUPED, MISSING, NUMBER, split

MANIFEST = "manifest.csv"
MAX_MANIFEST_BYTES = 8 * MIB  # 800 bytes for each of the most rows
MAX_ROWS = 10_000
MAX_HEADER_LINE = 100  # a title or preamble is never longer

_SEPARATORS = ",;\t|"
# Each column, and its other headings in lower case without punctuation.
_HEADINGS = {
    "file": ("filename",),
    "label": (),
    "sample_rate": ("samplerate", "sampleratehz", "samplingrate", "samplingratehz"),
    "unit": ("units",),
    "sensitivity": (),
    "rpm": (),
    "group": (),
    "interval_s": ("intervals", "intervalsec", "intervalseconds"),
    "failed": (),
    "fault": (),
    "bearing": (),
    "fault_orders": ("faultorders",),
}
_COLUMNS = {name: column for column, others in _HEADINGS.items() for name in (column, *others)}

Row = dict[str, str]


def row_of(**cells: str) -> Row:
    return dict.fromkeys(_HEADINGS, "") | cells


def find_manifest(path: Path) -> Path:
    """The manifest in a folder that has one. Any other path stays as it is."""
    with blaming(path):
        inside = path.iterdir() if path.is_dir() else ()
        found = sorted(file for file in inside if file.name.casefold() == MANIFEST)
        if len(found) > 1:
            raise InputError(f"it holds both {found[0].name} and {found[1].name}: name one")
    return found[0] if found else path


def lists_lives(path: str | Path) -> bool:
    """Whether a manifest or a folder lists machines' lives, and not labelled recordings."""
    if (path := find_manifest(Path(path))).is_dir():
        return False
    with blaming(path):
        _, _, columns = _find_header(_lines(path), ("label", "interval_s"))
    return "interval_s" in columns and "label" not in columns


def _lines(path: Path) -> list[str]:
    check_file(path, MAX_MANIFEST_BYTES)
    return list(read_lines(path, "CSV in UTF-8"))


def read_rows(path: Path, needed: str) -> Iterator[tuple[int, Row]]:
    """The filled rows below the header, each with its line number and every known column."""
    lines = _lines(path)
    header_line, separator, columns = _find_header(lines, (needed,))
    reader = csv.reader(
        lines[header_line:], delimiter=separator, skipinitialspace=True, strict=True
    )
    count = 0
    try:
        for raw in reader:
            line = header_line + reader.line_num
            cells = [cell.strip() for cell in raw]
            if not any(cells) or cells[0].startswith("# "):
                continue
            if any(cells[len(columns) :]):
                raise InputError(
                    f"line {line} has more cells than the header: "
                    f"put quotes around a value that contains {separator!r}"
                )
            if (count := count + 1) > MAX_ROWS:
                raise InputError(f"it lists more than {MAX_ROWS:,} recordings")
            yield line, row_of() | dict(zip(columns, cells, strict=False))
    except csv.Error as error:
        raise InputError(f"line {header_line + reader.line_num}: {error}") from error


def _find_header(lines: list[str], either: tuple[str, ...]) -> tuple[int, str, list[str]]:
    """The header's line number, its separator, and the column of each cell ("" if ignored)."""
    for line, text in enumerate(lines[:MAX_HEADER_LINE], 1):
        for separator in _SEPARATORS:
            columns = [_column(cell) for cell in split(text[: csv.field_size_limit()], separator)]
            if "file" in columns and any(column in columns for column in either):
                if twice := [column for column in _HEADINGS if columns.count(column) > 1]:
                    raise InputError(f"line {line} has two {twice[0]} columns")
                return line, separator, columns
    raise InputError(f"it has no header line with the columns file and {' or '.join(either)}")


def _column(heading: str) -> str:
    return _COLUMNS.get(re.sub(r"[\W_]", "", heading.lower()), "")


def locate(folder: Path, file: str, confined: bool) -> Path:
    if not file or not file.isprintable():
        raise InputError(f"{file[:80]!r} is not a file name")
    path = folder / file
    if confined and (
        PureWindowsPath(file).anchor
        or not Path(os.path.realpath(path)).is_relative_to(folder.resolve())
    ):
        raise InputError(f"{file} is outside the manifest's folder")
    return path


def signal_options(
    row: Row, rate: float | None, unit: str | None, channel: str | None, sensitivity: str | None
) -> dict[str, Any]:
    """`read_recording`'s options. The given ones fill in for what the row lacks."""
    row_rate = number(row, "sample_rate")
    return {
        "rate": rate if row_rate is None else row_rate,
        "unit": optional(row, "unit") or unit,
        "channel": channel,
        "sensitivity": optional(row, "sensitivity") or sensitivity,
    }


def optional(row: Row, column: str) -> str:
    return "" if MISSING.fullmatch(row[column]) else row[column]


def number(row: Row, column: str) -> float | None:
    text = unicodedata.normalize("NFKC", optional(row, column))
    if not text:
        return None
    if GROUPED.fullmatch(text):
        raise InputError(
            f"the mark in {column} {text!r} may be a decimal mark or group thousands: "
            "write it without grouping, or with one more decimal"
        )
    if not (NUMBER.fullmatch(text) and 0 <= (value := float(text.replace(",", "."))) < math.inf):
        raise InputError(f"{column} must be a plain number, 0 or more, not {text[:40]!r}")
    return value
