"""Routes that read the fleet and its devices."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query
from fastapi.responses import Response
from pydantic import BeforeValidator

from shaftwatch.condition.states import Status
from shaftwatch.durations import parse_time
from shaftwatch.messages.results import Result
from shaftwatch_services.monitor.fleet import Floor
from shaftwatch_services.monitor.results import CURSOR_PATTERN, Results
from shaftwatch_services.monitor.schemas import Device, Fleet, Health
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.schemas import Page

NameOrDid = Annotated[str, Path(description="The device's name or DID.", examples=["pump-01"])]
Limit = Annotated[int, Query(ge=1, le=1000)]


Time = Annotated[
    Annotated[datetime, BeforeValidator(parse_time)] | None,
    Query(description="ISO 8601; UTC unless it has an offset. In a URL, + is written %2B."),
]


def reading_routes(follower: Follower, floor: Floor, results: Results) -> APIRouter:
    router = APIRouter(tags=["devices"])

    @router.get("/fleet", summary="The whole shop floor")
    def fleet() -> Fleet:
        return floor.fleet(follower.view)

    @router.get("/devices", summary="Devices by name")
    def devices(
        site: str | None = None,
        line: str | None = None,
        status: Status | None = None,
        limit: Limit = 100,
        cursor: str = "",
    ) -> Page[Device]:
        view = follower.view
        statuses = floor.statuses(view) if status else {}
        scids = [
            scid
            for name, scid in view.placed(site, line).items()
            if name > cursor and status in (None, statuses.get(scid, "stale"))
        ]
        items = floor.devices(view, scids[:limit])
        return Page(items=items, next=items[-1].name if len(scids) > limit else None)

    @router.get("/devices/{device}", summary="A device with its profile and keys")
    def get_device(device: NameOrDid) -> Device:
        view = follower.view
        return floor.devices(view, [view.find_device(device)])[0]

    @router.get("/devices/{device}/health", summary="A device's current condition")
    def health(device: NameOrDid) -> Health:
        view = follower.view
        return floor.health(view, [view.find_device(device)])[0]

    @router.get("/devices/{device}/history", response_model=Page[Result], summary="Assessments")
    def history(
        device: NameOrDid,
        start: Time = None,
        end: Time = None,
        order: Literal["newest", "oldest"] = "newest",
        limit: Limit = 100,
        cursor: Annotated[str | None, Query(pattern=CURSOR_PATTERN)] = None,
    ) -> Response:
        """Results measured from `start` up to, but not including, `end`."""
        scid = follower.view.find_device(device)
        page, following = results.history(
            scid, start, end, newest_first=order == "newest", limit=limit, cursor=cursor
        )
        # The stored text is already JSON, and is served exactly as the edge sealed it.
        next_json = f'"{following}"' if following else "null"
        body = f'{{"items":[{",".join(page)}],"next":{next_json}}}'
        return Response(body, media_type="application/json")

    return router
