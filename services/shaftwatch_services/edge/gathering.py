"""Lets a busy edge's messages gather, since a record costs a third as much in a batch as alone."""

import time
from collections.abc import Callable

from paho.mqtt.client import MQTTMessage

from shaftwatch.mqtt.link import MAX_POLL_BYTES, Link

# The longest that a message waits for others.
GATHER_S = 0.2
# Larger batches are no cheaper.
FULL_BATCH = 32
# This often, an edge that has had a full batch's worth of messages tries for full batches again.
REVIEW_S = 2.0


class Gathering:
    """Waits only for as many messages as last came in time.

    So a quiet edge does not wait, nor does one whose broker sends no more until it has answered.
    """

    def __init__(self, link: Link, clock: Callable[[], float] = time.monotonic) -> None:
        self._link, self._clock = link, clock
        self._enough, self._taken, self._reviewed_at = 1, 0, clock()

    def poll(self, timeout_s: float) -> list[MQTTMessage]:
        """As `Link.poll`."""
        messages, now = self._link.poll(timeout_s), self._clock()
        if now - self._reviewed_at > REVIEW_S:
            self._enough = FULL_BATCH if self._taken >= FULL_BATCH else 1
            self._taken, self._reviewed_at = 0, now
        # A broken link would connect again, and these could not be acknowledged there.
        while 0 < len(messages) < self._enough and self._link.problem is None:
            left_s = now + GATHER_S - self._clock()
            if left_s > 0 and sum(len(each.payload) for each in messages) < MAX_POLL_BYTES:
                messages += self._link.poll(left_s)
            else:
                self._enough = len(messages)
        self._taken += len(messages)
        return messages
