"""Deletes what is older than the user has asked to keep. By default, nothing is."""

import time

from sqlalchemy import Connection, select

from shaftwatch_services.monitor.rollups import SPANS_S
from shaftwatch_services.monitor.tables import (
    batches,
    latest,
    results,
    rollups,
    unrolled,
    waveforms,
)
from shaftwatch_services.monitor.waveforms import of_an_episode
from shaftwatch_services.runtime.database import Database

_MINUTE_S, _HOUR_S = SPANS_S[:2]
# Small steps, with rests between them, so that new results are never held up for long.
_ROWS_AT_ONCE = 2000
_REST_S = 0.01


def _delete_some(connection: Connection, scid: str, before_s: int) -> bool:
    """Whether there is more."""
    before_us, more = before_s * 10**6, False
    minutes = rollups.c.scid == scid, rollups.c.span_s == _MINUTE_S
    for key, own, old in (
        (results.c.id, (), (results.c.scid == scid, results.c.measured_us < before_us)),
        (rollups.c.start_s, minutes, (*minutes, rollups.c.start_s < before_s)),
        (
            waveforms.c.id,
            (),
            (waveforms.c.scid == scid, waveforms.c.measured_us < before_us, ~of_an_episode),
        ),
    ):
        some = select(key).where(*old).limit(_ROWS_AT_ONCE).correlate(None)
        deleted = connection.execute(key.table.delete().where(*own, key.in_(some)))
        more |= deleted.rowcount == _ROWS_AT_ONCE
    return more


def expire(database: Database, before_s: float) -> None:
    """Hours and days stay in the roll-ups, and an episode's waveforms stay for its finding."""
    before_s = int(before_s // _HOUR_S * _HOUR_S)
    with database.read() as connection:
        if connection.scalar(select(unrolled.c.id).limit(1)):
            return
        scids = connection.scalars(select(latest.c.scid)).all()
    for scid in scids:
        more = True
        while more:
            with database.write() as connection:
                more = _delete_some(connection, scid, before_s)
            time.sleep(_REST_S)
    old = select(batches.c.root).where(batches.c.newest_us < before_s * 10**6).limit(_ROWS_AT_ONCE)
    more = True
    while more:
        with database.write() as connection:
            deleted = connection.execute(batches.delete().where(batches.c.root.in_(old)))
        more = deleted.rowcount == _ROWS_AT_ONCE
        time.sleep(_REST_S)


def keep_only(database: Database, days: float) -> None:
    """One step of a loop."""
    expire(database, time.time() - days * 24 * _HOUR_S)
    time.sleep(_HOUR_S)
