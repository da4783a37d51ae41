"""Keeps a device's messages while its state is on the way here, so that a move loses none."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection, func, select

from shaftwatch.mapping.outcome import Message
from shaftwatch.messages.frames import MAX_FRAME_BYTES
from shaftwatch.mqtt.link import MAX_POLL_BYTES
from shaftwatch.mqtt.publisher import WINDOW
from shaftwatch_services.edge.tables import early

# For each device. Beyond it the oldest give way: the device's old edge has had those.
MAX_BYTES = WINDOW * MAX_FRAME_BYTES


def hold(connection: Connection, messages: Mapping[str, Sequence[Message]]) -> None:
    for scid, own in messages.items():
        rows = [{"topic": m.topic, "payload": m.payload, "arrived_s": m.arrived_s} for m in own]
        connection.execute(early.insert().values(scid=scid), rows)
        size = func.sum(func.length(early.c.payload)).over(order_by=early.c.id.desc())
        newer = select(early.c.id, size.label("size")).filter_by(scid=scid).subquery()
        oldest = select(newer.c.id).where(newer.c.size > MAX_BYTES)
        connection.execute(early.delete().where(early.c.id.in_(oldest)))


def waiting(connection: Connection) -> set[str]:
    return set(connection.scalars(select(early.c.scid).distinct()))


def drop(connection: Connection, scid: str) -> None:
    connection.execute(early.delete().filter_by(scid=scid))


def release(connection: Connection, scids: Collection[str]) -> dict[str, list[Message]]:
    """Take out all the messages of as many of these devices as one transaction has room for."""
    found, size = dict[str, list[Message]](), 0
    for scid in scids:
        if size < MAX_POLL_BYTES:
            query = select(*early.c["topic", "payload", "arrived_s"]).filter_by(scid=scid)
            rows = connection.execute(query.order_by(early.c.id))
            # The old edge may have had any of them too, which is what a redelivery is.
            found[scid] = [Message(**row, redelivered=True) for row in rows.mappings()]
            size += sum(len(message.payload) for message in found[scid])
            drop(connection, scid)
    return found
