"""All that an edge keeps of one device, packed so that another edge can go on from it."""

import json
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress

import cbor2
from sqlalchemy import Connection, Select, Table, bindparam, select

from shaftwatch.errors import InputError
from shaftwatch.messages.envelope import Envelope
from shaftwatch.messages.frames import MAX_FRAME_BYTES, Frame
from shaftwatch_services.edge import tables
from shaftwatch_services.edge.streams import UsedNumbers
from shaftwatch_services.edge.tables import digests, sensors, streams
from shaftwatch_services.runtime.directory.view import View

_LEARNED = (streams, tables.latest, tables.memories, tables.links, tables.samplings, sensors)
# Of no use in a state that is minutes old.
_UNFINISHED = (
    tables.frames,
    tables.pieces,
    tables.quarantine,
    tables.siding,
    tables.waveform_requests,
)
_TABLES = {table.name: table for table in (*_LEARNED, *_UNFINISHED)}


def _rows_of(table: Table) -> Select[tuple[object, ...]]:
    columns = (column for column in table.c if column.name != "id")
    return select(*columns).where(table.c.scid == bindparam("scid")).order_by(*table.primary_key)


_READ = {name: _rows_of(table) for name, table in _TABLES.items()}


def pack(connection: Connection, scid: str, final: bool) -> bytes:
    rows = {
        name: [row._asdict() for row in connection.execute(_READ[name], {"scid": scid})]
        for name in (_TABLES if final else (table.name for table in _LEARNED))
    }
    return zlib.compress(cbor2.dumps(rows), 1)


def known(connection: Connection) -> set[str]:
    """The devices that there is any state of."""
    return set(connection.scalars(select(streams.c.scid).union(select(sensors.c.scid))))


def forget(connection: Connection, scid: str) -> None:
    own = select(streams.c.id).filter_by(scid=scid)
    connection.execute(digests.delete().where(digests.c.stream.in_(own)))
    for table in _TABLES.values():
        connection.execute(table.delete().filter_by(scid=scid))


def unpack(connection: Connection, scid: str, data: bytes, seized: bool) -> None:
    """Put this state in the place of any other."""
    forget(connection, scid)
    for name, rows in cbor2.loads(zlib.decompress(data)).items():
        if rows and not (seized and _TABLES[name] in _UNFINISHED):
            connection.execute(_TABLES[name].insert(), [row | {"scid": scid} for row in rows])
    if seized:
        # Its last edge may have used further numbers, and has the samples of any open record.
        fresh = {"epoch": time.time_ns() // 1000, "next_seq": 0, "mapping": b""}
        connection.execute(sensors.update().filter_by(scid=scid).values(fresh))


def place_of(view: View, scid: str, message: bytes) -> tuple[int, int] | None:
    """The epoch and number of a frame that this device has signed."""
    with suppress(InputError):
        if len(message) <= MAX_FRAME_BYTES and (envelope := Envelope.parse(message)).scid == scid:
            frame = view.open(Frame, envelope, "device")
            return frame.epoch, frame.seq
    return None


def skip_to(connection: Connection, scid: str, places: Iterable[tuple[int, int]]) -> bool:
    """Count as used every number below each epoch's lowest new one. False if none was new.

    A dead edge has confirmed frames that its last state does not show. No publisher sends those
    again, so confirmations could never pass them.
    """
    done = set[int]()
    for epoch, seq in sorted(places):
        key = {"scid": scid, "epoch": epoch}
        stored = connection.scalar(select(streams.c.used).filter_by(**key))
        used = UsedNumbers(json.loads(stored or "[[0, 0]]"))
        if epoch not in done and seq not in used:
            done.add(epoch)
            runs = json.dumps([[0, seq], *(run for run in used.runs if run[0] > seq)])
            write = streams.update().filter_by(**key) if stored else streams.insert().values(key)
            connection.execute(write.values(used=runs))
    return bool(done)
