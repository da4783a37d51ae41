"""Routes that show alarms and act on them."""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, params
from pydantic import BaseModel, Field
from sqlalchemy import Select, select

from shaftwatch.durations import spoken
from shaftwatch.errors import ConflictError, InputError
from shaftwatch_services.monitor import audit
from shaftwatch_services.monitor.access import Who
from shaftwatch_services.monitor.acting import NO_NOTE, Note, NoteText, acting
from shaftwatch_services.monitor.alarms import schemas
from shaftwatch_services.monitor.alarms.episodes import Episodes
from shaftwatch_services.monitor.alarms.policy import Policy
from shaftwatch_services.monitor.alarms.schemas import Alarm, AlarmWithTrail, Kind, State, placed
from shaftwatch_services.monitor.alarms.watching import read_policy
from shaftwatch_services.monitor.audit import Event
from shaftwatch_services.monitor.device_routes import NameOrDid
from shaftwatch_services.monitor.paging import Before, Limit, Number, newest_first
from shaftwatch_services.monitor.spreadsheets import CsvResponse, download
from shaftwatch_services.monitor.tables import alarms, events, out_of_service, policy
from shaftwatch_services.runtime.database import Database, insert_for, upsert
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.schemas import Page

MAX_SHELF_S = 30 * 24 * 3600
# Of an episode's trail, the newest. `GET /audit` has them all.
MAX_TRAIL = 1000
_COLUMNS = list(dict.fromkeys(["id", "name", "site", "line", "kind", *Alarm.model_fields]))


class Shelving(BaseModel, extra="forbid"):
    duration_s: float = Field(gt=0, le=MAX_SHELF_S, examples=[28800])
    note: NoteText | None = Field(None, examples=["Runs off its curve until Friday."])


