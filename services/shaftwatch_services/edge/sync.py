"""Keeps the edge's knowledge of devices and models up to date, away from the path of frames."""

import logging
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

from shaftwatch_services.edge.links import Watch, link_starter
from shaftwatch_services.edge.models import CANDIDATE, LINK, TREND, Models, Running, trend_starter
from shaftwatch_services.runtime.directory.follower import WAIT_S, Follower
from shaftwatch_services.runtime.directory.view import View

# After this, an edge that has just started works from what it has stored.
FIRST_ANSWER_S = 3.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Knowledge:
    """Devices and their models, replaced as one, so a new device never arrives without its model.

    `asked_at` is when the request began that showed the view to be current.
    """

    view: View
    models: Mapping[str, Running]
    asked_at: float = 0.0

    def trend_of(self, scid: str) -> Running:
        return self.models.get(scid + TREND) or trend_starter()

    def link_watch(self, scid: str) -> Watch:
        profile, current = self.view.profiles.get(scid), self.models.get(scid + LINK)
        limits = profile.link_limits if profile else None
        return Watch(limits, current or link_starter(), self.models.get(scid + LINK + CANDIDATE))

    def may_yet_trust(self, scid: str, key_id: str, arrived_at: float) -> bool:
        """Whether the key waits for its quorum, or may be newer than the view."""
        key = self.view.key(scid, key_id)
        if key is None:
            return self.asked_at <= arrived_at
        return not self.view.trusts(key) and scid not in self.view.revoked


class Sync:
    """The ledger and the models each have a loop, so no slow download holds up a revocation."""

    def __init__(self, follower: Follower, models: Models) -> None:
        self._follower, self._models = follower, models
        self._followed, self._lock = threading.Event(), threading.Lock()
        self._asked_at = 0.0
        self._has_asked = threading.Event()
        self.knowledge = Knowledge(follower.view, models.by_device)

    def await_first_answer(self) -> None:
        """What waited at the broker may be from a key that was ended while the edge was away."""
        self._has_asked.wait(FIRST_ANSWER_S)
        self._has_asked.set()

    def follow_ledger(self) -> None:
        started_at = time.time()
        try:
            self._follower.follow(WAIT_S if self._has_asked.is_set() else 0)
            self._asked_at = started_at
        finally:
            with self._lock:
                # What the new entries grant waits for its models. What they end does not.
                view = replace(self._follower.view, trusted=self.knowledge.view.trusted)
                self.knowledge = replace(self.knowledge, view=view)
            self._followed.set()
            self._has_asked.set()

    def follow_models(self) -> None:
        # New versions of a model still arrive while the registry is away.
        self._followed.wait(WAIT_S)
        self._followed.clear()
        asked_at, view = self._asked_at, self._follower.view
        known_problems = set(self._models.problems)
        self._models.update(view)
        with self._lock:
            latest = replace(self._follower.view, trusted=view.trusted)
            self.knowledge = Knowledge(latest, self._models.by_device, asked_at)
        for problem in set(self._models.problems) - known_problems:
            log.warning("%s", problem)
