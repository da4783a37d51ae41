"""What each edge last reported about itself."""

import time
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime

from sqlalchemy import select

from shaftwatch.ledger.identities import Identity
from shaftwatch.messages.results import EdgeCounts, EdgeReport
from shaftwatch_services.monitor.schemas import Edge
from shaftwatch_services.monitor.tables import reports
from shaftwatch_services.runtime.database import Database, upsert
from shaftwatch_services.runtime.directory.view import View

# Three missed heartbeats.
OFFLINE_AFTER_S = 35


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
        known = self.reports()
        return [
            _edge(view.identities[scid], *known[scid])
            if scid in known
            else Edge(did=view.did(scid), keys=view.identities[scid].current_keys, online=False)
            for scid in sorted(view.edges)
        ]


def _edge(identity: Identity, reported_at: float, report: EdgeReport) -> Edge:
    return Edge(
        **dict(report),
        did=identity.did,
        keys=identity.current_keys,
        online=report.connected and time.time() - reported_at < OFFLINE_AFTER_S,
        reported_at=datetime.fromtimestamp(reported_at, UTC),
    )
