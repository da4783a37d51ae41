"""This edge's share of the plant: whose messages it hears, takes, or keeps for later.

All but `offer` runs on the receiver's thread, so a device changes hands between two transactions.
"""

import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Mapping
from typing import Literal, NamedTuple

from sqlalchemy import Connection, select

from shaftwatch.identity.webvh import scid_of
from shaftwatch.mapping.outcome import Message
from shaftwatch.messages import topics
from shaftwatch.messages.duties import Duties
from shaftwatch.mqtt.link import Link
from shaftwatch_services.edge import early, states
from shaftwatch_services.edge.gateway import Gateway
from shaftwatch_services.edge.retained import RetainedHealth
from shaftwatch_services.edge.siding import Siding
from shaftwatch_services.edge.sync import FIRST_ANSWER_S
from shaftwatch_services.edge.tables import duties, siding
from shaftwatch_services.runtime.database import Database, upsert
from shaftwatch_services.runtime.directory.view import View
from shaftwatch_services.runtime.edge_names import given_name

# awaited: its messages are kept until its state is here.
# leaving: no longer subscribed to, and what the broker has queued is still taken.
# left: its final state is ready to go up.
Stage = Literal["awaited", "serving", "leaving", "left"]
_TAKEN: tuple[Stage, ...] = ("serving", "leaving")
_HEARD: tuple[Stage, ...] = ("awaited", "serving")
_ALL = "+"
# A broker can drop the marker that ends its queue, like any message.
_MARK_AGAIN_S = 2.0


class Duty(NamedTuple):
    """`seized` means that its last edge died, and that no new message has come since."""

    term: int
    stage: Stage
    seized: bool = False


# Of a device that an edge has served without ever being given it.
_UNLISTED, _AWAITED = Duty(0, "serving"), Duty(0, "awaited")


def _read(connection: Connection) -> tuple[dict[str, Duty], bool | None]:
    """The duties, and whether they are for every device. None if it has never been told."""
    stored = {scid: Duty(*rest) for scid, *rest in connection.execute(select(duties))}
    return stored, stored.pop(_ALL) == _UNLISTED if _ALL in stored else None


