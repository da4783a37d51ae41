"""Runs sensors' messages through their mappings, and keeps their state, in one transaction."""

import logging
import math
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256

from sqlalchemy import Connection, bindparam, func, select
from sqlalchemy.exc import SQLAlchemyError

from shaftwatch.mapping.clock import TOLERANCE_S
from shaftwatch.mapping.outcome import Measurement, Message, Outcome
from shaftwatch.mapping.refusals import Refusal
from shaftwatch.mapping.translator import Progress, Translator
from shaftwatch_services.edge.counters import Tally
from shaftwatch_services.edge.gateway import Gateway
from shaftwatch_services.edge.pieces import StoredShelf
from shaftwatch_services.edge.records import Record
from shaftwatch_services.edge.tables import sensors
from shaftwatch_services.runtime.database import upsert

_MAX_REFUSAL_TEXT = 240

_find = select(sensors).where(sensors.c.scid == bindparam("scid"))
_overdue = select(sensors.c.scid).where(sensors.c.expires_s <= bindparam("now_s"))
_next_expiry = select(func.min(sensors.c.expires_s))

log = logging.getLogger(__name__)


@dataclass
class _Sensor:
    """The fields up to `progress` are its row. With no mapping any more, it has no translator."""

    mapping: bytes
    epoch: int
    next_seq: int
    newest_s: float
    last_refusal: str | None
    progress: Progress
    shelf: StoredShelf
    translator: Translator | None = None


class Sensors:
    def __init__(self, connection: Connection, tally: Tally, gateway: Gateway) -> None:
        self._connection, self._tally, self._gateway = connection, tally, gateway
        self._open: dict[str, _Sensor] = {}

    def take(self, scid: str, message: Message) -> Outcome:
        sensor = self._sensor(scid)
        try:
            outcome = sensor.translator.take(message) if sensor.translator else Outcome()
        except SQLAlchemyError:
            raise
        except Exception:
            # One message must not hold up every other device for ever.
            log.exception("a message could not be mapped")
            outcome = Outcome(refusals=[Refusal("malformed", "see the edge's log")])
        self._count(scid, outcome, message.arrived_s)
        return outcome

    def record(self, scid: str, measurement: Measurement, arrived_s: float) -> Record:
        """Number it, as a device that signs does its own frames.

        One that a newer record has overtaken goes in the epoch before, so it is not the health.
        """
        sensor, measured_s = self._open[scid], measurement.measured_s
        # If the newest lies in the future, it is the edge's own clock that was wrong.
        late = measured_s + TOLERANCE_S < sensor.newest_s <= arrived_s + TOLERANCE_S
        if not late:
            sensor.newest_s = measured_s
        sensor.next_seq += 1
        return Record(
            scid,
            measurement.content,
            sensor.epoch - late,
            sensor.next_seq - 1,
            round(measured_s * 1e6),
            arrived_s,
            measurement.rpm,
            attested_by="gateway",
            clock_error_s=measurement.clock_error_s,
        )

    def save(self, now_s: float) -> None:
        """Give up every sensor's overdue records, and write all that has changed."""
        gateway = self._gateway
        if now_s >= gateway.expires_s:
            for scid in self._connection.scalars(_overdue, {"now_s": now_s}).all():
                if translator := self._sensor(scid).translator:
                    self._count(scid, translator.expire(now_s), now_s)
        rows = []
        for scid, sensor in self._open.items():
            sensor.shelf.save()
            row = {name: value for name, value in vars(sensor).items() if name in sensors.c}
            progress, expires_s = sensor.progress.to_json(), sensor.progress.expires_s
            rows.append(row | {"scid": scid, "progress": progress, "expires_s": expires_s})
        upsert(self._connection, sensors, rows)
        gateway.expires_s = self._connection.scalar(_next_expiry) or math.inf

    def _count(self, scid: str, outcome: Outcome, now_s: float) -> None:
        self._tally[scid, "duplicates"] += outcome.duplicate
        self._tally[scid, "missing"] += outcome.missing
        self._tally[scid, "ignored"] += len(outcome.ignored)
        for refusal in outcome.refusals:
            self._tally[scid, refusal.reason] += refusal.messages
            text = f"{datetime.fromtimestamp(now_s, UTC):%Y-%m-%dT%H:%M:%SZ} {refusal.reason}: "
            self._open[scid].last_refusal = (text + refusal.cause)[:_MAX_REFUSAL_TEXT]

    def _sensor(self, scid: str) -> _Sensor:
        if scid not in self._open:
            self._open[scid] = self._load(scid)
        return self._open[scid]

    def _load(self, scid: str) -> _Sensor:
        gateway, row = self._gateway, self._connection.execute(_find, {"scid": scid}).first()
        mapping = gateway.mappings.get(scid)
        digest = sha256(mapping.model_dump_json().encode()).digest()[:16] if mapping else b""
        progress = Progress.from_json(row.progress) if row else Progress()
        unfinished = list(progress.backlog.records.values())
        shelf = StoredShelf(self._connection, scid, {record.number for record in unfinished})
        sensor = _Sensor(digest, gateway.epoch, 0, 0.0, None, progress, shelf)
        if row:
            sensor.newest_s = row.newest_s
            if row.epoch >= gateway.epoch:
                sensor.epoch, sensor.next_seq = row.epoch, row.next_seq
            if row.mapping == digest:
                sensor.last_refusal = row.last_refusal
            else:
                # Samples that were read in two ways make no record.
                for record in unfinished:
                    self._tally[scid, "incomplete_record"] += record.messages
                    shelf.take(record.number)
                progress.start_again()
        if mapping:
            sensor.translator = Translator(mapping, progress, shelf, gateway.listening_since_s)
        return sensor
