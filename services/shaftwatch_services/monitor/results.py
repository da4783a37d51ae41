"""Stores the results of sealed batches, once each, with all that follows from them."""

import time
from collections import defaultdict

from pydantic import ValidationError
from pydantic_core import from_json, to_json
from sqlalchemy import Connection, select

from shaftwatch.errors import InputError, VerificationError, describe
from shaftwatch.identity.merkle import leaf_hash
from shaftwatch.identity.webvh import scid_of
from shaftwatch.messages.envelope import Envelope
from shaftwatch.messages.results import Batch, Place, Result, Seal, result_id
from shaftwatch_services.monitor.alarms.episodes import Episodes
from shaftwatch_services.monitor.alarms.watching import follow
from shaftwatch_services.monitor.rollups import roll_up
from shaftwatch_services.monitor.sparklines import Sparkline
from shaftwatch_services.monitor.tables import batches, latest, reports, results
from shaftwatch_services.monitor.tallies import count_shadows
from shaftwatch_services.runtime.database import Database, insert_for, upsert
from shaftwatch_services.runtime.directory.view import View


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

    def store(self, batch: Batch, envelope: Envelope, view: View) -> int:
        """Verify and store a batch, and return how many of its results were new."""
        seal = view.open(Seal, envelope, "edge")
        items, root = _verify(batch, seal, envelope.scid), seal.root
        rows = [
            {
                "id": result.id,
                "scid": scid,
                "measured_us": result.measured_us,
                "batch": root,
                "position": position,
                "result": batch.results[position],
            }
            for position, (scid, result) in enumerate(items)
        ]
        with self._database.write_in_turn() as connection:
            insert = insert_for(connection, results).on_conflict_do_nothing()
            new = set(connection.scalars(insert.returning(results.c.id), rows))
            by_device: dict[str, list[Result]] = defaultdict(list)
            stored = []
            for (scid, result), text in zip(items, batch.results, strict=True):
                if result.id in new:
                    new.remove(result.id)
                    by_device[scid].append(result)
                    stored.append((scid, result.measured_us, text))
            now = time.time()
            connection.execute(
                reports.update().filter_by(scid=envelope.scid).values(delivered_at=now)
            )
            if stored:
                hashes = b"".join(leaf_hash(text.encode()) for text in batch.results)
                sealed = {"root": root, "seal": batch.seal, "leaf_hashes": hashes}
                newest_us = max(result.measured_us for _, result in items)
                upsert(connection, batches, [sealed | {"newest_us": newest_us}])
                in_order = advance(connection, by_device)
                follow(Episodes(connection, view, now), in_order)
                roll_up(connection, stored)
                count_shadows(connection, by_device)
        return len(stored)


def advance(connection: Connection, by_device: dict[str, list[Result]]) -> dict[str, list[Result]]:
    """Move each device's health on, and return the results that were its health in turn."""
    stored = select(latest).where(latest.c.scid.in_(by_device))
    before = {row.scid: row for row in connection.execute(stored)}
    rows, in_order = [], defaultdict(list)
    for scid, new in by_device.items():
        row = before.get(scid)
        current = Result.model_validate_json(row.result) if row else new[0]
        sparkline = Sparkline(**from_json(row.sparkline)) if row and row.sparkline else Sparkline()
        for result in new:
            if result is current or Place.of(result).supersedes(Place.of(current)):
                current = result
                in_order[scid].append(result)
                sparkline.add(result)
        rows.append(
            {
                "scid": scid,
                "records": len(new) + (row.records if row else 0),
                "status": current.status,
                "received_at": current.received_at.timestamp(),
                "result": current.model_dump_json(),
                "edge": scid_of(current.edge_did),
                "life_s": current.remaining_life_s and current.remaining_life_s.median,
                "sparkline": to_json(sparkline).decode(),
            }
        )
    upsert(connection, latest, rows)
    return in_order
