"""Delimited text as instruments and spreadsheets save it, and other tables by way of text."""

import unicodedata
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np

from shaftwatch.errors import InputError
from shaftwatch.recordings.contents import READ_FORMATS, Column, check_shape, refuse_value
from shaftwatch.recordings.files import blaming, read_lines
from shaftwatch.recordings.headings import apply_statements, column_headings
from shaftwatch.recordings.layout import (
    CLOCK,
    GROUPED,
    NUMBER,
    Kind,
    Layout,
    Line,
    find_layout,
    split,
)
from shaftwatch.recordings.timing import Values, separate_axes

SAMPLE_LINES = 500  # the table must outnumber its preamble within these
MAX_LINE_LENGTH = 4096  # ample for the most channels at full precision
MAX_CELLS = 2**23  # of a table that is read by way of text: about as many as in the largest file
HALF_DAY_S = 43_200  # a 12-hour clock starts again after this, and a 24-hour one after two
_SWAP_MARKS = str.maketrans(",.", ".,")
_EMPTY_CELL = '""'  # how CSV writers tell a row of one empty cell from an empty row


def read_text(path: Path) -> list[Column]:
    return _read_table(read_lines(path, READ_FORMATS), None, ())


def read_numbers(path: Path) -> list[Column]:
    """Every column of numbers or times, in a table whose rows need not be evenly spaced."""
    return _read_columns(read_lines(path, "CSV in UTF-8"), None)[0]


def read_cells(rows: Iterable[Iterable[object]], notes: Sequence[str]) -> list[Column]:
    """Reads a sheet's rows. `notes` are lines from elsewhere in its file, as `row_text` gives."""
    return _read_table(map(row_text, rows), ";", notes)


def row_text(cells: Iterable[object]) -> str:
    return ";".join(map(_cell_text, cells)).rstrip(";")


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return text + "0" if GROUPED.fullmatch(text) else text  # here, 1.234 is never 1234
    text = " ".join(("" if cell is None else str(cell)).replace('"', "'").split())
    return f'"{text}"' if ";" in text else text


def _read_table(texts: Iterable[str], separator: str | None, notes: Sequence[str]) -> list[Column]:
    columns, line_numbers, preamble, separator = _read_columns(texts, separator)
    statements = [(f"line {number}", text) for number, text in preamble]
    statements += [("a note in the file", text) for text in notes]
    return apply_statements(separate_axes(columns, line_numbers), statements, separator)


def _read_columns(
    texts: Iterable[str], separator: str | None
) -> tuple[list[Column], array[int], list[Line], str]:
    """The columns, each row's line number, the lines above the table, and its separator."""
    lines = _filled_lines(texts)
    sample = list(islice(lines, SAMPLE_LINES))
    if not sample:
        raise InputError("it is empty")
    layout = find_layout(sample, separator)
    preamble = sample[: layout.start]
    used = [i for i, kind in enumerate(layout.kinds) if kind in (Kind.NUMBER, Kind.CLOCK)]
    table, line_numbers = _read_rows(chain(sample[layout.start :], lines), layout, used)
    headings = column_headings(preamble, layout)
    columns = [
        Column(np.unwrap(values, period=HALF_DAY_S), headings[i][0], "s")
        if layout.kinds[i] is Kind.CLOCK
        else Column(values, *headings[i])
        for i, values in zip(used, table.T, strict=True)
    ]
    return columns, line_numbers, preamble, layout.separator


def _filled_lines(texts: Iterable[str]) -> Iterator[Line]:
    """Empty rows are left out, but not an empty cell among the numbers of a single column."""
    begun, hole = False, 0
    for number, text in enumerate(texts, 1):
        if len(text) > MAX_LINE_LENGTH:
            raise InputError(
                f"line {number} is longer than {MAX_LINE_LENGTH} characters: "
                "save one row for each sample"
            )
        if text.strip().strip(' \t,;|"'):
            if hole and NUMBER.fullmatch(text.strip().strip('"')):
                raise InputError(f"line {hole} holds an empty cell where a sample should be")
            begun, hole = True, 0
            # Typeset minus signs, and the full-width digits of East Asian keyboards.
            yield number, unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
        elif begun and text.strip() == _EMPTY_CELL:
            hole = hole or number


def _read_rows(lines: Iterable[Line], layout: Layout, used: list[int]) -> tuple[Values, array[int]]:
    """The used columns as (rows, columns), and each row's line number."""
    number_reader = _decimal_comma if layout.decimal_comma else float
    readers = [(i, _clock_s if layout.kinds[i] is Kind.CLOCK else number_reader) for i in used]
    width = len(layout.kinds)
    values, line_numbers = array("d"), array("i")
    for number, text in lines:
        if text[0] == "#" and text[1:2].isspace():
            continue
        cells = split(text, layout.separator)
        # A remark may follow any row, and some loggers append a summary to the first.
        surplus = len(cells) > width and line_numbers and any(map(NUMBER.fullmatch, cells[width:]))
        if surplus or len(cells) <= used[-1]:
            raise InputError(f"line {number} has {len(cells)} values where the others have {width}")
        for i, read in readers:
            try:
                values.append(read(cells[i]))
            except ValueError:
                raise InputError(
                    f"line {number}, column {i + 1}: {cells[i][:40]!r} is not a number "
                    "like the others"
                ) from None
        line_numbers.append(number)
    check_shape(len(line_numbers), len(used))
    table = np.frombuffer(values).reshape(-1, len(used))
    usable = np.abs(table) <= np.finfo(np.float32).max
    if not usable.all():
        row, column = divmod(int(usable.argmin()), len(used))
        with blaming(f"line {line_numbers[row]}, column {used[column] + 1}"):
            refuse_value(table[row, column])
    return table, line_numbers


def _decimal_comma(cell: str) -> float:
    return float(cell.translate(_SWAP_MARKS))


def _clock_s(cell: str) -> float:
    """The time of day alone gives the rate, so the order of day and month does not matter."""
    clock = CLOCK.search(cell)
    if not clock:
        raise ValueError(cell)
    return 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
