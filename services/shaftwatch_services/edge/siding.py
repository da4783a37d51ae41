"""Sets the messages of a device that floods aside on disk, so that other devices' can pass.

The broker has one queue for the edge. Storing a message costs far less than assessing it, so the
queue empties, and the flood is assessed in order with the time that is left.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, func, select

from shaftwatch.mapping.outcome import Message
from shaftwatch_services.edge import counters
from shaftwatch_services.edge.counters import Tally
from shaftwatch_services.edge.tables import siding
from shaftwatch_services.runtime.broker.mosquitto import QUEUE_BYTES, QUEUE_MESSAGES

# Bounds the disk. With more devices flooding at once, the edge is simply overloaded.
MAX_DEVICES = 4

_of_device = siding.c.scid == bindparam("device")
_size = func.length(siding.c.payload)
_totals = select(siding.c.scid, func.count(), func.sum(_size)).group_by(siding.c.scid)
_oldest = select(siding).where(_of_device).order_by(siding.c.id)
_remove = siding.delete().where(_of_device, siding.c.id <= bindparam("last"))


@dataclass
class Amount:
    messages: int = 0
    size: int = 0

    @staticmethod
    def of(messages: Iterable[Message]) -> Amount:
        sizes = [len(message.payload) for message in messages]
        return Amount(len(sizes), sum(sizes))

    def add(self, size: int, times: int = 1) -> None:
        self.messages += times
        self.size += times * size

    def reaches(self, limit: Amount) -> bool:
        return self.messages >= limit.messages or self.size >= limit.size


# From one device in one batch. It is more than our own publishers ever have on the way.
FLOOD = Amount(64, 5 << 20)
# As much as our broker queues, so that no backlog from an outage is shed.
ROOM = Amount(QUEUE_MESSAGES, QUEUE_BYTES)


class Siding:
    def __init__(self) -> None:
        self._held: dict[str, Amount] | None = None

    @property
    def occupied(self) -> bool:
        return self._held != {}

    def forget(self) -> None:
        """After a transaction has failed."""
        self._held = None

    def sort(
        self, connection: Connection, arrived: Sequence[tuple[str, Message]], now_s: float
    ) -> list[Message]:
        """Take (SCID, message) pairs, and return the messages whose turn it is."""
        if self._held is None:
            self._held = {scid: Amount(*amount) for scid, *amount in connection.execute(_totals)}
        held, by_device = self._held, defaultdict(list)
        for scid, message in arrived:
            by_device[scid].append(message)
        for scid, messages in by_device.items():
            if scid not in held and len(held) < MAX_DEVICES and Amount.of(messages).reaches(FLOOD):
                held[scid] = Amount()
            if scid in held:
                _store(connection, scid, messages, held[scid])
        due = [message for scid, message in arrived if scid not in held]
        # While more waits at the broker, a flood only inches forward.
        behind = Amount.of(message for _, message in arrived).reaches(FLOOD)
        for scid in list(held):
            turn = Amount(1, 1) if behind else Amount(FLOOD.messages, FLOOD.size // len(held))
            due += _release(connection, scid, turn, held[scid], now_s)
            if not held[scid].messages:
                del held[scid]
        return due


def _store(connection: Connection, scid: str, messages: list[Message], held: Amount) -> None:
    rows = []
    for message in messages:
        if not held.reaches(ROOM):
            held.add(len(message.payload))
            flags = {"redelivered": message.redelivered, "retained": message.retained}
            rows.append({"scid": scid, "topic": message.topic, "payload": message.payload} | flags)
    if rows:
        connection.execute(siding.insert(), rows)
    counters.save(connection, Tally({(scid, "flooding"): len(messages) - len(rows)}))


def _release(
    connection: Connection, scid: str, turn: Amount, held: Amount, now_s: float
) -> list[Message]:
    """They arrive now, as if they had waited at the broker."""
    messages, taken = [], Amount()
    with connection.execute(_oldest, {"device": scid}) as rows:
        for row in rows:
            messages.append(Message(row.topic, row.payload, now_s, row.redelivered, row.retained))
            taken.add(len(row.payload))
            held.add(len(row.payload), -1)
            if taken.reaches(turn):
                break
    connection.execute(_remove, {"device": scid, "last": row.id})
    return messages
