"""Fetches what the monitor asks of this edge, and does it."""

import time
from collections.abc import Callable
from contextlib import closing

from shaftwatch.messages import topics
from shaftwatch.messages.envelope import Signer
from shaftwatch.messages.orders import Order, OrdersDone
from shaftwatch.mqtt.address import BrokerAddress
from shaftwatch.mqtt.link import Link
from shaftwatch_services.edge import waveforms
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.database import Database

_LOOK_S = 1.0
_BROKER_S = 10.0


class Orders:
    """The monitor repeats an order until it hears that it is done. Doing one twice is harmless."""

    def __init__(
        self,
        database: Database,
        monitor: Client,
        signer: Callable[[], Signer],
        broker: BrokerAddress,
    ) -> None:
        self._database, self._monitor, self._signer = database, monitor, signer
        self._broker = broker
        self._done: list[int] = []

    def step(self) -> None:
        done = OrdersDone(ids=self._done).sign(self._signer())
        answer = self._monitor.json("POST", "/api/v1/edges/orders", content=done)
        orders = [Order.model_validate(item) for item in answer["items"]]
        if wanted := {order.scid for order in orders if order.advice is None}:
            with self._database.write() as connection:
                waveforms.request(connection, wanted)
        if advised := [(order.scid, order.advice) for order in orders if order.advice]:
            with closing(Link(self._broker)) as link:
                for scid, advice in advised:
                    topic = f"{topics.ADVISORY}{scid}/{advice.action}"
                    link.retain_surely(topic, advice.model_dump_json().encode(), _BROKER_S)
        self._done = [order.id for order in orders]
        if not orders:
            time.sleep(_LOOK_S)
