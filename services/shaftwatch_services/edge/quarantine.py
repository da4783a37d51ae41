"""Frames from a DID or key that the edge does not trust yet, kept until the ledger decides."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from shaftwatch.ledger.identities import MAX_KEY_ID
from shaftwatch.messages.envelope import Envelope
from shaftwatch_services.edge.counters import RefusedError
from shaftwatch_services.edge.sync import Knowledge
from shaftwatch_services.edge.tables import quarantine

MAX_FRAMES = 1024
MAX_BYTES = 64 << 20


@dataclass(frozen=True)
class Arrival:
    """An MQTT message, with the SCID from its topic. Nothing in it is verified."""

    scid: str
    message: bytes
    at: float


def hold(connection: Connection, arrival: Arrival, envelope: Envelope) -> None:
    held = select(func.count(), func.total(func.length(quarantine.c.message)))
    count, size = connection.execute(held).one()
    if count >= MAX_FRAMES or size + len(arrival.message) > MAX_BYTES:
        raise RefusedError("quarantine_full")
    connection.execute(
        quarantine.insert().values(
            scid=arrival.scid,
            key_id=envelope.key_id[: MAX_KEY_ID + 1],
            arrived_at=arrival.at,
            message=arrival.message,
        )
    )


def release(connection: Connection, knowledge: Knowledge) -> Iterator[Arrival]:
    """Take out, in order, the frames whose signer is trusted now, or never will be."""
    held = select(*quarantine.c["id", "scid", "key_id", "arrived_at"]).order_by(quarantine.c.id)
    for id_, scid, key_id, arrived_at in connection.execute(held).all():
        if not knowledge.may_yet_trust(scid, key_id, arrived_at):
            take = quarantine.delete().filter_by(id=id_).returning(quarantine.c.message)
            yield Arrival(scid, connection.execute(take).scalar_one(), arrived_at)
