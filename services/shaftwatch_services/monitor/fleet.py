"""The shop floor now: each device's health, and the counts by site and line."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from typing import Any

from pydantic_core import from_json
from sqlalchemy import Row, func, select

from shaftwatch.condition.advice import advise
from shaftwatch.condition.states import NEEDS_ATTENTION, STATUSES, Status, Verdict
from shaftwatch.messages.profiles import Profile
from shaftwatch_services.monitor.alarms.schemas import NEEDS_ACKNOWLEDGING, is_open, state
from shaftwatch_services.monitor.edges import Edges, total
from shaftwatch_services.monitor.schemas import (
    AlarmCounts,
    Device,
    Fleet,
    Health,
    Line,
    Machine,
    Site,
    StatusCounts,
)
from shaftwatch_services.monitor.tables import alarms, latest, out_of_service, watches, work_orders
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.directory.view import View

MAX_ATTENTION = 100
# From a repair until the first record of the new life.
_REPAIRED = dict(
    Verdict(status="learning", evidence=["repaired; a new baseline starts with its next record"])
)
_current = select(latest, watches.c.repaired).outerjoin(watches, watches.c.scid == latest.c.scid)
_statuses = _current.with_only_columns(
    latest.c.scid, latest.c.status, latest.c.received_at, watches.c.repaired
)


def _all_statuses(counts: Counter[Status]) -> StatusCounts:
    return {status: counts[status] for status in STATUSES}


def _stale(cause: str, advice: str | None) -> dict[str, Any]:
    return {"status": "stale", "evidence": [cause], "advice": advice, "forecast": [], "risk": None}


def _urgency(machine: Machine) -> tuple[int, float]:
    life = machine.remaining_life_s
    return STATUSES.index(machine.status), life.median if life else math.inf


class Floor:
    """Staleness is worked out when it is asked for, so it needs no job and is never late."""

    def __init__(self, database: Database, edges: Edges, stale_after_s: float) -> None:
        self._database, self._edges, self._stale_after_s = database, edges, stale_after_s

    def health(self, view: View, scids: Sequence[str]) -> list[Health]:
        with self._database.read() as connection:
            rows = {r.scid: r for r in connection.execute(_current.where(latest.c.scid.in_(scids)))}
            idle = set(connection.scalars(select(out_of_service)))
        now = time.time()
        return [Health(**self._fields(view, scid, rows.get(scid), idle, now)) for scid in scids]

    def machines(self, view: View, site: str | None, line: str | None) -> list[Machine]:
        """Worst first: by status, then by the least time left."""
        standing = select(alarms.c.scid, alarms.c.id, state).where(is_open)
        with self._database.read() as connection:
            rows = {row.scid: row for row in connection.execute(_current)}
            idle = set(connection.scalars(select(out_of_service)))
            machine_last = connection.execute(standing.order_by(alarms.c.kind == "machine"))
            alarmed = {row.scid: row._asdict() for row in machine_last}
        now, found = time.time(), []
        for scid in view.placed(site, line).values():
            if scid not in view.revoked:
                row = rows.get(scid)
                fields = self._fields(view, scid, row, idle, now)
                if row and row.sparkline and not row.repaired:
                    fields["trend"] = from_json(row.sparkline)["points"]
                fields["link"] = (fields.get("link") or {}).get("status")
                found.append(Machine(**fields, alarm=alarmed.get(scid)))
        return sorted(found, key=_urgency)

    def _fields(
        self, view: View, scid: str, row: Row[Any] | None, idle: Container[str], now: float
    ) -> dict[str, Any]:
        profile = view.profiles[scid]
        if row is None:
            fields: dict[str, Any] = {"status": "stale", "evidence": ["no record has come yet"]}
        else:
            fields = from_json(row.result) | {"records": row.records}
            last_seq = fields["seq"] + (fields.get("parts") or 1) - 1
            fields["last_frame"] = {"epoch": fields["epoch"], "seq": last_seq}
            if row.repaired:
                fields |= _REPAIRED
            if self._is_stale(profile, row.received_at, now):
                silence = f"silent for {now - row.received_at:.0f} s; it was {fields['status']}"
                fields |= _stale(silence, advise("stale", None))
        if scid in view.revoked:
            how = view.identities[scid].ending
            fields |= _stale(f"it is {how}, so its frames are refused", None) | {"revoked": how}
        place = {"name": profile.name, "site": profile.site, "line": profile.line}
        return fields | place | {"did": view.did(scid), "out_of_service": scid in idle}

    def devices(self, view: View, scids: Sequence[str]) -> list[Device]:
        counts = [report.devices for _, report in self._edges.reports().values()]
        return [
            Device(
                **dict(health),
                profile=view.profiles[scid],
                keys=view.identities[scid].current_keys,
                frames=total(edge[scid] for edge in counts if scid in edge),
            )
            for scid, health in zip(scids, self.health(view, scids), strict=True)
        ]

    def statuses(self, view: View) -> dict[str, Status]:
        """The status of each device that is not revoked, by SCID and in order of name."""
        active = (scid for scid in view.by_name.values() if scid not in view.revoked)
        statuses: dict[str, Status] = dict.fromkeys(active, "stale")
        now = time.time()
        with self._database.read() as connection:
            rows = connection.execute(_statuses).all()
        for scid, status, received_at, repaired in rows:
            if scid in statuses and not self._is_stale(view.profiles[scid], received_at, now):
                statuses[scid] = "learning" if repaired else status
        return statuses

    def fleet(self, view: View) -> Fleet:
        statuses = self.statuses(view)
        sites: dict[str, dict[str, Counter[Status]]] = defaultdict(lambda: defaultdict(Counter))
        for scid, status in statuses.items():
            profile = view.profiles[scid]
            sites[profile.site][profile.line][status] += 1
        urgent = [scid for scid, status in statuses.items() if status in NEEDS_ATTENTION]
        urgent.sort(key=lambda scid: STATUSES.index(statuses[scid]))
        with self._database.read() as connection:
            states = Counter(connection.scalars(select(state).select_from(alarms).where(is_open)))
            orders = select(func.count()).where(work_orders.c.closed_at.is_(None))
            open_orders = connection.execute(orders).scalar_one()
        unseen = sum(states[each] for each in NEEDS_ACKNOWLEDGING)
        return Fleet(
            alarms=AlarmCounts(open=states.total(), unacknowledged=unseen),
            work_orders=open_orders,
            devices=len(statuses),
            revoked=len(view.revoked),
            counts=_all_statuses(Counter(statuses.values())),
            sites=[
                Site(
                    site=site,
                    counts=_all_statuses(sum(lines.values(), Counter[Status]())),
                    lines=[Line(line=n, counts=_all_statuses(lines[n])) for n in sorted(lines)],
                )
                for site, lines in sorted(sites.items())
            ],
            attention=self.health(view, urgent[:MAX_ATTENTION]),
            refused=total(report.frames for _, report in self._edges.reports().values()).refused,
        )

    def _is_stale(self, profile: Profile, received_at: float, now: float) -> bool:
        return now - received_at > (profile.stale_after_s or self._stale_after_s)
