"""Keeps frames on disk until their record is whole."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, and_, bindparam, func, select

from shaftwatch.errors import InputError
from shaftwatch.messages.frames import Frame, join_frames
from shaftwatch.recordings.recording import Recording
from shaftwatch.summaries.summary import Summary
from shaftwatch_services.edge.counters import RefusedError, Tally
from shaftwatch_services.edge.tables import frames

# A device's unfinished records are given up, oldest first, past any of these. The largest record
# and a resending publisher's window fit with room to spare.
MAX_WAITING_RECORDS = 64
MAX_WAITING_BYTES = 48 << 20
MAX_WAITING_S = 24 * 3600

_of_record = and_(*(frames.c[name] == bindparam(name) for name in ("scid", "epoch", "first_seq")))
# Not DELETE ... RETURNING, which would hold two more copies of the whole record in memory.
_read = select(frames.c.part, frames.c.payload).where(_of_record)
_drop = frames.delete().where(_of_record)
_waiting = (
    select(
        frames.c.epoch,
        frames.c.first_seq,
        func.count().label("parts"),
        func.sum(frames.c.size).label("size"),
        func.max(frames.c.arrived_at).label("last"),
    )
    .where(frames.c.scid == bindparam("scid"))
    .group_by(frames.c.epoch, frames.c.first_seq)
    .order_by("last")
)


@dataclass(frozen=True)
class Record:
    """What is ready to be assessed, with its place among its device's records."""

    scid: str
    content: Recording | Summary
    epoch: int
    seq: int
    time_us: int
    received_at: float
    rpm: float | None
    parts: int | None = None
    attested_by: Literal["device", "gateway"] = "device"
    clock_error_s: float | None = None


def collect(
    connection: Connection, tally: Tally, scid: str, frame: Frame, payload: bytes, now: float
) -> tuple[Frame, Recording] | None:
    """If this frame completes its record, return the record's first frame and its samples."""
    parts = {frame.part: frame}
    if frame.parts > 1:
        key = {"scid": scid, "epoch": frame.epoch, "first_seq": frame.first_seq}
        if _make_room(connection, tally, scid, frame, now) + 1 < frame.parts:
            row = {"part": frame.part, "arrived_at": now, "size": len(payload), "payload": payload}
            connection.execute(frames.insert(), key | row)
            return None
        parts |= {part: Frame.from_payload(data) for part, data in connection.execute(_read, key)}
        connection.execute(_drop, key)
    try:
        return parts[min(parts)], join_frames([parts[part] for part in sorted(parts)])
    except InputError:
        raise RefusedError("broken_record", len(parts)) from None


def _make_room(connection: Connection, tally: Tally, scid: str, frame: Frame, now: float) -> int:
    """Give up what has waited too long, and return how many frames of this record are kept."""
    waiting = connection.execute(_waiting, {"scid": scid}).all()
    count, size, kept = len(waiting), sum(record.size for record in waiting), 0
    for record in waiting:
        own = (record.epoch, record.first_seq) == (frame.epoch, frame.first_seq)
        expired = not own and (count > MAX_WAITING_RECORDS or now - record.last > MAX_WAITING_S)
        if expired or size > MAX_WAITING_BYTES:
            key = {"scid": scid, "epoch": record.epoch, "first_seq": record.first_seq}
            connection.execute(_drop, key)
            tally[scid, "incomplete_record"] += record.parts
            count, size = count - 1, size - record.size
        elif own:
            kept = record.parts
    return kept
