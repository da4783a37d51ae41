"""Fetches this edge's duties from the monitor, and carries devices' states to it and from it."""

import time
from collections.abc import Callable, Iterable

from sqlalchemy import Connection, func, select

from shaftwatch.identity.webvh import scid_of
from shaftwatch.messages.duties import (
    MAX_STATES,
    DeviceState,
    Duties,
    Standing,
    States,
    StateWanted,
)
from shaftwatch.messages.envelope import Signer
from shaftwatch.mqtt.link import Link
from shaftwatch.mqtt.publisher import LAST_RESEND_S
from shaftwatch_services.edge import states
from shaftwatch_services.edge.share import Share
from shaftwatch_services.edge.tables import latest, outbox
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.database import Database

_LOOK_S, _MOVING_LOOK_S = 1.0, 0.2
# Within this, every publisher has sent its oldest unconfirmed frame again.
SEIZE_AFTER_S = LAST_RESEND_S + 1
# States travel together up to this size.
_BATCH_BYTES = 4 << 20
_undelivered = select(func.json_extract(outbox.c.result, "$.did")).distinct()


class Handover:
    def __init__(
        self,
        database: Database,
        monitor: Client,
        signer: Callable[[], Signer],
        share: Share,
        link: Link,
        save_every_s: float,
    ) -> None:
        self._database, self._monitor, self._signer = database, monitor, signer
        self._share, self._link, self._save_every_s = share, link, save_every_s
        self._duties = Duties(version="")
        self._heard_since: dict[str, float] = {}
        self._moving = False
        # Each device's newest record when its state last went up, and those that are due.
        self._saved: dict[str, tuple[int, int]] = {}
        self._due: dict[str, tuple[int, int]] = {}
        self._round_at = time.monotonic()

    def step(self) -> None:
        try:
            self._follow()
        finally:
            self._share.asked.set()
        if self._moving:
            self._hand_over()
        self._save_some()
        time.sleep(_MOVING_LOOK_S if self._moving else _LOOK_S)

    def _follow(self) -> None:
        share, now = self._share, time.monotonic()
        awaited = share.at("awaited") if self._link.listening else []
        told, self._heard_since = self._heard_since, dict.fromkeys(awaited, now)
        self._heard_since |= {scid: told[scid] for scid in awaited if scid in told}
        version = self._duties.version if told.keys() == self._heard_since.keys() else ""
        self._duties = self._duties.model_copy(update={"version": ""})
        standing = Standing(version=version, everything=share.everything, hears=awaited)
        body = standing.sign(self._signer())
        given = Duties(**self._monitor.json("POST", "/api/v1/edges/duties", content=body))
        same = bool(version) and given.version == version
        given = self._duties.model_copy(update={"version": version}) if same else given
        packed = self._fetch(given, now) if self._moving or not same else {}
        if (same and not packed) or share.offer(given, packed):
            self._duties = given
        self._moving = bool(share.at("awaited", "leaving", "left"))

    def _fetch(self, given: Duties, now: float) -> dict[str, bytes]:
        """The states of some of the devices that this edge has been given."""
        packed, size, seized = dict[str, bytes](), 0, set(given.seized)
        for scid, term in given.held.items():
            duty, heard_s = self._share.duties.get(scid), now - self._heard_since.get(scid, now)
            if term <= (duty.term if duty else 0) or (scid in seized and heard_s < SEIZE_AFTER_S):
                continue
            if len(packed) == MAX_STATES or size > _BATCH_BYTES:
                break
            body = StateWanted(scid=scid).sign(self._signer())
            packed[scid] = self._monitor.request(
                "POST", "/api/v1/edges/state", content=body
            ).content
            size += len(packed[scid])
        return packed

    def _hand_over(self) -> None:
        """A device's results go first, so that the monitor gets them in order."""
        if left := self._share.at("left"):
            with self._database.read() as connection:
                behind = set(map(scid_of, connection.scalars(_undelivered)))
                items = self._pack(connection, (s for s in left if s not in behind), final=True)
            self._send(items)

    def _save_some(self) -> None:
        """Now and then, the states that have changed go up, in case this edge dies."""
        if not self._due and time.monotonic() - self._round_at < self._save_every_s:
            return
        with self._database.read() as connection:
            if not self._due:
                self._round_at, newest = time.monotonic(), select(*latest.c["scid", "epoch", "seq"])
                places = {scid: (epoch, seq) for scid, epoch, seq in connection.execute(newest)}
                self._due = {s: place for s, place in places.items() if self._saved.get(s) != place}
            self._due = {s: place for s, place in self._due.items() if self._share.takes(s)}
            items = self._pack(connection, self._due, final=False)
        self._send(items)
        self._saved |= {item.scid: self._due.pop(item.scid) for item in items}

    def _pack(self, connection: Connection, scids: Iterable[str], final: bool) -> list[DeviceState]:
        items, size = list[DeviceState](), 0
        for scid in scids:
            if len(items) == MAX_STATES or size > _BATCH_BYTES:
                break
            duty, data = self._share.duties.get(scid), states.pack(connection, scid, final)
            term, seized = (duty.term, duty.seized) if duty else (0, False)
            items.append(DeviceState(scid=scid, term=term, final=final, seized=seized, data=data))
            size += len(data)
        return items

    def _send(self, items: list[DeviceState]) -> None:
        if items:
            body = States(items=items).sign(self._signer())
            self._monitor.request("POST", "/api/v1/edges/states", content=body)
