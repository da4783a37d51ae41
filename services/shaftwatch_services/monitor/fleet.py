"""The shop floor now: each device's health, and the counts by site and line."""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import select

from shaftwatch.condition.advice import advise
from shaftwatch.condition.states import NEEDS_ATTENTION, STATUSES, Status
from shaftwatch.messages.profiles import Profile
from shaftwatch_services.monitor.edges import Edges, total
from shaftwatch_services.monitor.schemas import Device, Fleet, Health, Line, Site, StatusCounts
from shaftwatch_services.monitor.tables import latest
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.directory.view import View

MAX_ATTENTION = 100


def _all_statuses(counts: Counter[Status]) -> StatusCounts:
    return {status: counts[status] for status in STATUSES}


def _stale(cause: str, advice: str | None) -> dict[str, Any]:
    return {"status": "stale", "evidence": [cause], "advice": advice, "forecast": [], "risk": None}


class Floor:
    """Staleness is worked out when it is asked for, so it needs no job and is never late."""

    def __init__(self, database: Database, edges: Edges, stale_after_s: float) -> None:
        self._database, self._edges, self._stale_after_s = database, edges, stale_after_s

    def health(self, view: View, scids: Sequence[str]) -> list[Health]:
        query = select(latest).where(latest.c.scid.in_(scids))
        with self._database.read() as connection:
            rows = {row.scid: row for row in connection.execute(query)}
        now, found = time.time(), []
        for scid in scids:
            profile, row = view.profiles[scid], rows.get(scid)
            if row is None:
                fields: dict[str, Any] = {"status": "stale", "evidence": ["no record has come yet"]}
            else:
                fields = json.loads(row.result) | {"records": row.records}
                last_seq = fields["seq"] + (fields.get("parts") or 1) - 1
                fields["last_frame"] = {"epoch": fields["epoch"], "seq": last_seq}
                if self._is_stale(profile, row.received_at, now):
                    silence = f"silent for {now - row.received_at:.0f} s; it was {row.status}"
                    fields |= _stale(silence, advise("stale", None))
            if scid in view.revoked:
                how = view.identities[scid].ending
                fields |= _stale(f"it is {how}, so its frames are refused", None) | {"revoked": how}
            place = {"name": profile.name, "site": profile.site, "line": profile.line}
            found.append(Health.model_validate(fields | place | {"did": view.did(scid)}))
        return found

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
            rows = connection.execute(select(*latest.c["scid", "status", "received_at"])).all()
        for scid, status, received_at in rows:
            if scid in statuses and not self._is_stale(view.profiles[scid], received_at, now):
                statuses[scid] = status
        return statuses

    def fleet(self, view: View) -> Fleet:
        statuses = self.statuses(view)
        sites: dict[str, dict[str, Counter[Status]]] = defaultdict(lambda: defaultdict(Counter))
        for scid, status in statuses.items():
            profile = view.profiles[scid]
            sites[profile.site][profile.line][status] += 1
        urgent = [scid for scid, status in statuses.items() if status in NEEDS_ATTENTION]
        urgent.sort(key=lambda scid: STATUSES.index(statuses[scid]))
        return Fleet(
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
