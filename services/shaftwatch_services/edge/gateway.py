"""Which mapped sensors this edge vouches for, and the topics that it hears them on."""

import time

from paho.mqtt.matcher import MQTTMatcher

from shaftwatch.mapping.spec import SensorMapping
from shaftwatch.messages import topics
from shaftwatch.mqtt.link import Link
from shaftwatch_services.runtime.directory.sensors import mappings_of
from shaftwatch_services.runtime.directory.view import View


class Gateway:
    """Like a new key, a new sensor counts only once its DID is in the trusted ledger."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._view, self._complete, self._connected = View(), True, False
        self._matcher = MQTTMatcher()  # type: ignore[no-untyped-call]
        self.mappings: dict[str, SensorMapping] = {}
        # Each start is a new epoch, so that a restored backup uses no number twice.
        self.epoch = time.time_ns() // 1000
        self.listening_since_s = 0.0
        # The registry's revision up to which every sensor is heard.
        self.revision = 0
        # The devices that this edge listens to, as of a revision of the registry. None is all.
        self._heard: frozenset[str] | None = None
        self.duties_revision = 0
        # No unfinished record is overdue before this.
        self.expires_s = 0.0

    def follow(self, view: View) -> None:
        before, self._view = self._view, view
        if view is not before and (
            view.profiles is not before.profiles
            or (view.identities is not before.identities and view.revoked != before.revoked)
            or not self._complete
        ):
            self._route(view)
        if self._link.problem is None and not self._connected:
            self.listening_since_s = time.time()
        self._connected = self._link.problem is None
        if self._complete and self._link.listening and not self._link.refused:
            self.revision = min(view.revision, self.duties_revision)
            if self._heard is None:
                self.revision = view.revision

    def narrow(self, view: View, heard: frozenset[str] | None) -> None:
        """Listen to these devices only, signed or mapped."""
        self._heard = heard
        self._route(view)

    def sensor_on(self, topic: str) -> str | None:
        """Its SCID. The registry has seen to it that no two sensors share a topic."""
        return next(self._matcher.iter_match(topic), None)  # type: ignore[no-untyped-call]

    @property
    def problem(self) -> str | None:
        refused = sorted(self._link.refused)
        return (
            f"the broker does not let the edge read {', '.join(refused[:3])}" if refused else None
        )

    def _route(self, view: View) -> None:
        active = {
            scid: each for scid, each in mappings_of(view).items() if scid not in view.revoked
        }
        self.mappings = {
            scid: mapping
            for scid, mapping in active.items()
            if (view.identities[scid].vouched_for_at or 0) < view.trusted.size
        }
        self._complete = len(self.mappings) == len(active)
        routes = {topic: scid for scid, each in self.mappings.items() for topic in each.filters}
        self._matcher = MQTTMatcher()  # type: ignore[no-untyped-call]
        for topic, scid in routes.items():
            self._matcher[topic] = scid
        if (heard := self._heard) is None:
            self._link.listen_to(routes.keys())
        else:
            frames = {topics.FRAMES + scid for scid in heard}
            self._link.listen_to(frames | {t for t, scid in routes.items() if scid in heard})
