"""Routes that propose, approve and withdraw advisories."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlalchemy import select

from shaftwatch.errors import InputError
from shaftwatch.messages.fields import Text
from shaftwatch.messages.orders import Action
from shaftwatch_services.monitor.access import Who
from shaftwatch_services.monitor.acting import NoteText, acting
from shaftwatch_services.monitor.alarms.episodes import Episodes
from shaftwatch_services.monitor.alarms.schemas import placed
from shaftwatch_services.monitor.device_routes import NameOrDid
from shaftwatch_services.monitor.fleet import Floor
from shaftwatch_services.monitor.paging import Before, Limit, Number, newest_first
from shaftwatch_services.monitor.tables import advisories as table
from shaftwatch_services.monitor.work import advisories
from shaftwatch_services.monitor.work.advisories import SLOW_DOWN_TO_PERCENT, Advisory, State
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.schemas import Page

_DAY_S = 24 * 3600
Amount = Annotated[float, Field(ge=-1e9, le=1e9)]


class Proposal(BaseModel, extra="forbid"):
    action: Action = Field(examples=["slow_down"])
    value: Amount | None = Field(
        None,
        description="The percentage of speed to slow to (70), or the error to compensate "
        "(what the device's model measures).",
    )
    unit: Text | None = Field(None, description="Of a compensation.", examples=[None])
    reason: NoteText | None = None


class Approval(BaseModel, frozen=True, extra="forbid"):
    duration_s: float = Field(7 * _DAY_S, gt=0, le=366 * _DAY_S)
    value: Amount | None = Field(None, description="In place of the proposed one.", examples=[None])


_AS_PROPOSED = Approval()


def _checked(action: Action, value: float | None) -> float | None:
    if action == "inspect" and value is not None:
        raise InputError("an inspection takes no value")
    if action == "slow_down" and not (value is not None and 0 <= value < 100):
        raise InputError("the value to slow down to is a percentage of speed, below 100")
    return value


def advisory_routes(database: Database, follower: Follower, floor: Floor) -> APIRouter:
    router = APIRouter(tags=["advisories"])

    def show(episodes: Episodes, id_: int) -> Advisory:
        return Advisory(**placed(episodes.view, advisories.get(episodes, id_)))

    @router.get("/advisories", summary="Advisories, newest first")
    def list_advisories(
        device: str | None = None,
        state: State | None = None,
        limit: Limit = 100,
        cursor: Before = None,
    ) -> Page[Advisory]:
        view = follower.view
        wanted = {"scid": device and view.find_device(device), "state": state}
        query = select(table).filter_by(**{name: value for name, value in wanted.items() if value})
        with database.read() as connection:
            return newest_first(
                connection, query, table.c.id, limit, cursor, lambda r: Advisory(**placed(view, r))
            )

    @router.post("/devices/{device}/advisories", status_code=201, summary="Propose one")
    def propose(device: NameOrDid, who: Who, body: Proposal) -> Advisory:
        scid, value, unit = follower.view.find_device(device), body.value, None
        if body.action == "slow_down":
            value, unit = SLOW_DOWN_TO_PERCENT if value is None else value, "%"
        elif body.action == "compensate":
            [health] = floor.health(follower.view, [scid])
            measured = None if health.status == "stale" else health.state
            unit = body.unit or (measured.unit if measured else None)
            if value is None and measured:
                value, unit = measured.value, measured.unit
            if value is None or unit is None:
                raise InputError("no model measures this device's error now: give value and unit")
        with acting(database, follower) as episodes:
            alarm = episodes.find(scid, "machine")
            fields = {"action": body.action, "value": _checked(body.action, value), "unit": unit}
            fields |= {"scid": scid, "alarm": alarm and alarm.id, "reason": body.reason or ""}
            return show(episodes, advisories.propose(episodes, who.name, **fields).id)

    @router.post("/advisories/{id}/approve", summary="Approve it, and so publish it")
    def approve(id: Number, who: Who, body: Approval = _AS_PROPOSED) -> Advisory:
        with acting(database, follower) as episodes:
            row = advisories.get(episodes, id)
            value = _checked(row.action, row.value if body.value is None else body.value)
            advisories.approve(episodes, row, who.name, body.duration_s, value)
            return show(episodes, id)

    @router.post("/advisories/{id}/reject", summary="Turn a proposal down")
    def reject(id: Number, who: Who) -> Advisory:
        with acting(database, follower) as episodes:
            advisories.reject(episodes, advisories.get(episodes, id), who.name)
            return show(episodes, id)

    @router.post("/advisories/{id}/withdraw", summary="Take it back")
    def withdraw(id: Number, who: Who) -> Advisory:
        with acting(database, follower) as episodes:
            advisories.withdraw(episodes, advisories.get(episodes, id), who.name)
            return show(episodes, id)

    return router
