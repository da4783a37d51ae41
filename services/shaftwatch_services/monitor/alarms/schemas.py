"""An alarm as it is shown, and the one definition of its state."""

from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, Field
from sqlalchemy import Row, and_, case, select

from shaftwatch.condition.states import Fault
from shaftwatch_services.monitor.alarms.policy import Severity
from shaftwatch_services.monitor.audit import Event
from shaftwatch_services.monitor.tables import alarms, out_of_service, work_orders
from shaftwatch_services.runtime.directory.view import View
from shaftwatch_services.runtime.edge_names import edge_names
from shaftwatch_services.runtime.schemas import EXAMPLE_DID

Kind = Literal["machine", "sensor", "silence", "edge"]
State = Literal[
    "unacknowledged",
    "acknowledged",
    "returned_unacknowledged",
    "normal",
    "shelved",
    "suppressed",
    "out_of_service",
]
NEEDS_ACKNOWLEDGING: tuple[State, ...] = ("unacknowledged", "returned_unacknowledged")

is_open = alarms.c.closed_at.is_(None)
_active = and_(is_open, alarms.c.returned_at.is_(None))
_seen = alarms.c.acknowledged_at.is_not(None)
state = case(
    (~is_open, "normal"),
    (alarms.c.scid.in_(select(out_of_service.c.scid)), "out_of_service"),
    (alarms.c.shelved_until.is_not(None), "shelved"),
    (alarms.c.suppressed, "suppressed"),
    (_active & _seen, "acknowledged"),
    (_active, "unacknowledged"),
    (_seen, "normal"),
    else_="returned_unacknowledged",
).label("state")
all_alarms = select(
    alarms, state, _active.label("active"), work_orders.c.id.label("work_order")
).outerjoin_from(alarms, work_orders, work_orders.c.id == alarms.c.id)


class Placed(BaseModel):
    """The device or edge that something is about. An edge has no site and no line."""

    did: str = Field(examples=[EXAMPLE_DID])
    name: str = Field(examples=["pump-01"])
    site: str | None = Field(examples=["north"])
    line: str | None = Field(examples=["cooling"])


def name_of(view: View, scid: str) -> str:
    if scid in view.profiles:
        return view.profiles[scid].name
    return f"edge {edge_names(view).get(scid, scid[-6:])}"


def placed(view: View, row: Row[Any]) -> dict[str, Any]:
    """The row's columns, with the fields of `Placed` for its `scid`."""
    profile = view.profiles.get(row.scid)
    return row._asdict() | {
        "did": view.did(row.scid) if row.scid in view.identities else row.scid,
        "name": name_of(view, row.scid),
        "site": profile and profile.site,
        "line": profile and profile.line,
    }


class Alarm(Placed):
    id: int
    kind: Kind
    state: State
    severity: Severity = Field(description="The worst in this episode.")
    active: bool = Field(description="Whether its condition stands.")
    fault: Fault | None
    evidence: list[str]
    advice: str | None
    raised_at: AwareDatetime = Field(description="For a machine or a sensor, in record time.")
    returned_at: AwareDatetime | None
    acknowledged_at: AwareDatetime | None
    acknowledged_by: str | None
    shelved_until: AwareDatetime | None
    closed_at: AwareDatetime | None = Field(description="Null while the episode is open.")
    work_order: int | None


class AlarmWithTrail(Alarm):
    events: list[Event] = Field(description="Oldest first.")
