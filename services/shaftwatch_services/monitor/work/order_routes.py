"""Work orders: one for each episode, closed with what was found."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, get_args

from fastapi import APIRouter
from pydantic import AfterValidator, AwareDatetime, BaseModel, Field
from pydantic_core import from_json
from sqlalchemy import Connection, Row, case, func, select

from shaftwatch.condition.states import Fault, NamedFault
from shaftwatch.errors import ConflictError, InputError, NotFoundError
from shaftwatch.messages.fields import Text
from shaftwatch_services.monitor.access import Who
from shaftwatch_services.monitor.acting import NoteText, acting
from shaftwatch_services.monitor.alarms.episodes import AlarmRow, Episodes
from shaftwatch_services.monitor.alarms.policy import Severity, Standing, rank
from shaftwatch_services.monitor.alarms.schemas import Kind, Placed, placed
from shaftwatch_services.monitor.alarms.watching import load_watch, read_policy, save_watches
from shaftwatch_services.monitor.paging import Before, Limit, Number, newest_first
from shaftwatch_services.monitor.tables import alarms, latest, waveforms, work_orders
from shaftwatch_services.monitor.waveforms import HEALTHY, NOTHING_FOUND, in_episode
from shaftwatch_services.monitor.work import advisories
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.schemas import Page

State = Literal["open", "closed"]
_KNOWN = {name: name for name in (NOTHING_FOUND, *get_args(NamedFault))} | dict.fromkeys(
    ("nothing", "none", "no_fault", "no_fault_found", HEALTHY), NOTHING_FOUND
)


def _as_label(text: str) -> str:
    """However a finding is typed, the same words give the same label."""
    words = " ".join(text.lower().split())
    if words in ("", "unknown"):
        raise ValueError(f"say what was found, or {NOTHING_FOUND}")
    if not words[0].isalnum():
        raise ValueError("a finding starts with a letter or a digit, as it goes into spreadsheets")
    return _KNOWN.get(re.sub("[ -]", "_", words), words)


Finding = Annotated[Text, AfterValidator(_as_label)]


class Closing(BaseModel, extra="forbid"):
    finding: Finding = Field(
        description=f"`{NOTHING_FOUND}`, a fault's name, or a label of your own.",
        examples=["outer_race"],
    )
    repaired: bool = Field(description="A machine's repair starts a new baseline and a new life.")
    note: NoteText | None = None


class Changes(BaseModel, extra="forbid"):
    assignee: Text | None = None
    finding: Finding | None = Field(None, description="Corrects that of a closed order.")


class WorkOrder(Placed):
    id: int = Field(description="That of its alarm.")
    kind: Kind
    severity: Severity
    fault: Fault | None = Field(description="What the alarm suspects.")
    advice: str | None
    state: State
    opened_at: AwareDatetime
    assignee: str | None
    finding: str | None
    repaired: bool | None
    note: str | None
    closed_at: AwareDatetime | None
    closed_by: str | None
    waveforms: int = Field(description="How many of the episode are stored, for its finding.")


_state = case((work_orders.c.closed_at.is_(None), "open"), else_="closed").label("state")
_all = select(
    work_orders,
    *alarms.c["scid", "kind", "severity", "fault", "advice"],
    _state,
    select(func.count())
    .select_from(waveforms)
    .where(in_episode)
    .scalar_subquery()
    .label("waveforms"),
).join_from(work_orders, alarms, alarms.c.id == work_orders.c.id)


def _get(connection: Connection, id_: int) -> Row[Any]:
    row = connection.execute(_all.where(work_orders.c.id == id_)).first()
    if row is None:
        raise NotFoundError(f"there is no work order {id_}")
    return row


def _get_open(connection: Connection, id_: int) -> Row[Any]:
    if (row := _get(connection, id_)).state == "closed":
        raise ConflictError(f"work order {id_} is closed already, by {row.closed_by}")
    return row


def _end_episode(episodes: Episodes, alarm: AlarmRow, by: str, body: Closing, life: object) -> None:
    """`life` is the `relearn_at` that a repair has set, in seconds."""
    connection, watch = episodes.connection, load_watch(episodes.connection, alarm.scid)
    current = connection.scalar(select(latest.c.result).filter_by(scid=alarm.scid))
    named = current and from_json(current)["fault"]
    if alarm.kind == "machine" and body.repaired and watch.life_s != life:
        watch.repaired_at = episodes.now
    elif alarm.kind == "machine" and alarm.active and not body.repaired:
        watch.dismissed = max(watch.machine.level, rank(read_policy(connection).level))
        watch.dismissed_faults = [each for each in (alarm.fault, body.finding, named) if each]
    # Trouble with the sensor that outlasts this episode raises an alarm of its own.
    watch.sensor, watch.onset_us = Standing(), None if alarm.kind == "machine" else watch.onset_us
    if current:
        save_watches(connection, {alarm.scid: watch})
    advisories.end_with(episodes, alarm, by, body.repaired and alarm.kind == "machine")
    words = [body.finding.replace("_", " "), "repaired" * body.repaired, body.note]
    episodes.close(alarm, by, "; ".join(filter(None, words)), to_us=watch.last_us)


def work_order_routes(database: Database, follower: Follower, registry: Client) -> APIRouter:
    router = APIRouter(tags=["work orders"])

    def show(row: Row[Any]) -> WorkOrder:
        return WorkOrder(**placed(follower.view, row))

    @router.get("/work-orders", summary="Work orders, newest first")
    def list_orders(
        state: State | None = None,
        device: str | None = None,
        limit: Limit = 100,
        cursor: Before = None,
    ) -> Page[WorkOrder]:
        query = _all.where(_state == state) if state else _all
        query = query.where(alarms.c.scid == follower.view.find_device(device)) if device else query
        with database.read() as connection:
            return newest_first(connection, query, work_orders.c.id, limit, cursor, show)

    @router.get("/work-orders/{id}", summary="A work order")
    def get_order(id: Number) -> WorkOrder:
        with database.read() as connection:
            return show(_get(connection, id))

    @router.post("/alarms/{id}/work-order", summary="Open an alarm's work order")
    def open_order(id: Number, who: Who) -> WorkOrder:
        """A machine's alarm has one from the start. An episode never has two."""
        with acting(database, follower) as episodes:
            if not (alarm := episodes.get_open(id)).work_order:
                episodes.open_work_order(id)
                episodes.step(alarm, who.name, "work_order_opened", "")
        return get_order(id)

    @router.patch("/work-orders/{id}", summary="Assign it, or correct its finding")
    def change(id: Number, who: Who, body: Changes) -> WorkOrder:
        changes = body.model_dump(exclude_unset=True)
        with acting(database, follower) as episodes:
            row = _get(episodes.connection, id)
            if "finding" in changes and not (body.finding and row.finding):
                raise InputError("a finding is given by closing the order, and cannot be removed")
            for name, value in changes.items():
                update = work_orders.update().filter_by(id=id).values({name: value})
                episodes.connection.execute(update)
                episodes.step(episodes.get(id), who.name, f"{name}_set", value or "")
        return get_order(id)

    @router.post("/work-orders/{id}/close", summary="Close it with what was found")
    def close(id: Number, who: Who, body: Closing) -> WorkOrder:
        """This ends the episode, and labels its waveforms."""
        with database.read() as connection:
            row = _get_open(connection, id)
        life = datetime.now(UTC)
        # First, since it can fail. Then the order stays open, and can be closed again.
        if body.repaired and row.kind == "machine" and row.scid not in follower.view.revoked:
            changes = {"relearn_at": life.isoformat()}
            registry.request("PATCH", f"/api/v1/devices/{row.scid}", json=changes)
            follower.refresh()
        with acting(database, follower) as episodes:
            _get_open(episodes.connection, id)
            closed = body.model_dump() | {"closed_at": episodes.now, "closed_by": who.name}
            episodes.connection.execute(work_orders.update().filter_by(id=id).values(closed))
            _end_episode(episodes, episodes.get(id), who.name, body, life.timestamp())
        return get_order(id)

    return router
