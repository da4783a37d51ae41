"""Pages of rows that are numbered, newest first."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import Path, Query
from sqlalchemy import ColumnElement, Connection, Row, Select

from shaftwatch_services.runtime.schemas import Page

T = TypeVar("T")
Limit = Annotated[int, Query(ge=1, le=1000)]
Number = Annotated[int, Path(ge=1, lt=2**31)]
Before = Annotated[int | None, Query(ge=1, lt=2**31)]


def newest_first(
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
