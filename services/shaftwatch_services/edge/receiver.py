"""The edge's main loop: receive, commit, and only then acknowledge and confirm."""

import logging
import time
from collections.abc import Callable

from shaftwatch.mapping.outcome import Message
from shaftwatch.messages import topics
from shaftwatch.mqtt.link import Link
from shaftwatch_services.edge import quarantine
from shaftwatch_services.edge.cores import cores_for
from shaftwatch_services.edge.disk import require_room
from shaftwatch_services.edge.gateway import Gateway
from shaftwatch_services.edge.gathering import Gathering
from shaftwatch_services.edge.intake import Intake
from shaftwatch_services.edge.quarantine import Arrival
from shaftwatch_services.edge.retained import RetainedHealth
from shaftwatch_services.edge.shadows import Shadows
from shaftwatch_services.edge.share import Share
from shaftwatch_services.edge.siding import Siding
from shaftwatch_services.edge.sync import Knowledge, Sync
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.settings import Settings

# Also the longest that a quarantined frame waits after its device has become known.
_POLL_S = 0.2

log = logging.getLogger(__name__)


class Receiver:
    def __init__(
        self,
        database: Database,
        link: Link,
        sync: Sync,
        edge_did: str,
        settings: Settings,
        on_results: Callable[[], None],
    ) -> None:
        self._database, self._link, self._sync = database, link, sync
        self._edge_did, self._settings, self._on_results = edge_did, settings, on_results
        self._gathering, self._shadows = Gathering(link), Shadows()
        self._applied: Knowledge | None = None
        self._retained = RetainedHealth(database, link, settings.stale_after_s)
        self._siding, self._folder = Siding(), settings.folder("edge")
        self.records = 0
        self._logged: str | None = link.problem
        self.gateway = Gateway(link)
        # From the stored view first, so that a sensor which has gone since is unsubscribed from.
        self.gateway.follow(sync.knowledge.view)
        self.share = Share(database, link, edge_did, self.gateway, self._retained, self._siding)

    @property
    def connected(self) -> bool:
        return self._link.problem is None

    @property
    def ledger_size(self) -> int:
        return self._sync.knowledge.view.trusted.size

    def step(self) -> None:
        self._sync.await_first_answer()
        try:
            require_room(self._database, self._folder)
            self._retained.step(self._sync.knowledge.view)
            self._receive()
        except Exception:
            # Nothing was committed or acknowledged. A new connection makes the broker send again.
            self._link.close()
            self._siding.forget()
            raise
        if self._link.problem not in (None, self._logged):
            log.warning("%s", self._link.problem)
        self._logged = self._link.problem

    def _receive(self) -> None:
        stored = self.share.step(self._sync.knowledge.view) or self._siding.occupied
        messages = self._link.poll(0) if stored else self._gathering.poll(_POLL_S)
        knowledge, now = self._sync.knowledge, time.time()
        self.gateway.follow(knowledge.view)
        waiting = messages or stored
        if not waiting and knowledge is self._applied and now < self.gateway.expires_s:
            return
        clock_offset_s = time.time() - time.monotonic()
        arrived = [
            Message(m.topic, bytes(m.payload), m.timestamp + clock_offset_s, m.dup, m.retain)
            for m in messages
        ]
        owned = [(self._owner(message.topic, knowledge), message) for message in arrived]
        cores = cores_for(arrived)
        with self._database.write() as connection:
            owned = self.share.sort(connection, knowledge.view, owned)
            intake = Intake(
                connection, knowledge, self._edge_did, self._settings, self._shadows, cores
            )
            if knowledge is not self._applied:
                for arrival in quarantine.release(connection, knowledge):
                    intake.take(arrival)
            unsigned = []
            for message in self._siding.sort(connection, owned, now):
                if message.topic.startswith(topics.FRAMES):
                    scid = message.topic.removeprefix(topics.FRAMES)
                    intake.take(Arrival(scid, message.payload, message.arrived_s))
                else:
                    unsigned.append(message)
            if unsigned or now >= self.gateway.expires_s:
                intake.take_mapped(self.gateway, unsigned, now)
            outgoing = intake.finish()
        self._applied = knowledge
        if intake.assessed:
            self.records += len(intake.assessed)
            self._retained.heard(intake.assessed)
            self._on_results()
        self._link.acknowledge(messages)
        for item in outgoing:
            # A lost confirmation costs one repeated frame, which is confirmed again.
            self._link.publish(item.topic, item.payload, qos=0, retain=item.retain)

    def _owner(self, topic: str, knowledge: Knowledge) -> str:
        """The device's SCID. Anyone can make up a topic, so all unknown ones count as one."""
        if topic.startswith(topics.FRAMES):
            scid = topic.removeprefix(topics.FRAMES)
            return scid if scid in knowledge.view.profiles else ""
        return self.gateway.sensor_on(topic) or ""
