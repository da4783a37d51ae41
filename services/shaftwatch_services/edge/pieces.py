"""Keeps a mapped sensor's samples on disk until their record is whole."""

from sqlalchemy import Connection, bindparam, select

from shaftwatch.mapping.assembly import Shelf
from shaftwatch_services.edge.tables import pieces

_of_record = (pieces.c.scid == bindparam("scid")) & (pieces.c.record == bindparam("record"))
_find = select(pieces.c.samples).where(_of_record, pieces.c.place == bindparam("place"))
_read = select(pieces.c.place, pieces.c.samples).where(_of_record)
_drop = pieces.delete().where(_of_record)


class StoredShelf(Shelf):
    """A record that begins and ends within one transaction never touches the disk.

    `stored` are the records that have pieces there.
    """

    def __init__(self, connection: Connection, scid: str, stored: set[int]) -> None:
        super().__init__()
        self._connection, self._scid, self._stored = connection, scid, stored

    def get(self, record: int, place: int) -> bytes | None:
        found: bytes | None = super().get(record, place)
        if found is None and record in self._stored:
            key = {"scid": self._scid, "record": record, "place": place}
            found = self._connection.scalar(_find, key)
        return found

    def take(self, record: int) -> dict[int, bytes]:
        found, key = super().take(record), {"scid": self._scid, "record": record}
        if record in self._stored:
            found |= {row.place: row.samples for row in self._connection.execute(_read, key)}
            self._connection.execute(_drop, key)
        return found

    def save(self) -> None:
        rows = [
            {"scid": self._scid, "record": record, "place": place, "samples": samples}
            for record, places in self.pieces.items()
            for place, samples in places.items()
        ]
        if rows:
            self._connection.execute(pieces.insert(), rows)
