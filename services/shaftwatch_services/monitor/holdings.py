"""Which edge holds each device now, and the steps that bring that in line with the plan.

The next edge listens first. Only then does the holder stop and send up the device's final state,
from which the next edge goes on. A holder that is dead is passed over.
"""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from hashlib import sha256

from sqlalchemy import Connection, bindparam, select

from shaftwatch.messages.duties import DeviceState, Duties, Standing
from shaftwatch_services.monitor.plan import Plan
from shaftwatch_services.monitor.tables import holdings, latest, reports, sharing, states
from shaftwatch_services.runtime.database import Database, upsert
from shaftwatch_services.runtime.directory.view import View

# Three missed heartbeats.
OFFLINE_AFTER_S = 35

_move_latest = latest.update().where(latest.c.scid == bindparam("device"))


@dataclass(frozen=True)
class Holding:
    """With no `holder`, it is free. `heir` is the edge that listens, and waits for it."""

    holder: str | None = None
    term: int = 0
    heir: str | None = None
    seized: bool = False


def read_holdings(connection: Connection) -> dict[str, Holding]:
    return {scid: Holding(*fields) for scid, *fields in connection.execute(select(holdings))}


def changed(connection: Connection, **values: object) -> None:
    """Every edge then gets its duties anew."""
    connection.execute(sharing.update().values(changes=sharing.c.changes + 1, **values))


def _write(connection: Connection, rows: Mapping[str, Holding]) -> None:
    if rows:
        upsert(connection, holdings, [{"scid": scid, **vars(row)} for scid, row in rows.items()])
        changed(connection)


def _claim_the_rest(connection: Connection, view: View, plan: Plan) -> dict[str, Holding]:
    """All holdings. An edge that hears everything may have taken frames of any device."""
    found, row = read_holdings(connection), connection.execute(select(sharing)).one()
    if row.open:
        new = {s: Holding(row.open_to or plan.default) for s in view.profiles if s not in found}
        _write(connection, new)
        found |= new
    return found


def seize(connection: Connection, view: View, scids: Collection[str]) -> None:
    """Free those of these devices that have yet to reach their edge, without their holders."""
    plan = Plan(connection, view)
    found, wanted = _claim_the_rest(connection, view, plan), plan.by_device()
    held = {s: found[s] for s in scids if s in found and found[s].holder not in (None, wanted[s])}
    _write(connection, {s: Holding(None, row.term, seized=True) for s, row in held.items()})


class Holdings:
    def __init__(self, database: Database) -> None:
        self._database, self._started_at = database, time.time()

    def duties(self, view: View, edge: str, standing: Standing, now: float) -> Duties:
        """If they are the ones that the edge acts on, only their version."""
        with self._database.read() as connection:
            version = self._version(connection, view, now)
        if version == standing.version:
            return Duties(version=version)
        with self._database.write_in_turn() as connection:
            duties = _settle(connection, view, edge, standing, self._dead(connection, view, now))
            if duties.everything != standing.everything:
                # It must be heard again once it has acted on these.
                return duties
            return duties.model_copy(update={"version": self._version(connection, view, now)})

    def store(self, edge: str, sent: Collection[DeviceState]) -> None:
        """What an edge sends of a device that it no longer holds has no effect."""
        with self._database.write_in_turn() as connection:
            query = select(holdings).where(holdings.c.scid.in_([state.scid for state in sent]))
            found = {scid: Holding(*fields) for scid, *fields in connection.execute(query)}
            own = [
                state
                for state in sent
                if (row := found.get(state.scid)) and row.holder == edge and state.term >= row.term
            ]
            upsert(connection, states, [{"scid": each.scid, "data": each.data} for each in own])
            freed = {s.scid: Holding(None, s.term, seized=s.seized) for s in own if s.final}
            _write(connection, freed)

    def state(self, edge: str, scid: str) -> bytes:
        """Empty if there is none, or the device is another edge's."""
        query = select(states.c.data).join_from(states, holdings, states.c.scid == holdings.c.scid)
        with self._database.read() as connection:
            return (
                connection.scalar(query.where(states.c.scid == scid, holdings.c.holder == edge))
                or b""
            )

    def _dead(self, connection: Connection, view: View, now: float) -> frozenset[str]:
        # While the monitor itself was away, no edge could report.
        if now - self._started_at < OFFLINE_AFTER_S:
            return view.edges & view.revoked
        alive = select(reports.c.scid).where(reports.c.reported_at > now - OFFLINE_AFTER_S)
        return view.edges - (set(connection.scalars(alive)) - view.revoked)

    def _version(self, connection: Connection, view: View, now: float) -> str:
        dead = sha256("".join(sorted(self._dead(connection, view, now))).encode()).hexdigest()
        return f"{view.revision}-{connection.scalar(select(sharing.c.changes))}-{dead[:8]}"


def _settle(
    connection: Connection, view: View, edge: str, standing: Standing, dead: Collection[str]
) -> Duties:
    plan, hears = Plan(connection, view), set(standing.hears)
    found = _claim_the_rest(connection, view, plan)
    # Terms go by the clock, so that a restored backup uses none twice.
    term, new, granted = time.time_ns() // 1000, dict[str, Holding](), list[str]()
    wanted = plan.by_device()
    for scid in (scid for scid in wanted if wanted[scid] == edge):
        row = found.get(scid, Holding())
        if row.holder is None or (row.holder != edge and row.holder in dead):
            seized = row.seized or row.holder is not None
            new[scid] = Holding(edge, max(term, row.term + 1), seized=seized)
            granted.append(scid)
        elif (heir := edge if row.holder != edge and scid in hears else None) != row.heir:
            new[scid] = replace(row, heir=heir)
    _write(connection, new)
    if granted:
        # From now on, it is this edge that answers for their silence.
        connection.execute(_move_latest, [{"device": scid, "edge": edge} for scid in granted])
    found |= new
    held = {scid: row for scid, row in found.items() if row.holder == edge}
    alone = edge == plan.default and set(plan.assigned.values()) <= {edge}
    everything = alone and len(held) == len(found)
    state = connection.execute(select(sharing)).one()
    open_to = state.open_to or plan.default
    narrowed = open_to in dead or (open_to == edge and not standing.everything)
    if everything and (not state.open or state.open_to != edge):
        changed(connection, open=True, open_to=edge)
    elif not everything and state.open and narrowed:
        changed(connection, open=False)
    return Duties(
        version="",
        revision=view.revision,
        everything=everything,
        held={scid: row.term for scid, row in held.items() if row.term or not everything},
        seized=[scid for scid, row in held.items() if row.seized],
        leaving=[
            scid
            for scid, row in held.items()
            if row.heir and row.heir == wanted.get(scid) and row.heir not in dead
        ],
        awaited=[scid for scid in wanted if wanted[scid] == edge and scid not in held],
    )
