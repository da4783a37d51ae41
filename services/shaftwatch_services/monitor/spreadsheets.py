"""CSV downloads, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from fastapi.responses import StreamingResponse

# A spreadsheet would run a cell that starts with one of these signs, in their wide forms too.
_CELL_START = re.compile(r'(^|[;\t\r\n])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])')
_ROWS_AT_ONCE = 1000


class CsvResponse(StreamingResponse):
    media_type = "text/csv"


def _as_text(text: str) -> str:
    """Where lists are separated by semicolons, a spreadsheet starts a cell after each of those."""
    return _CELL_START.sub(r"\1'", text)


def download(name: str, header: Sequence[str], rows: Iterable[Iterable[object]]) -> CsvResponse:
    """`name` goes in a header, so it is never a user's text."""

    def chunks() -> Iterator[str]:
        # Without the mark, Excel does not read UTF-8.
        yield "\N{BYTE ORDER MARK}"
        remaining = chain([header], rows)
        while some := list(islice(remaining, _ROWS_AT_ONCE)):
            text = io.StringIO()
            csv.writer(text).writerows(map(_cells, some))
            yield text.getvalue()

    return CsvResponse(chunks(), headers={"Content-Disposition": f'attachment; filename="{name}"'})


def _cells(row: Iterable[object]) -> list[object]:
    return [_as_text(value) if isinstance(value, str) else value for value in row]
