"""An MQTT connection that its owner drives from one thread.

With no network thread there is no queue to outgrow, no callback whose error goes unseen, and no
acknowledgement that reaches a later connection than the one its message came on.
"""

import select
import socket
import time
from collections.abc import Iterable, Set
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from shaftwatch.errors import UnavailableError
from shaftwatch.mqtt.address import BrokerAddress

RECONNECT_S = 0.5
# The most that one poll takes in. The rest waits at the broker.
MAX_POLL_MESSAGES = 256
MAX_POLL_BYTES = 8 << 20


class Link:
    """With a `session_id`, the broker keeps unacknowledged messages while the link is down."""

    def __init__(self, broker: BrokerAddress, session_id: str | None = None) -> None:
        self.broker = broker
        # Why the link is not working; None once it is connected and subscribed.
        self.problem: str | None = f"the broker at {broker} has not answered"
        self.login_refused = False
        # Of the filters given to `listen_to`, those that the broker does not allow.
        self.refused = frozenset[str]()
        self._topics: list[str] = []
        self._filters, self._dropped = frozenset[str](), set[str]()
        self._asked: dict[int | None, list[str]] = {}
        self._inbox: list[MQTTMessage] = []
        self._inbox_bytes = 0
        self._next_attempt = 0.0
        self._client = Client(
            CallbackAPIVersion.VERSION2,
            client_id=session_id or "",
            clean_session=session_id is None,
            reconnect_on_failure=False,
            manual_ack=True,
        )
        self._client.username_pw_set(broker.username, broker.password)
        if broker.tls:
            self._client.tls_set_context(broker.tls_context())
        self._client.on_connect = self._on_connect
        self._client.on_subscribe = self._on_subscribe
        self._client.on_message = self._on_message

    def subscribe(self, topic: str) -> None:
        self._topics.append(topic)
        self._dropped.discard(topic)
        if self._client.is_connected():
            self._client.subscribe(topic, qos=1)

    def unsubscribe(self, topic: str) -> None:
        """Also ends a subscription that the session has kept from an earlier connection."""
        self._topics = [each for each in self._topics if each != topic]
        self._dropped.add(topic)
        if self._client.is_connected():
            self._change_filters(set())

    def listen_to(self, filters: Set[str]) -> None:
        """Subscribe to these as well, in place of the last ones. The link works without them."""
        added, self._dropped = filters - self._filters, (self._dropped | self._filters) - filters
        self._filters, self.refused = frozenset(filters), self.refused & frozenset(filters)
        if self._client.is_connected():
            self._change_filters(added)

    @property
    def listening(self) -> bool:
        """Whether the broker has answered for every filter."""
        return self.problem is None and not self._asked

    def _change_filters(self, added: Set[str]) -> None:
        if self._dropped:
            self._client.unsubscribe(list(self._dropped))
            self._dropped = set()
        if topics := list(added):
            self._asked[self._client.subscribe([(topic, 1) for topic in topics])[1]] = topics

    def publish(self, topic: str, payload: bytes, *, qos: int, retain: bool = False) -> None:
        self._client.publish(topic, payload, qos, retain)

    def retain_surely(self, topic: str, payload: bytes, timeout_s: float) -> None:
        """Return once the broker has acknowledged it. For a link that subscribes to nothing."""
        deadline, sent = time.monotonic() + timeout_s, None
        while sent is None or not sent.is_published():
            if time.monotonic() > deadline:
                raise UnavailableError(f"the broker at {self.broker} has not taken a message")
            if sent is None and self._client.is_connected():
                sent = self._client.publish(topic, payload, 1, retain=True)
            self.poll(RECONNECT_S)

    def poll(self, timeout_s: float) -> list[MQTTMessage]:
        """Wait for traffic, and return the messages that are there. Reconnects when needed.

        Acknowledge them before polling again.
        """
        if self._client.socket() is None and not self._connect():
            time.sleep(min(timeout_s, RECONNECT_S))
            return []
        self._client.loop(timeout_s)
        while (
            len(self._inbox) < MAX_POLL_MESSAGES
            and self._inbox_bytes < MAX_POLL_BYTES
            and (connection := self._client.socket()) is not None
            and select.select([connection], [], [], 0)[0]
        ):
            self._client.loop(0)
        if self._client.socket() is None:
            self.problem = self.problem or f"the broker at {self.broker} closed the connection"
        messages, self._inbox, self._inbox_bytes = self._inbox, [], 0
        return messages

    def acknowledge(self, messages: Iterable[MQTTMessage]) -> None:
        for message in messages:
            self._client.ack(message.mid, message.qos)

    def close(self) -> None:
        self.problem = f"the connection to the broker at {self.broker} is closed"
        self._client.disconnect()

    def _connect(self) -> bool:
        if time.monotonic() < self._next_attempt:
            return False
        self._next_attempt = time.monotonic() + RECONNECT_S
        try:
            self._client.connect(self.broker.host, self.broker.port)
        except (OSError, UnicodeError) as error:
            self.problem = f"cannot reach the broker at {self.broker}: {error}"
            return False
        if isinstance(connection := self._client.socket(), socket.socket):
            # Otherwise each small acknowledgement waits some 40 ms behind the one before.
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return True

    def _on_connect(self, client: Client, _: Any, __: Any, reason: ReasonCode, ___: Any) -> None:
        self.login_refused, self._asked = reason.is_failure, {}
        if reason.is_failure:
            self.problem = f"the broker at {self.broker} refused the login: {reason}"
            return
        if self._topics:
            client.subscribe([(topic, 1) for topic in self._topics])
        self._change_filters(self._filters)

    def _on_subscribe(
        self, client: Client, _: Any, mid: int, reasons: list[ReasonCode], __: Any
    ) -> None:
        if asked := self._asked.pop(mid, None):
            denied = {topic for topic, why in zip(asked, reasons, strict=False) if why.is_failure}
            self.refused = self.refused.difference(asked) | denied
            return
        refused = any(reason.is_failure for reason in reasons)
        self.problem = f"the broker at {self.broker} refused a subscription" if refused else None

    def _on_message(self, client: Client, _: Any, message: MQTTMessage) -> None:
        self._inbox.append(message)
        self._inbox_bytes += len(message.payload)
