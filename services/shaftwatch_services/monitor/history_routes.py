"""Routes for a device's past: its results, as they were sealed, as a chart and as a table."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query
from fastapi.responses import Response
from pydantic import BeforeValidator
from pydantic_core import from_json

from shaftwatch.durations import microseconds, parse_time
from shaftwatch.messages.results import Result
from shaftwatch_services.monitor.device_routes import NameOrDid
from shaftwatch_services.monitor.paging import Limit, TimeCursor, in_time_order
from shaftwatch_services.monitor.rollups import SPANS_S, Rollup
from shaftwatch_services.monitor.spreadsheets import CsvResponse, download
from shaftwatch_services.monitor.tables import results
from shaftwatch_services.monitor.trends import Period, Trend, trend_of
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.schemas import Page

_NEVER_US = 2**62
_FIELDS = ("measured_at", "status", "fault", "iso_zone", "shaft_rpm")
_LIFE = ("low", "median", "high")

Time = Annotated[
    Annotated[datetime, BeforeValidator(parse_time)] | None,
    Query(description="ISO 8601; UTC unless it has an offset. In a URL, + is written %2B."),
]


def history_routes(database: Database, follower: Follower) -> APIRouter:
    router = APIRouter(prefix="/devices/{device}", tags=["devices"])

    async def chosen(device: NameOrDid, start: Time = None, end: Time = None) -> Period:
        return Period(
            scid=follower.view.find_device(device),
            start_us=microseconds(start) if start else -_NEVER_US,
            end_us=microseconds(end) if end else _NEVER_US,
        )

    @router.get("/history", response_model=Page[Result], summary="Assessments")
    def history(
        period: Annotated[Period, Depends(chosen)],
        order: Literal["newest", "oldest"] = "newest",
        limit: Limit = 100,
        cursor: TimeCursor = None,
    ) -> Response:
        """Results measured from `start` up to, but not including, `end`."""
        with database.read() as connection:
            rows, following = in_time_order(
                connection, period.results(), results, limit, cursor, order == "newest"
            )
        # The stored text is already JSON, and is served exactly as the edge sealed it.
        next_json = f'"{following}"' if following else "null"
        body = f'{{"items":[{",".join(row.result for row in rows)}],"next":{next_json}}}'
        return Response(body, media_type="application/json")

    @router.get("/trend", summary="Levels over time, for a chart")
    def trend(period: Annotated[Period, Depends(chosen)]) -> Trend:
        """Single records if they are few enough; otherwise minutes, hours or days."""
        with database.read() as connection:
            return trend_of(connection, period, follower.view.profiles[period.scid].limits_mm_s())

    @router.get("/history.csv", response_class=CsvResponse, summary="Assessments, as a table")
    def export(period: Annotated[Period, Depends(chosen)]) -> CsvResponse:
        """Oldest first, with a column for each level."""
        with database.read() as connection:
            days = [
                Rollup.from_json(r.rollup) for r in connection.execute(period.rollups(SPANS_S[-1]))
            ]
        levels = sorted({(name, level[0]) for day in days for name, level in day.levels.items()})
        name = follower.view.profiles[period.scid].name

        def cells(result: dict[str, Any]) -> list[object]:
            own = {(name, level[0]): level[1] for name, level in Rollup.of(result).levels.items()}
            life, state = result.get("remaining_life_s") or {}, result.get("state") or {}
            return [
                *(name, *map(result.get, _FIELDS), *map(own.get, levels), *map(life.get, _LIFE)),
                *(state.get("label"), " | ".join(result["evidence"]), result["did"], result["id"]),
            ]

        def rows() -> Iterator[list[object]]:
            cursor = None
            while True:
                # A page at a time, so that a slow download holds no connection to the database.
                with database.read() as connection:
                    page, cursor = in_time_order(
                        connection, period.results(), results, 1000, cursor, False
                    )
                yield from (cells(from_json(row.result)) for row in page)
                if cursor is None:
                    return

        header = ["name", *_FIELDS, *(f"{n} ({unit})" if unit else n for n, unit in levels)]
        header += [*(f"remaining_life_{n}_s" for n in _LIFE), "state", "evidence", "did", "id"]
        return download("history.csv", header, rows())

    return router
