"""Sends signed records, and sends them again until the edge confirms that it has them.

A broker's acknowledgement proves nothing: brokers acknowledge messages and then drop them. The
frames say that they are resent, so the edge lets no record overtake one that was dropped.
"""

import time
from collections import deque
from contextlib import suppress
from itertools import islice

from pydantic import ValidationError

from shaftwatch.errors import UnavailableError
from shaftwatch.messages import topics
from shaftwatch.messages.envelope import Signer
from shaftwatch.messages.frames import FRAME_VALUES, Confirmation, split_record
from shaftwatch.mqtt.address import BrokerAddress
from shaftwatch.mqtt.link import Link
from shaftwatch.recordings.recording import Recording

# Unconfirmed frames on the way at once, per device.
WINDOW = 32
# The wait before resending doubles between these, so an absent edge's queue fills slowly.
FIRST_RESEND_S = 2.0
LAST_RESEND_S = 8.0


class Stream:
    """One epoch of one device's frames."""

    def __init__(self, signer: Signer) -> None:
        self.signer = signer
        self.epoch = time.time_ns() // 1000
        self.unconfirmed: deque[bytes] = deque()
        self._confirmed = 0
        self._sent = 0
        self._window = WINDOW
        self._patience_s = FIRST_RESEND_S
        self._waiting_since = 0.0

    def add(
        self,
        recording: Recording,
        time_us: int,
        rpm: float | None = None,
        frame_values: int = FRAME_VALUES,
    ) -> None:
        """Queue one record, whose first sample was taken at `time_us`."""
        frames = split_record(
            recording,
            epoch=self.epoch,
            first_seq=self._confirmed + len(self.unconfirmed),
            time_us=time_us,
            rpm=rpm,
            frame_values=frame_values,
            resends=True,
        )
        self.unconfirmed.extend(frame.sign(self.signer) for frame in frames)

    def confirm(self, confirmation: Confirmation, now: float) -> None:
        count = confirmation.seq + 1 - self._confirmed
        if confirmation.epoch != self.epoch or not 0 < count <= len(self.unconfirmed):
            return
        for _ in range(count):
            self.unconfirmed.popleft()
        self._confirmed += count
        self._sent = max(0, self._sent - count)
        self._window, self._patience_s, self._waiting_since = WINDOW, FIRST_RESEND_S, now

    def due(self, now: float) -> list[bytes]:
        """The frames to send now. After a silence, only the oldest goes until it is confirmed."""
        if self._sent and now - self._waiting_since > self._patience_s:
            self._sent, self._window = 0, 1
            self._patience_s = min(2 * self._patience_s, LAST_RESEND_S)
        if not self._sent:
            self._waiting_since = now
        frames = list(islice(self.unconfirmed, self._sent, self._window))
        self._sent += len(frames)
        return frames


class Publisher:
    """One connection, for any number of devices."""

    def __init__(self, broker: BrokerAddress) -> None:
        self._link = Link(broker)
        self._streams: dict[str, Stream] = {}

    def open(self, signer: Signer) -> Stream:
        """Start a new epoch for the signer's device."""
        topic = topics.CONFIRMED + signer.scid
        self._link.subscribe(topic)
        self._streams[topic] = Stream(signer)
        return self._streams[topic]

    def pump(self, timeout_s: float) -> None:
        """Send what is due, and wait up to `timeout_s` for confirmations."""
        if self._link.problem is None:
            for stream in self._streams.values():
                for frame in stream.due(time.monotonic()):
                    self._link.publish(topics.FRAMES + stream.signer.scid, frame, qos=1)
        messages = self._link.poll(timeout_s)
        self._link.acknowledge(messages)
        for message in messages:
            with suppress(ValidationError):
                confirmation = Confirmation.model_validate_json(message.payload)
                self._streams[message.topic].confirm(confirmation, time.monotonic())

    def flush(self, patience_s: float = 30.0) -> None:
        """Return once the edge has everything; give up after `patience_s` without progress."""
        least, deadline = None, 0.0
        while left := sum(len(stream.unconfirmed) for stream in self._streams.values()):
            if left != least:
                least, deadline = left, time.monotonic() + patience_s
            elif time.monotonic() > deadline:
                raise UnavailableError(
                    self._link.problem
                    or f"no edge confirmed {left} frame(s) within {patience_s:g} s; "
                    "`shaftwatch status` shows whether one runs, and what it refused. The broker "
                    "may still deliver them, so see `device history` before you send them again"
                )
            self.pump(0.1)

    def close(self) -> None:
        self._link.close()