def alarm_routes(database: Database, follower: Follower, admin: params.Depends) -> APIRouter:
    router = APIRouter(tags=["alarms"])

    def chosen(
        is_open: Annotated[bool | None, Query(alias="open")] = None,
        state: State | None = None,
        kind: Kind | None = None,
        device: str | None = None,
    ) -> Select[Any]:
        query = schemas.all_alarms
        if is_open is not None:
            query = query.where(schemas.is_open if is_open else ~schemas.is_open)
        scid = device and follower.view.find_device(device)
        for column, value in ((schemas.state, state), (alarms.c.kind, kind), (alarms.c.scid, scid)):
            query = query.where(column == value) if value else query
        return query

    def page(query: Select[Any], limit: int, cursor: int | None) -> Page[Alarm]:
        view = follower.view
        with database.read() as connection:
            return newest_first(
                connection, query, alarms.c.id, limit, cursor, lambda r: Alarm(**placed(view, r))
            )

    @router.get("/alarms", summary="Alarms, one for each episode")
    def list_alarms(
        query: Annotated[Any, Depends(chosen)], limit: Limit = 100, cursor: Before = None
    ) -> Page[Alarm]:
        """Newest first."""
        return page(query, limit, cursor)

    @router.get("/alarms.csv", response_class=CsvResponse, summary="Alarms, for a spreadsheet")
    def export(query: Annotated[Any, Depends(chosen)]) -> CsvResponse:
        def rows() -> Iterator[list[object]]:
            cursor = None
            while items := page(query, 1000, cursor).items:
                for alarm in items:
                    cells = alarm.model_dump(mode="json") | {"evidence": " | ".join(alarm.evidence)}
                    yield [cells[name] for name in _COLUMNS]
                cursor = items[-1].id

        return download("alarms.csv", _COLUMNS, rows())

    @router.get("/alarms/{id}", summary="An alarm with its audit trail")
    def get_alarm(id: Number) -> AlarmWithTrail:
        trail = select(events).filter_by(alarm=id).order_by(events.c.id.desc()).limit(MAX_TRAIL)
        with database.read() as connection:
            row = Episodes(connection, follower.view, 0).get(id)
            found = [Event.model_validate(event) for event in connection.execute(trail)]
        return AlarmWithTrail(**placed(follower.view, row), events=found[::-1])

    @router.post("/alarms/{id}/acknowledge", summary="Say that you have seen it")
    def acknowledge(id: Number, who: Who, body: Note = NO_NOTE) -> AlarmWithTrail:
        with acting(database, follower) as episodes:
            episodes.acknowledge(episodes.get_open(id), who.name, body.note or "")
        return get_alarm(id)

    @router.post("/alarms/{id}/shelve", summary="Silence it for a time")
    def shelve(id: Number, who: Who, body: Shelving) -> AlarmWithTrail:
        """It comes back when the time is over, or if it gets worse."""
        detail = ": ".join(filter(None, [f"for {spoken(body.duration_s)}", body.note]))
        with acting(database, follower) as episodes:
            row, until = episodes.get_open(id), episodes.now + body.duration_s
            episodes.step(row, who.name, "shelved", detail, None, shelved_until=until)
        return get_alarm(id)

    @router.post("/alarms/{id}/unshelve", summary="Take it off the shelf")
    def unshelve(id: Number, who: Who, body: Note = NO_NOTE) -> AlarmWithTrail:
        with acting(database, follower) as episodes:
            if (row := episodes.get_open(id)).shelved_until is None:
                raise ConflictError(f"alarm {id} is not shelved")
            episodes.unshelve(row, who.name, body.note or "")
        return get_alarm(id)

    @router.post("/alarms/{id}/notes", summary="Add a note to its trail")
    def add_note(id: Number, who: Who, body: Note) -> AlarmWithTrail:
        if not body.note:
            raise InputError("the note is empty")
        with acting(database, follower) as episodes:
            episodes.step(episodes.get(id), who.name, "noted", body.note)
        return get_alarm(id)

    @router.put("/devices/{device}/out-of-service", status_code=204, summary="Stop its alarms")
    def take_out_of_service(device: NameOrDid, who: Who, body: Note = NO_NOTE) -> None:
        """It is still assessed, but raises nothing until it is put back."""
        with acting(database, follower) as episodes:
            scid, connection = episodes.view.find_device(device), episodes.connection
            insert = insert_for(connection, out_of_service).on_conflict_do_nothing()
            if connection.scalar(insert.values(scid=scid).returning(out_of_service.c.scid)):
                episodes.change_service(scid, who.name, "out_of_service", body.note or "")

    @router.delete("/devices/{device}/out-of-service", status_code=204, summary="Alarm again")
    def put_in_service(device: NameOrDid, who: Who) -> None:
        with acting(database, follower) as episodes:
            scid = episodes.view.find_device(device)
            if episodes.connection.execute(out_of_service.delete().filter_by(scid=scid)).rowcount:
                episodes.change_service(scid, who.name, "in_service", "")

    @router.get("/alarm-policy", summary="The level and the delays of machine alarms")
    def get_policy() -> Policy:
        with database.read() as connection:
            return read_policy(connection)

    @router.put("/alarm-policy", dependencies=[admin], summary="Set them")
    def set_policy(rules: Policy, who: Who) -> Policy:
        """A field that is left out takes its default."""
        detail = ", ".join(f"{name} {value}" for name, value in rules)
        with database.write_in_turn() as connection:
            upsert(connection, policy, [{"id": 1, "policy": rules.model_dump_json()}])
            audit.record(connection, who.name, "policy_set", "alarms", detail)
        return rules

    @router.get("/audit", summary="The audit trail")
    def read_trail(limit: Limit = 100, cursor: Before = None) -> Page[Event]:
        """Of alarms, work orders, advisories, tokens and notifiers. Newest first."""
        with database.read() as connection:
            return newest_first(
                connection, select(events), events.c.id, limit, cursor, Event.model_validate
            )

    return router
