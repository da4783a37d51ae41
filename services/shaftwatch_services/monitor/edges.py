"""What each edge last reported about itself."""

import time
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import select

from shaftwatch.messages.results import EdgeCounts, EdgeReport
from shaftwatch_services.monitor.holdings import OFFLINE_AFTER_S, read_holdings
from shaftwatch_services.monitor.plan import Plan
from shaftwatch_services.monitor.schemas import Assigned, Edge, ServedLine
from shaftwatch_services.monitor.tables import reports
from shaftwatch_services.runtime.database import Database, upsert
from shaftwatch_services.runtime.directory.view import View
from shaftwatch_services.runtime.edge_names import edge_names


def total(counts: Iterable[EdgeCounts]) -> EdgeCounts:
    counts = list(counts)
    return EdgeCounts(
        refused=sum((Counter(c.refused) for c in counts), Counter[str]()),
        duplicates=sum(c.duplicates for c in counts),
        missing=sum(c.missing for c in counts),
        ignored=sum(c.ignored for c in counts),
        last_refusal=max((c.last_refusal for c in counts if c.last_refusal), default=None),
    )


class Edges:
    def __init__(self, database: Database) -> None:
        self._database = database

    def store(self, scid: str, report: EdgeReport, now: float) -> None:
        row = {"scid": scid, "reported_at": now, "report": report.model_dump_json()}
        with self._database.write() as connection:
            before = connection.execute(select(reports).filter_by(scid=scid)).first()
            if report.connected:
                unbroken = before and now - (before.online_until or 0) < OFFLINE_AFTER_S
                row |= {"online_until": now} | ({} if unbroken else {"online_since": now})
            if not report.backlog:
                row["delivered_at"] = now
            upsert(connection, reports, [row])

    def reports(self) -> dict[str, tuple[float, EdgeReport]]:
        """By the edge's SCID, with the time of arrival."""
        with self._database.read() as connection:
            return {
                row.scid: (row.reported_at, EdgeReport.model_validate_json(row.report))
                for row in connection.execute(select(reports))
            }

    def all(self, view: View) -> list[Edge]:
        known, moving = self.reports(), Counter[str | None]()
        with self._database.read() as connection:
            plan, found = Plan(connection, view), read_holdings(connection)
        lines = Counter((profile.site, profile.line) for profile in view.active.values())
        for scid, wanted in plan.by_device().items() if len(view.edges) > 1 else ():
            holder = found[scid].holder if scid in found else plan.default
            moving.update({holder, wanted} if holder != wanted else ())
        return [
            Edge(
                **_reported(*known[scid]) if scid in known else {"online": False},
                did=view.did(scid),
                name=name,
                keys=view.identities[scid].current_keys,
                retired=scid in view.revoked,
                default=scid == plan.default,
                assigned=[
                    Assigned(site=site, line=line or None)
                    for (site, line), edge in plan.assigned.items()
                    if edge == scid
                ],
                lines=[
                    ServedLine(site=site, line=line, devices=count)
                    for (site, line), count in sorted(lines.items())
                    if plan.edge_of(site, line) == scid
                ],
                moving=moving[scid],
            )
            for scid, name in edge_names(view).items()
        ]

    def one(self, view: View, scid: str) -> Edge:
        return next(edge for edge in self.all(view) if edge.did == view.did(scid))

    def have_heard_of(self, revision: int) -> bool | None:
        """Whether every edge that is online follows this revision. None if none is online."""
        online = [each for at, each in self.reports().values() if _reported(at, each)["online"]]
        return all(report.revision >= revision for report in online) if online else None


def _reported(reported_at: float, report: EdgeReport) -> dict[str, Any]:
    return dict(report) | {
        "online": report.connected and time.time() - reported_at < OFFLINE_AFTER_S,
        "reported_at": datetime.fromtimestamp(reported_at, UTC),
    }
