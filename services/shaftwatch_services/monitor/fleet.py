"""The shop floor now: each device's health, and the counts by site and line."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from itertools import islice
from typing import Any

from pydantic_core import from_json
from sqlalchemy import Row, func, select

from shaftwatch.condition.advice import advise
from shaftwatch.condition.states import NEEDS_ATTENTION, STATUSES, Status, Verdict
from shaftwatch.link.states import LinkHealth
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

# From a repair until the first record of the new life.
_REPAIRED = dict(
    Verdict(status="learning", evidence=["repaired; a new baseline starts with its next record"])
)
_current = select(latest, watches.c.repaired).outerjoin(watches, watches.c.scid == latest.c.scid)
_briefly = select(latest.c.scid, latest.c.status, latest.c.received_at, latest.c.life_s)


def _all_statuses(counts: Counter[Status]) -> StatusCounts:
    return {status: counts[status] for status in STATUSES}


def _stale(cause: str, advice: str | None) -> dict[str, Any]:
    return {"status": "stale", "evidence": [cause], "advice": advice, "forecast": [], "risk": None}


class Floor:
    """Staleness is worked out when it is asked for, so it needs no job and is never late."""

    def __init__(self, database: Database, edges: Edges, stale_after_s: float) -> None:
        self._database, self._edges, self._stale_after_s = database, edges, stale_after_s

    def health(self, view: View, scids: Sequence[str]) -> list[Health]:
        return [Health(**fields) for fields in self._read(view, scids)]

    def machines(self, view: View, scids: Sequence[str]) -> list[Machine]:
        standing = select(alarms.c.scid, alarms.c.id, state).where(
            is_open, alarms.c.scid.in_(scids)
        )
        with self._database.read() as connection:
            machine_last = connection.execute(standing.order_by(alarms.c.kind == "machine"))
            alarmed = {row.scid: row._asdict() for row in machine_last}
        return [
            Machine(
                **fields | {"link": (fields.get("link") or {}).get("status")},
                alarm=alarmed.get(scid),
            )
            for scid, fields in zip(scids, self._read(view, scids), strict=True)
        ]

    def _read(self, view: View, scids: Sequence[str]) -> list[dict[str, Any]]:
        with self._database.read() as connection:
            rows = {r.scid: r for r in connection.execute(_current.where(latest.c.scid.in_(scids)))}
            idle = set(connection.scalars(select(out_of_service)))
        now = time.time()
        return [self._fields(view, scid, rows.get(scid), idle, now) for scid in scids]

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
                fields |= _REPAIRED | {"channels": ()}
            elif row.sparkline:
                fields["trend"] = from_json(row.sparkline)["points"]
            if self._is_stale(profile, row.received_at, now):
                silence = f"silent for {now - row.received_at:.0f} s; it was {fields['status']}"
                fields |= _stale(silence, advise("stale", None))
                if link := fields.get("link"):
                    fields["link"] = LinkHealth(**link).silenced().model_dump()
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
        """Those of the devices that are not revoked, by SCID.

        The worst come first: by status, then by the least time left, then by name.
        """
        with self._database.read() as connection:
            found = {scid: rest for scid, *rest in connection.execute(_briefly).all()}
            repaired = set(connection.scalars(select(watches.c.scid).where(watches.c.repaired)))
        now, lives_s = time.time(), dict[str, float]()
        by_status: dict[Any, list[str]] = {status: [] for status in STATUSES}
        for scid, profile in view.active.items():
            status, received_at, life_s = found.get(scid, ("stale", 0, None))
            if self._is_stale(profile, received_at, now):
                status = "stale"
            elif scid in repaired:
                status = "learning"
            elif life_s is not None:
                lives_s[scid] = life_s
            by_status[status].append(scid)
        for status in NEEDS_ATTENTION:
            by_status[status].sort(key=lambda scid: lives_s.get(scid, math.inf))
        return {scid: status for status, scids in by_status.items() for scid in scids}

    def fleet(self, view: View, attention: int) -> Fleet:
        statuses, profiles = self.statuses(view), view.active
        sites: dict[str, dict[str, Counter[Status]]] = defaultdict(lambda: defaultdict(Counter))
        placed = ((profiles[s].site, profiles[s].line, status) for s, status in statuses.items())
        for (site, line, status), count in Counter(placed).items():
            sites[site][line][status] = count
        urgent = [scid for scid in islice(statuses, attention) if statuses[scid] in NEEDS_ATTENTION]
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
            attention=self.health(view, urgent),
            refused=total(report.frames for _, report in self._edges.reports().values()).refused,
        )

    def _is_stale(self, profile: Profile, received_at: float, now: float) -> bool:
        return now - received_at > (profile.stale_after_s or self._stale_after_s)
