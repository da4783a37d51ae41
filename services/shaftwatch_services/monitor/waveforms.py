"""The waveforms that edges sent up, and the labels that findings give them."""

from pydantic import AwareDatetime, BaseModel, Field
from sqlalchemy import Connection, case, exists, select

from shaftwatch.condition.findings import LEVEL_STATUSES
from shaftwatch.condition.states import Fault, Status
from shaftwatch.durations import from_microseconds
from shaftwatch.errors import NotFoundError
from shaftwatch.messages.envelope import Envelope
from shaftwatch.messages.waveforms import Occasion, Waveform
from shaftwatch_services.monitor import orders
from shaftwatch_services.monitor.tables import alarms, waveforms, work_orders
from shaftwatch_services.runtime.database import insert_for

NOTHING_FOUND = "nothing_found"
HEALTHY = "healthy"

# A stop, a broken record or a healthy spell within an episode does not show its fault.
in_episode = (
    (alarms.c.scid == waveforms.c.scid)
    & (waveforms.c.measured_us >= alarms.c.from_us)
    & (alarms.c.to_us.is_(None) | (waveforms.c.measured_us <= alarms.c.to_us))
    & waveforms.c.status.in_(LEVEL_STATUSES[1:])
)
of_an_episode = exists().select_from(alarms).where(in_episode).correlate(waveforms)
# Worked out when it is read, so it also covers a waveform that comes after the order is closed.
label = (
    select(case({NOTHING_FOUND: HEALTHY}, value=work_orders.c.finding, else_=work_orders.c.finding))
    .join_from(work_orders, alarms, alarms.c.id == work_orders.c.id)
    .where(in_episode)
    .order_by(alarms.c.id.desc())
    .limit(1)
    .correlate(waveforms)
    .scalar_subquery()
    .label("label")
)


class StoredWaveform(BaseModel):
    id: str = Field(description="That of its result.")
    measured_at: AwareDatetime
    status: Status
    fault: Fault | None
    reason: Occasion
    label: str | None = Field(None, description="What its episode's work order found.")
    channels: list[str]
    unit: str | None
    sample_rate_hz: float
    duration_s: float
    rpm: float | None = Field(description="The speed that the device sent.")


def store(connection: Connection, waveform: Waveform, message: bytes) -> None:
    summary = StoredWaveform(
        **dict(waveform),
        measured_at=from_microseconds(waveform.measured_us),
        duration_s=waveform.recording.duration_s,
    )
    row = waveform.model_dump(include={"id", "scid", "measured_us", "status"})
    row |= {"summary": summary.model_dump_json(), "message": message}
    connection.execute(insert_for(connection, waveforms).on_conflict_do_nothing(), row)
    if waveform.reason == "request":
        orders.waveform_came(connection, waveform.scid)


def load(connection: Connection, id_: str) -> Waveform:
    message = connection.scalar(select(waveforms.c.message).filter_by(id=id_))
    if message is None:
        raise NotFoundError(f"no waveform has the id {id_!r}")
    return Waveform.from_payload(Envelope.parse(message).payload)
