"""Advice to a machine's own systems. None leaves the monitor until a person has approved it."""

from typing import Any, Literal

from pydantic import AwareDatetime, Field
from sqlalchemy import ColumnElement, Row, select

from shaftwatch.condition.states import NamedState
from shaftwatch.errors import ConflictError, NotFoundError
from shaftwatch.messages.orders import Action, Advice
from shaftwatch_services.monitor import audit, orders
from shaftwatch_services.monitor.alarms.episodes import AlarmRow, Episodes
from shaftwatch_services.monitor.alarms.schemas import Placed, name_of
from shaftwatch_services.monitor.audit import MONITOR
from shaftwatch_services.monitor.tables import advisories

State = Literal["proposed", "approved", "sent", "rejected", "withdrawn", "expired"]
IN_FORCE: tuple[State, ...] = ("approved", "sent")
# It halves the force of an unbalance. The person who approves may give another.
SLOW_DOWN_TO_PERCENT = 70.0


class Advisory(Placed):
    id: int
    alarm: int | None
    action: Action
    value: float | None = Field(description="The speed to slow to, or the error to compensate.")
    unit: str | None = Field(examples=["%"])
    reason: str
    state: State = Field(description="`sent` means that the broker has it.")
    proposed_at: AwareDatetime
    proposed_by: str
    decided_at: AwareDatetime | None
    decided_by: str | None
    expires_at: AwareDatetime | None


def get(episodes: Episodes, id_: int) -> Row[Any]:
    row = episodes.connection.execute(select(advisories).filter_by(id=id_)).first()
    if row is None:
        raise NotFoundError(f"there is no advisory {id_}")
    return row


def propose(episodes: Episodes, by: str, **fields: object) -> Row[Any]:
    new = {"state": "proposed", "proposed_at": episodes.now, "proposed_by": by, **fields}
    row = episodes.connection.execute(advisories.insert().values(new).returning(advisories)).one()
    _record(episodes, row, by)
    return row


def propose_for(episodes: Episodes, alarm: AlarmRow, state: NamedState | None) -> None:
    """What this alarm calls for, each action once in its episode."""
    wanted: dict[Action, tuple[float | None, str | None]] = {"inspect": (None, None)}
    if state and state.value is not None:
        wanted["compensate"] = state.value, state.unit
    if alarm.severity == "critical":
        wanted["slow_down"] = SLOW_DOWN_TO_PERCENT, "%"
    made = set(episodes.connection.scalars(select(advisories.c.action).filter_by(alarm=alarm.id)))
    about = {"scid": alarm.scid, "alarm": alarm.id, "reason": "; ".join(alarm.evidence[:1])}
    for action, (value, unit) in wanted.items():
        if action not in made:
            propose(episodes, MONITOR, action=action, value=value, unit=unit, **about)


def approve(
    episodes: Episodes, row: Row[Any], by: str, lasts_s: float, value: float | None
) -> None:
    """It takes the place of the device's last advisory with the same action."""
    _require(row, "proposed")
    same = (advisories.c.scid == row.scid) & (advisories.c.action == row.action)
    _end_all(episodes, same & advisories.c.state.in_(IN_FORCE), "withdrawn", by)
    changes = {"decided_at": episodes.now, "decided_by": by, "expires_at": episodes.now + lasts_s}
    _publish(episodes, _change(episodes, row, "approved", by, value=value, **changes))


def reject(episodes: Episodes, row: Row[Any], by: str) -> None:
    _require(row, "proposed")
    _change(episodes, row, "rejected", by, decided_at=episodes.now, decided_by=by)


def withdraw(episodes: Episodes, row: Row[Any], by: str) -> None:
    _require(row, "proposed", *IN_FORCE)
    _end_all(episodes, advisories.c.id == row.id, "withdrawn", by)


def end_with(episodes: Episodes, alarm: AlarmRow, by: str, repaired: bool) -> None:
    """A machine that was not repaired stays slowed down until a person says otherwise."""
    standing = (advisories.c.alarm == alarm.id) & (advisories.c.state == "proposed")
    if repaired:
        standing |= (advisories.c.scid == alarm.scid) & advisories.c.state.in_(IN_FORCE)
    _end_all(episodes, standing, "withdrawn", by)


def expire(episodes: Episodes) -> None:
    over = advisories.c.state.in_(IN_FORCE) & (advisories.c.expires_at <= episodes.now)
    _end_all(episodes, over, "expired", MONITOR)


def _require(row: Row[Any], *states: State) -> None:
    if row.state not in states:
        raise ConflictError(f"advisory {row.id} is already {row.state}")


def _end_all(episodes: Episodes, which: ColumnElement[bool], state: State, by: str) -> None:
    for row in episodes.connection.execute(select(advisories).where(which)).all():
        ended = _change(episodes, row, state, by)
        if row.state in IN_FORCE:
            _publish(episodes, ended)


def _change(episodes: Episodes, row: Row[Any], state: State, by: str, **more: object) -> Row[Any]:
    update = advisories.update().filter_by(id=row.id).values(state=state, **more)
    changed = episodes.connection.execute(update.returning(advisories)).one()
    _record(episodes, changed, by)
    return changed


def _record(episodes: Episodes, row: Row[Any], by: str) -> None:
    amount = "" if row.value is None else f", {row.value:g} {row.unit or ''}".rstrip()
    name, detail = name_of(episodes.view, row.scid), row.action.replace("_", " ") + amount
    audit.record(episodes.connection, by, f"advisory_{row.state}", name, detail, row.alarm)


def _publish(episodes: Episodes, row: Row[Any]) -> None:
    advice = Advice(
        **row._asdict(),
        did=episodes.view.did(row.scid),
        active=row.state in IN_FORCE,
        approved_by=row.decided_by,
        approved_at=row.decided_at,
    )
    orders.place(episodes.connection, row.scid, advice)
