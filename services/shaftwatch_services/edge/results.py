"""Writes results to the outbox, and picks those that become a device's retained health."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, bindparam, func, select

from shaftwatch.messages.results import Place, Result
from shaftwatch_services.edge.tables import latest, outbox
from shaftwatch_services.runtime.database import upsert

_find_places = select(latest).where(latest.c.scid.in_(bindparam("scids", expanding=True)))
# Rows leave only from the front, so the ends give the count. COUNT(*) would read every page.
_first, _last = (select(end(outbox.c.id)).scalar_subquery() for end in (func.min, func.max))
_backlog = select(func.coalesce(_last - _first + 1, 0))


def newest_places(connection: Connection, scids: Collection[str]) -> dict[str, Place]:
    known = connection.execute(_find_places, {"scids": list(scids)})
    return {scid: Place(*place) for scid, *place in known}


def store(connection: Connection, results: Sequence[tuple[str, Result]]) -> dict[str, str]:
    """Take (SCID, result) pairs, and return the text of each device's new health, by SCID."""
    connection.execute(outbox.insert(), [{"result": r.model_dump_json()} for _, r in results])
    places = newest_places(connection, {scid for scid, _ in results})
    health = {}
    for scid, result in results:
        if scid not in places or Place.of(result).supersedes(places[scid]):
            places[scid], health[scid] = Place.of(result), result
    upsert(connection, latest, [{"scid": s, **p._asdict()} for s, p in places.items()])
    return {scid: result.model_dump_json(exclude={"shadows"}) for scid, result in health.items()}


def backlog(connection: Connection) -> int:
    """How many results the outbox holds."""
    return int(connection.execute(_backlog).scalar_one())
