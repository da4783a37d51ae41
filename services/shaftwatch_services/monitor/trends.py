"""A device's levels over a period, in as many points as a chart can use."""

from statistics import median
from typing import Any

from pydantic import BaseModel, Field
from pydantic_core import from_json
from sqlalchemy import Connection, Select, func, select

from shaftwatch.condition.nameplate import Limits
from shaftwatch.condition.states import Status
from shaftwatch_services.monitor.paging import in_time_order
from shaftwatch_services.monitor.rollups import SPANS_S, Rollup
from shaftwatch_services.monitor.tables import alarms, results, rollups, work_orders

MAX_POINTS = 1500
# A result is ten times the size of a roll-up.
MAX_RESULT_POINTS = 500
_BASELINE_POINTS = 15
_HOUR_S = SPANS_S[1]


class Series(BaseModel):
    unit: str
    mean: list[float | None]
    low: list[float | None]
    high: list[float | None]


class Trend(BaseModel):
    span_s: int = Field(description="The time that a point covers; 0 for a single record.")
    time_s: list[float] = Field(description="Where each point starts, since 1970.")
    status: list[Status] = Field(description="The most urgent in each.")
    series: dict[str, Series] = Field(
        description="`velocity`, `rms:CHANNEL`, `signal:NAME`, and `indicator:NAME` in dB over "
        "the baseline."
    )
    baseline_velocity_mm_s: float | None
    limits_mm_s: Limits | None
    repairs_s: list[float]


class Period(BaseModel):
    """One device's records, measured from `start_us` to before `end_us`."""

    scid: str
    start_us: int
    end_us: int

    def results(self) -> Select[Any]:
        during = results.c.measured_us.between(self.start_us, self.end_us - 1)
        return select(results.c.result).where(results.c.scid == self.scid, during)

    def rollups(self, span_s: int) -> Select[Any]:
        first_s, last_s = self.start_us // 10**6 // span_s * span_s, (self.end_us - 1) // 10**6
        query = select(*rollups.c["start_s", "rollup"]).filter_by(scid=self.scid, span_s=span_s)
        return query.where(rollups.c.start_s.between(first_s, last_s))


def _fits(connection: Connection, query: Select[Any], limit: int) -> bool:
    """It reads the index alone, and no further than the limit."""
    beyond = query.with_only_columns(1, maintain_column_froms=True).offset(limit).limit(1)
    return connection.scalar(beyond) is None


def _has_expired(connection: Connection, period: Period) -> bool:
    """Whether the period holds an hour that has outlived its results."""
    first_us = connection.scalar(
        select(func.min(results.c.measured_us)).filter_by(scid=period.scid)
    )
    hours = period.rollups(_HOUR_S)
    if first_us is not None:
        hours = hours.where(rollups.c.start_s <= first_us // 10**6 - _HOUR_S)
    return not _fits(connection, hours, 0)


def _points(connection: Connection, period: Period) -> tuple[int, list[tuple[float, Rollup]]]:
    """The finest span that is not too many points, and those points in order."""
    expired = _has_expired(connection, period)
    if not expired and _fits(connection, period.results(), MAX_RESULT_POINTS):
        query = period.results().add_columns(results.c.measured_us).order_by(results.c.measured_us)
        found = connection.execute(query)
        return 0, [(row.measured_us / 1e6, Rollup.of(from_json(row.result))) for row in found]
    spans = SPANS_S[1:] if expired else SPANS_S
    fitting = (span for span in spans if _fits(connection, period.rollups(span), MAX_POINTS))
    span_s = next(fitting, SPANS_S[-1])
    rows = connection.execute(period.rollups(span_s).order_by(rollups.c.start_s))
    return span_s, [(row.start_s, Rollup.from_json(row.rollup)) for row in rows]


def _series(points: list[Rollup]) -> dict[str, Series]:
    """A level whose unit has changed is shown in the last one only."""
    units = {name: level[0] for point in points for name, level in point.levels.items()}
    series = {}
    for name, unit in units.items():
        levels = [point.levels.get(name) for point in points]
        levels = [level if level and level[0] == unit else None for level in levels]
        series[name] = Series.model_construct(
            unit=unit,
            mean=[level[2] / level[4] if level else None for level in levels],
            low=[level[1] if level else None for level in levels],
            high=[level[3] if level else None for level in levels],
        )
    return series


def _baseline_velocity(connection: Connection, period: Period) -> float | None:
    """The edge holds the baseline. A result gives it as a level less its rise."""
    found = []
    for row in in_time_order(connection, period.results(), results, _BASELINE_POINTS, None)[0]:
        result = from_json(row.result)
        rise_db = (result.get("indicators_db") or {}).get("velocity")
        if rise_db is None and result["status"] == "learning":
            break
        if rise_db is not None and result.get("velocity_rms_mm_s"):
            found.append(result["velocity_rms_mm_s"] / 10 ** (rise_db / 20))
    return median(found) if found else None


def trend_of(connection: Connection, period: Period, limits: Limits | None) -> Trend:
    repairs = select(work_orders.c.closed_at).join(alarms, alarms.c.id == work_orders.c.id)
    repairs = repairs.filter_by(scid=period.scid, kind="machine").where(work_orders.c.repaired)
    span_s, points = _points(connection, period)
    return Trend(
        span_s=span_s,
        time_s=[time_s for time_s, _ in points],
        status=[point.status for _, point in points],
        series=_series([point for _, point in points]),
        baseline_velocity_mm_s=_baseline_velocity(connection, period),
        limits_mm_s=limits,
        repairs_s=sorted(connection.scalars(repairs)),
    )
