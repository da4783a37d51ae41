"""Routes for the fleet and its devices. Changes go to the registry, which owns them."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Path, Query
from fastapi.responses import Response
from pydantic import BeforeValidator, TypeAdapter, ValidationError

from shaftwatch.condition.states import Status
from shaftwatch.errors import InputError, NotFoundError
from shaftwatch.identity.webvh import scid_of
from shaftwatch.messages.fields import ModelReference
from shaftwatch.messages.results import Result
from shaftwatch_services.monitor.fleet import Floor
from shaftwatch_services.monitor.results import CURSOR_PATTERN, Results
from shaftwatch_services.monitor.schemas import Device, Fleet, Health
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.schemas import Page, Registration

NameOrDid = Annotated[str, Path(description="The device's name or DID.", examples=["pump-01"])]
Limit = Annotated[int, Query(ge=1, le=1000)]
# The profile's field for each kind of model.
MODEL_FIELDS = {"waveform": "model", "trend": "trend_model"}
_model_reference: TypeAdapter[str] = TypeAdapter(ModelReference)


def _parse_time(text: str) -> datetime:
    # pydantic's own parser would read 20280101 as seconds since 1970.
    time = datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


Time = Annotated[
    Annotated[datetime, BeforeValidator(_parse_time)] | None,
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
            if name > cursor and status == statuses.get(scid)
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


def changing_routes(follower: Follower, floor: Floor, registry: Client, cloud: Client) -> APIRouter:
    router = APIRouter(tags=["devices"])

    def check_models(fields: Mapping[str, object]) -> None:
        for wanted, field in MODEL_FIELDS.items():
            if (reference := fields.get(field)) is None:
                continue
            try:
                found = cloud.get(f"/api/v1/models/{_model_reference.validate_python(reference)}")
            except (NotFoundError, ValidationError):
                raise InputError(f"no model is called {reference!r}") from None
            if (kind := found["manifest"]["kind"]) != wanted:
                raise InputError(f"{field} cannot be {reference!r}, which is a {kind} model")

    @router.post("/devices", status_code=201, summary="Register a device")
    def register(registration: Registration) -> Device:
        """Sending the same registration again gives the same device."""
        check_models(dict(registration.profile))
        body = registration.model_dump(mode="json")
        did = registry.json("POST", "/api/v1/devices", json=body)["did"]
        return floor.devices(follower.refresh(), [scid_of(did)])[0]

    @router.patch("/devices/{device}", summary="Change a profile, or assign a model")
    def update(
        device: NameOrDid,
        changes: Annotated[dict[str, Any], Body(examples=[{"model": "starter", "line": "press"}])],
    ) -> Device:
        """The body holds the profile's fields to set. A null resets a field."""
        scid = follower.view.find_device(device)
        check_models(changes)
        registry.request(
            "PATCH",
            f"/api/v1/devices/{scid}",
            content=json.dumps(changes),
            headers={"Content-Type": "application/json"},
        )
        return floor.devices(follower.refresh(), [scid])[0]

    return router
