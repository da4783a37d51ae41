"""Stores the results of sealed batches, once each, and reads their history."""

import threading
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from pydantic import ValidationError
from sqlalchemy import Connection, select, tuple_

from shaftwatch.errors import InputError, VerificationError, describe
from shaftwatch.identity.merkle import leaf_hash
from shaftwatch.identity.webvh import scid_of
from shaftwatch.messages.envelope import Envelope
from shaftwatch.messages.results import Batch, Place, Result, Seal, result_id
from shaftwatch_services.monitor.tables import batches, latest, results
from shaftwatch_services.monitor.tallies import count_shadows
from shaftwatch_services.runtime.database import Database, insert_for, upsert
from shaftwatch_services.runtime.directory.view import View

CURSOR_PATTERN = r"^-?[0-9]{1,18}\.[0-9a-f]{32}$"
_1970 = datetime.fromtimestamp(0, UTC)


def _microseconds(time: datetime) -> int:
    return (time - _1970) // timedelta(microseconds=1)


def _verify(batch: Batch, seal: Seal, edge_scid: str) -> list[tuple[str, Result]]:
    """Each result with its device's SCID."""
    if seal != Seal.over(batch.results, seal.epoch, seal.seq):
        raise VerificationError("the results are not the ones that the edge sealed")
    try:
        parsed = [Result.model_validate_json(text) for text in batch.results]
    except ValidationError as error:
        raise InputError(f"a result is malformed: {describe(error.errors())}") from None
    items = [(scid_of(result.did), result) for result in parsed]
    for scid, result in items:
        if scid_of(result.edge_did) != edge_scid:
            raise VerificationError("a result names another edge than the one that sealed it")
        if result.id != result_id(scid, result.epoch, result.seq):
            raise VerificationError("a result's id does not derive from its record")
    return items


class Results:
    def __init__(self, database: Database) -> None:
        self._database = database
        # A retry can overlap the request that it repeats, and both change `latest`.
        self._writing = threading.Lock()

    def store(self, batch: Batch, envelope: Envelope, view: View) -> int:
        """Verify and store a batch, and return how many of its results were new."""
        seal = view.open(Seal, envelope, "edge")
        items, root = _verify(batch, seal, envelope.scid), seal.root
        rows = [
            {
                "id": result.id,
                "scid": scid,
                "measured_us": _microseconds(result.measured_at),
                "batch": root,
                "position": position,
                "result": batch.results[position],
            }
            for position, (scid, result) in enumerate(items)
        ]
        with self._writing, self._database.write() as connection:
            insert = insert_for(connection, results).on_conflict_do_nothing()
            new = set(connection.scalars(insert.returning(results.c.id), rows))
            count = len(new)
            by_device: dict[str, list[Result]] = defaultdict(list)
            for scid, result in items:
                if result.id in new:
                    new.remove(result.id)
                    by_device[scid].append(result)
            if count:
                hashes = b"".join(leaf_hash(text.encode()) for text in batch.results)
                upsert(
                    connection, batches, [{"root": root, "seal": batch.seal, "leaf_hashes": hashes}]
                )
                _advance(connection, by_device)
                count_shadows(connection, by_device)
        return count

    def history(
        self,
        scid: str,
        start: datetime | None,
        end: datetime | None,
        *,
        newest_first: bool,
        limit: int,
        cursor: str | None,
    ) -> tuple[list[str], str | None]:
        """One page of results as they were sealed, and the cursor of the next."""
        time, id_ = results.c.measured_us, results.c.id
        query = select(time, id_, results.c.result).filter_by(scid=scid).limit(limit + 1)
        query = query.order_by(*((time.desc(), id_.desc()) if newest_first else (time, id_)))
        if start:
            query = query.where(time >= _microseconds(start))
        if end:
            query = query.where(time < _microseconds(end))
        if cursor:
            last_time, _, last_id = cursor.partition(".")
            place, last = tuple_(time, id_), (int(last_time), last_id)
            query = query.where(place < last if newest_first else place > last)
        with self._database.read() as connection:
            rows = connection.execute(query).all()
        page = rows[:limit]
        following = f"{page[-1].measured_us}.{page[-1].id}" if len(rows) > limit else None
        return [row.result for row in page], following


def _advance(connection: Connection, by_device: dict[str, list[Result]]) -> None:
    stored = select(*latest.c["scid", "records", "result"]).where(latest.c.scid.in_(by_device))
    before = {row.scid: row for row in connection.execute(stored)}
    rows = []
    for scid, new in by_device.items():
        row = before.get(scid)
        current = Result.model_validate_json(row.result) if row else new[0]
        for result in new:
            if Place.of(result).supersedes(Place.of(current)):
                current = result
        rows.append(
            {
                "scid": scid,
                "records": len(new) + (row.records if row else 0),
                "status": current.status,
                "received_at": current.received_at.timestamp(),
                "result": current.model_dump_json(),
            }
        )
    upsert(connection, latest, rows)
