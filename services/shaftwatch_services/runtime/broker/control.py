"""Sends commands to Mosquitto's dynamic-security plugin, over MQTT."""

import json
import secrets
import time
from collections.abc import Callable
from typing import Any

from shaftwatch.errors import ConflictError, UnavailableError
from shaftwatch.mqtt.address import BrokerAddress
from shaftwatch.mqtt.link import Link
from shaftwatch_services.runtime.broker.mosquitto import COMMANDS, RESPONSES

_TIMEOUT_S = 10.0
_NEEDS_MOSQUITTO = (
    "such a sensor needs Mosquitto, since the embedded broker loses messages and has no logins "
    "for sensors: install it (`apt install mosquitto`, or `brew install mosquitto`) and restart "
    "Shaftwatch without SHAFTWATCH_BROKER=embedded, or name your own in SHAFTWATCH_MQTT_URL"
)

Command = dict[str, Any]


class Control:
    """One connection. Only our Mosquitto knows its login, so that tells it from the embedded."""

    def __init__(self, broker: BrokerAddress) -> None:
        self._link = link = Link(broker)
        link.subscribe(RESPONSES)
        self._await(lambda: not link.poll(0.1) and (link.problem is None or link.login_refused))
        if link.login_refused:
            self.close()
            raise ConflictError(_NEEDS_MOSQUITTO)

    def run(self, *commands: Command, tolerated: str = "") -> list[Command]:
        """The responses. An error that has `tolerated` in its text is left in its response."""
        tag, responses = secrets.token_hex(8), list[Command]()
        tagged = [command | {"correlationData": tag} for command in commands]
        self._link.publish(COMMANDS, json.dumps({"commands": tagged}).encode(), qos=1)

        def answered() -> bool:
            self._link.acknowledge(messages := self._link.poll(0.1))
            for message in messages:
                everyone = json.loads(message.payload)["responses"]
                responses.extend(r for r in everyone if r.get("correlationData") == tag)
            return len(responses) == len(commands)

        self._await(answered)
        for response in responses:
            if "error" in response and not (tolerated and tolerated in response["error"]):
                raise UnavailableError(
                    f"Mosquitto refused {response['command']}: {response['error']}"
                )
        return responses

    def close(self) -> None:
        self._link.close()

    def _await(self, done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _TIMEOUT_S
        while not done():
            if time.monotonic() > deadline:
                problem = self._link.problem or "Mosquitto's dynamic security does not answer"
                self.close()
                raise UnavailableError(problem)
