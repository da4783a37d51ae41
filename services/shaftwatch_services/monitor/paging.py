"""Pages of rows, by their number or by the time at which they were measured."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from fastapi import Path, Query
from sqlalchemy import ColumnElement, Connection, Row, Select, Table, tuple_

from shaftwatch_services.runtime.schemas import Page

Limit = Annotated[int, Query(ge=1, le=1000)]
Number = Annotated[int, Path(ge=1, lt=2**31)]
Before = Annotated[int | None, Query(ge=1, lt=2**31)]
TimeCursor = Annotated[str | None, Query(pattern=r"^-?[0-9]{1,18}\.[0-9a-f]{32}$")]


def newest_first[T](
    connection: Connection,
    query: Select[Any],
    number: ColumnElement[int],
    limit: int,
    cursor: int | None,
    show: Callable[[Row[Any]], T],
) -> Page[T]:
    query = query.where(number < cursor) if cursor else query
    rows = connection.execute(query.order_by(number.desc()).limit(limit + 1)).all()
    following = str(rows[limit - 1].id) if len(rows) > limit else None
    return Page(items=[show(row) for row in rows[:limit]], next=following)


def in_time_order(
    connection: Connection,
    query: Select[Any],
    table: Table,
    limit: int,
    cursor: str | None,
    descending: bool = True,
) -> tuple[Sequence[Row[Any]], str | None]:
    """One page of rows, each with its `measured_us` and `id` too, and the cursor of the next."""
    time, id_ = table.c.measured_us, table.c.id
    query = query.add_columns(time, id_).limit(limit + 1)
    query = query.order_by(*((time.desc(), id_.desc()) if descending else (time, id_)))
    if cursor:
        last_time, _, last_id = cursor.partition(".")
        place, last = tuple_(time, id_), (int(last_time), last_id)
        query = query.where(place < last if descending else place > last)
    rows = connection.execute(query).all()
    page = rows[:limit]
    return page, f"{page[-1].measured_us}.{page[-1].id}" if len(rows) > limit else None