class Share:
    def __init__(
        self,
        database: Database,
        link: Link,
        edge_did: str,
        gateway: Gateway,
        retained: RetainedHealth,
        siding: Siding,
    ) -> None:
        self._database, self._link = database, link
        self._gateway, self._retained, self._siding = gateway, retained, siding
        self._scid = scid_of(edge_did)
        self._marker_topic, self._marker = topics.CONFIRMED + self._scid, b""
        self._marked_at, self._drained = 0.0, False
        self._offered: tuple[Duties, Mapping[str, bytes]] | None = None
        self._applied, self.asked = threading.Event(), threading.Event()
        self._stale, self._topic = True, ""
        with database.read() as connection:
            stored, everything = _read(connection)
            self._early = early.waiting(connection)
        # Replaced, never changed, so other threads may read it.
        self.duties: Mapping[str, Duty] = stored
        self.everything = not given_name(edge_did) if everything is None else everything
        self._plain = self._releasing = False
        self._subscribe()

    def offer(self, given: Duties, packed: Mapping[str, bytes]) -> bool:
        """Have the receiver act on these duties and states, and say whether it has."""
        self._applied.clear()
        self._offered = given, packed
        self.asked.set()
        return self._applied.wait(FIRST_ANSWER_S)

    def at(self, *stages: Stage) -> list[str]:
        return [scid for scid, duty in self.duties.items() if duty.stage in stages]

    def takes(self, scid: str) -> bool:
        duty = self.duties.get(scid)
        return duty.stage in _TAKEN if duty else self.everything

    def step(self, view: View) -> bool:
        """Call it before each poll. True means that kept messages are ready to be taken."""
        # What waited at the broker may be from a device that has moved while this edge was away.
        self.asked.wait(FIRST_ANSWER_S)
        self.asked.set()
        # Also before the first offer, so that the devices which have gone are unsubscribed from.
        self._catch_up(view)
        offered, self._offered = self._offered, None
        if self._scid in view.revoked and (self.everything or self.duties):
            offered = Duties(version=""), {}
        if offered:
            self._apply(*offered)
            self._retained.heard(scid for scid, data in offered[1].items() if data)
            self._gateway.expires_s, self._gateway.duties_revision = 0.0, offered[0].revision
            self._siding.forget()
        elif self._marker and (self._drained or self._link.problem):
            self._finish_leaving()
        if self._stale:
            self._catch_up(view)
        if offered:
            self._applied.set()
        return self._releasing

    def sort(
        self, connection: Connection, view: View, messages: list[tuple[str, Message]]
    ) -> list[tuple[str, Message]]:
        """Of these (SCID, message) pairs and the kept ones, those to take. Call it first."""
        if self._plain and self.everything:
            return messages
        taken, kept = list[tuple[str, Message]](), defaultdict[str, list[Message]](list)
        for owner, message in messages:
            if message.topic == self._marker_topic:
                self._drained |= message.payload == self._marker
                continue
            # The duties can be ahead of the view.
            scid = owner or message.topic.removeprefix(topics.FRAMES)
            duty, own = self.duties.get(scid, _UNLISTED), self.takes(scid)
            if own and not duty.seized and scid not in self._early:
                taken.append((owner, message))
            elif (own or duty.stage == "awaited") and not message.retained:
                kept[scid].append(message)
        early.hold(connection, kept)
        self._early |= kept.keys()
        ready = [scid for scid in self._early if self.takes(scid)]
        for scid, held in early.release(connection, ready).items():
            seized = self.duties.get(scid, _UNLISTED).seized
            due = self._resume(connection, view, scid, held) if seized else held
            taken += [(scid, message) for message in due]
        return taken

    def _finish_leaving(self) -> None:
        """But for devices that still have messages on disk here."""
        with self._database.write() as connection:
            behind = self._early.union(connection.scalars(select(siding.c.scid).distinct()))
            done = (scid for scid in self.at("leaving") if scid not in behind)
            left = {scid: self.duties[scid]._replace(stage="left") for scid in done}
            self._save(connection, left)
        self.duties, self._stale = {**self.duties, **left}, bool(left)

    def _resume(
        self, connection: Connection, view: View, scid: str, own: list[Message]
    ) -> list[Message]:
        """A seized device's first messages, in order. A publisher resends its oldest frame last."""
        places = [states.place_of(view, scid, message.payload) for message in own]
        mapped = any(not message.topic.startswith(topics.FRAMES) for message in own)
        if mapped or states.skip_to(connection, scid, filter(None, places)):
            self._save(connection, {scid: self.duties[scid]._replace(seized=False)})
        order = sorted(range(len(own)), key=lambda number: places[number] or (0, 0))
        return [Message(own[n].topic, own[n].payload, own[n].arrived_s) for n in order]

    def _apply(self, given: Duties, packed: Mapping[str, bytes]) -> None:
        before, leaving, seized = self.duties, set(given.leaving), set(given.seized)
        after = dict.fromkeys(given.awaited, _AWAITED)
        with self._database.write() as connection:
            for scid, term in given.held.items():
                duty = before.get(scid, _AWAITED)
                if scid in packed and term > duty.term:
                    if packed[scid]:
                        states.unpack(connection, scid, packed[scid], scid in seized)
                    duty = Duty(term, "serving", scid in seized)
                elif term > duty.term:
                    duty = Duty(duty.term, "awaited")
                elif duty == _AWAITED:
                    duty = _UNLISTED
                if scid in leaving and duty.stage in _TAKEN:
                    duty = duty._replace(stage="leaving")
                after[scid] = duty
            for scid in before.keys() - after.keys():
                connection.execute(duties.delete().filter_by(scid=scid))
                early.drop(connection, scid)
            for scid in () if given.everything else states.known(connection) - given.held.keys():
                states.forget(connection, scid)
            changes = {scid: duty for scid, duty in after.items() if duty != before.get(scid)}
            self._save(connection, changes | {_ALL: _UNLISTED if given.everything else _AWAITED})
        if any(duty.stage == "leaving" for duty in changes.values()):
            self._marker = b""
        self.duties, self.everything, self._stale = after, given.everything, True

    def _catch_up(self, view: View) -> None:
        """Bring the subscriptions, and what is known of the last transaction, up to date."""
        if not (self._stale or self._early or self._marker):
            return
        if self._early:
            with self._database.read() as connection:
                self._early = early.waiting(connection)
                if any(duty.seized for duty in self.duties.values()):
                    self.duties = _read(connection)[0]
        if self._stale:
            self._subscribe()
            heard = None if self.everything else frozenset(self.at(*_HEARD))
            self._gateway.narrow(view, heard)
            self._link.unsubscribe(self._marker_topic if self.everything else topics.FRAMES + _ALL)
            self._retained.keep_only(self.takes)
            if not self.at("leaving"):
                self._marker = b""
            elif not self._marker:
                self._marker, self._marked_at, self._drained = secrets.token_bytes(8), 0.0, False
            self._stale = False
        # Once this is back, so is all that the broker had queued before the subscriptions ended.
        if self._marker and time.monotonic() - self._marked_at > _MARK_AGAIN_S:
            self._link.publish(self._marker_topic, self._marker, qos=1)
            self._marked_at = time.monotonic()
        self._releasing = any(self.takes(scid) for scid in self._early)
        settled = all(duty[1:] == _UNLISTED[1:] for duty in self.duties.values())
        self._plain = settled and not self._early

    def _subscribe(self) -> None:
        topic = topics.FRAMES + _ALL if self.everything else self._marker_topic
        if topic != self._topic:
            self._topic = topic
            self._link.subscribe(topic)

    @staticmethod
    def _save(connection: Connection, changes: Mapping[str, Duty]) -> None:
        upsert(connection, duties, [{"scid": s, **duty._asdict()} for s, duty in changes.items()])
