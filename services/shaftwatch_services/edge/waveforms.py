"""Chooses the few records whose samples go up to the monitor, and sends them."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, replace

from sqlalchemy import BindParameter, Connection, bindparam, func, select

from shaftwatch.condition.states import Status
from shaftwatch.messages.envelope import Signer
from shaftwatch.messages.results import Result
from shaftwatch.messages.waveforms import Occasion, Waveform
from shaftwatch.recordings.recording import Recording
from shaftwatch_services.edge.tables import samplings, waveform_requests, waveforms
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.database import Database, insert_for, upsert

# After a change of status, each waveform comes this many times as long after it as the one before.
# So a short episode leaves enough to train on, and a long one does not fill a disk.
_SPACING: dict[Status, float] = {"healthy": 8, "watch": 2, "warning": 2, "critical": 2}
# A device may send so many at once, and earns one an hour, so a status that flaps costs little.
_BURST, _EARN_S = 48, 3600
# The last of them are kept for changes of status.
_RESERVE = 12
# While the monitor is away, the oldest give way beyond this. Results never do.
MAX_WAITING_BYTES = 512 << 20
_LOOK_S = 0.5

_scids: BindParameter[list[str]] = bindparam("scids", expanding=True)
_find = select(samplings).where(samplings.c.scid.in_(_scids))
_requested = select(waveform_requests.c.scid).where(waveform_requests.c.scid.in_(_scids))
_newer_bytes = select(
    waveforms.c.id, func.sum(waveforms.c.size).over(order_by=waveforms.c.id.desc()).label("size")
).subquery()
_make_room = waveforms.delete().where(
    waveforms.c.id.in_(select(_newer_bytes.c.id).where(_newer_bytes.c.size > bindparam("limit")))
)


@dataclass(frozen=True)
class Sampling:
    """The status of a device's last waveform, and since when it has stood, in record time."""

    status: Status | None = None
    changed_s: float = 0.0
    sent_s: float = 0.0
    credit: float = _BURST

    def due(self, status: Status, time_s: float, every_s: float) -> Occasion | None:
        credit, waited_s = self._credit_at(time_s), abs(time_s - self.sent_s)
        if status == "stopped" or credit < 1:
            return None
        if status != self.status:
            return "change"
        stood_s = abs(self.sent_s - self.changed_s)
        early = status in _SPACING and waited_s >= (_SPACING[status] - 1) * stood_s
        return "schedule" if credit > _RESERVE and (early or waited_s >= every_s) else None

    def sent(self, status: Status, time_s: float) -> Sampling:
        spent = replace(self, sent_s=time_s, credit=max(self._credit_at(time_s) - 1, 0))
        return spent if status == self.status else replace(spent, status=status, changed_s=time_s)

    def _credit_at(self, time_s: float) -> float:
        return min(self.credit + abs(time_s - self.sent_s) / _EARN_S, _BURST)


def request(connection: Connection, scids: Collection[str]) -> None:
    insert = insert_for(connection, waveform_requests).on_conflict_do_nothing()
    connection.execute(insert, [{"scid": scid} for scid in scids])


def keep_due(
    connection: Connection, records: Sequence[tuple[str, Result, Recording]], every_s: float
) -> None:
    """Of these (SCID, result, samples), put those that are due in the waveforms' outbox."""
    scids = {"scids": list({scid for scid, _, _ in records})}
    known = {scid: Sampling(*fields) for scid, *fields in connection.execute(_find, scids)}
    requested, changed = set(connection.scalars(_requested, scids)), {}
    for scid, result, recording in records:
        sampling, time_s = known.get(scid, Sampling()), result.measured_at.timestamp()
        reason = sampling.due(result.status, time_s, every_s)
        if reason:
            known[scid] = changed[scid] = sampling.sent(result.status, time_s)
        if scid in requested:
            requested.remove(scid)
            connection.execute(waveform_requests.delete().filter_by(scid=scid))
            reason = "request"
        if reason:
            payload = _waveform(scid, result, recording, reason).to_payload()
            connection.execute(waveforms.insert(), {"size": len(payload), "payload": payload})
    if changed:
        upsert(connection, samplings, [{"scid": s, **asdict(each)} for s, each in changed.items()])
        connection.execute(_make_room, {"limit": MAX_WAITING_BYTES})


def _waveform(scid: str, result: Result, recording: Recording, reason: Occasion) -> Waveform:
    return Waveform(
        id=result.id,
        scid=scid,
        measured_us=result.measured_us,
        status=result.status,
        fault=result.fault,
        reason=reason,
        rpm=result.rpm,
        sample_rate_hz=recording.sample_rate_hz,
        unit=recording.unit,
        channels=list(recording.channels),
        samples=recording.samples.astype("<f4", copy=False).tobytes(),
    )


class WaveformUplink:
    """Apart from the results' uplink, so that no waveform holds up an alarm."""

    def __init__(self, database: Database, monitor: Client, signer: Callable[[], Signer]) -> None:
        self._database, self._monitor, self._signer = database, monitor, signer

    def step(self) -> None:
        with self._database.read() as connection:
            row = connection.execute(select(waveforms).order_by(waveforms.c.id).limit(1)).first()
        if row is None:
            time.sleep(_LOOK_S)
            return
        signed = Waveform.from_payload(row.payload).sign(self._signer())
        self._monitor.request("POST", "/api/v1/edges/waveforms", content=signed)
        with self._database.write() as connection:
            connection.execute(waveforms.delete().filter_by(id=row.id))
