"""Each device's levels by the minute, hour and day, so that a year is drawn without its results."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, select

from shaftwatch.condition.states import STATUSES, Status
from shaftwatch_services.monitor.tables import results, rollups, unrolled
from shaftwatch_services.runtime.database import Database, upsert

SPANS_S = (60, 3600, 24 * 3600)
# A bound on a roll-up's size, whatever a device calls its channels from one record to the next.
MAX_SERIES = 160
_CATCH_UP_RESULTS = 1000

# By name: the unit, the least, the sum, the greatest and the count.
Levels = dict[str, list[Any]]


@dataclass
class Rollup:
    """`status` is the most urgent."""

    status: Status = STATUSES[-1]
    levels: Levels = field(default_factory=dict)

    @staticmethod
    def of(result: Mapping[str, Any]) -> Rollup:
        """From a result's JSON."""
        found = [("velocity", "mm/s", result.get("velocity_rms_mm_s"))]
        found += [(f"rms:{c['name']}", result["unit"] or "", c["rms"]) for c in result["channels"]]
        found += [
            (f"indicator:{k}", "dB", v) for k, v in (result.get("indicators_db") or {}).items()
        ]
        found += [
            (f"signal:{s['name']}", s["unit"] or "", s["value"]) for s in result.get("signals", ())
        ]
        # What a faulty sensor reads would only spoil the scale.
        usable = () if result["status"] == "sensor_fault" else found
        levels = {name: [unit, v, v, v, 1] for name, unit, v in usable if v is not None}
        return Rollup(result["status"], levels)

    @staticmethod
    def from_json(text: str) -> Rollup:
        return Rollup(**from_json(text))

    def add(self, other: Rollup) -> None:
        self.status = min(self.status, other.status, key=STATUSES.index)
        for name, new in other.levels.items():
            own = self.levels.get(name)
            if own and own[0] == new[0]:
                low, high = min(own[1], new[1]), max(own[3], new[3])
                self.levels[name] = [own[0], low, own[2] + new[2], high, own[4] + new[4]]
            elif own or len(self.levels) < MAX_SERIES:
                self.levels[name] = new


def roll_up(connection: Connection, stored: Iterable[tuple[str, int, str]]) -> None:
    """Add results, each as its SCID, its time in microseconds and its text. None may come twice."""
    new: dict[int, dict[tuple[str, int], Rollup]] = {span: defaultdict(Rollup) for span in SPANS_S}
    for scid, measured_us, text in stored:
        one = Rollup.of(from_json(text))
        for span_s, buckets in new.items():
            buckets[scid, measured_us // 1_000_000 // span_s * span_s].add(one)
    rows = []
    for span_s, buckets in new.items():
        scids, starts = ({key[n] for key in buckets} for n in (0, 1))
        query = select(*rollups.c["scid", "start_s", "rollup"]).filter_by(span_s=span_s)
        query = query.where(rollups.c.scid.in_(scids), rollups.c.start_s.in_(starts))
        before = {(row.scid, row.start_s): row.rollup for row in connection.execute(query)}
        for (scid, start_s), added in buckets.items():
            rollup = Rollup.from_json(before.get((scid, start_s), "{}"))
            rollup.add(added)
            key = {"scid": scid, "span_s": span_s, "start_s": start_s}
            rows.append({**key, "rollup": to_json(rollup).decode()})
    upsert(connection, rollups, rows)


def catch_up(database: Database) -> None:
    """Roll up some of the results that are in no roll-up yet, or else rest."""
    oldest = select(unrolled.c.id).limit(_CATCH_UP_RESULTS)
    with database.write_in_turn() as connection:
        done = unrolled.delete().where(unrolled.c.id.in_(oldest)).returning(unrolled.c.id)
        ids = connection.scalars(done).all()
        query = select(*results.c["scid", "measured_us", "result"]).where(results.c.id.in_(ids))
        roll_up(connection, [(r.scid, r.measured_us, r.result) for r in connection.execute(query)])
    time.sleep(0.1 if ids else 3600)
