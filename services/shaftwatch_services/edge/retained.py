"""Replaces the retained health of devices that no longer send, so that it never reads healthy."""

import json
import time
from collections.abc import Callable, Iterable

from sqlalchemy import select

from shaftwatch.messages import topics
from shaftwatch.mqtt.link import Link
from shaftwatch_services.edge.tables import latest
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.directory.view import View

_LOOK_S = 2.0


class RetainedHealth:
    def __init__(self, database: Database, link: Link, stale_after_s: float) -> None:
        self._link, self._stale_after_s = link, stale_after_s
        self._ended = frozenset[str]()
        self._heard_at: dict[str, float] = {}
        self._looked_at = 0.0
        with database.read() as connection:
            self.heard(connection.scalars(select(latest.c.scid)))

    def heard(self, scids: Iterable[str]) -> None:
        self._heard_at |= dict.fromkeys(scids, time.monotonic())

    def keep_only(self, is_own: Callable[[str], bool]) -> None:
        """Another edge speaks for the others."""
        self._heard_at = {scid: at for scid, at in self._heard_at.items() if is_own(scid)}

    def step(self, view: View) -> None:
        connected, now = self._link.problem is None, time.monotonic()
        # Again on each connection, since a broker can lose what it retained.
        ended = view.revoked if connected else frozenset()
        if ended is not self._ended:
            for scid in ended - self._ended:
                self._end(view, scid, revoked=view.identities[scid].ending)
            self._ended = ended
        if connected and now - self._looked_at > _LOOK_S:
            self._looked_at = now
            for scid, heard_at in list(self._heard_at.items()):
                profile = view.profiles.get(scid)
                if profile and now - heard_at > (profile.stale_after_s or self._stale_after_s):
                    self._end(view, scid)

    def _end(self, view: View, scid: str, **fields: object) -> None:
        self._heard_at.pop(scid, None)
        health = json.dumps({"did": view.did(scid), "status": "stale", **fields})
        self._link.publish(topics.HEALTH + scid, health.encode(), qos=0, retain=True)
