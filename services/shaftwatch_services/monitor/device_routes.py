"""Routes that read the fleet and its devices."""

from typing import Annotated

from fastapi import APIRouter, Path, Query

from shaftwatch.condition.states import Status
from shaftwatch.messages.profiles import Profile
from shaftwatch_services.monitor.fleet import Floor
from shaftwatch_services.monitor.paging import Limit
from shaftwatch_services.monitor.schemas import Device, Fleet, Health, Machine
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.schemas import Page

NameOrDid = Annotated[str, Path(description="The device's name or DID.", examples=["pump-01"])]


def reading_routes(follower: Follower, floor: Floor) -> APIRouter:
    router = APIRouter(tags=["devices"])

    @router.get("/fleet", summary="The whole shop floor")
    def fleet(
        attention: Annotated[int, Query(ge=0, le=1000, description="How many to list.")] = 100,
    ) -> Fleet:
        return floor.fleet(follower.view, attention)

    @router.get("/fleet/machines", summary="A line for each device, worst first")
    def machines(
        site: str | None = None,
        line: str | None = None,
        status: Status | None = None,
        search: Annotated[str, Query(description="Words in its name, site or line.")] = "",
        limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
        cursor: Annotated[int, Query(ge=0)] = 0,
    ) -> Page[Machine]:
        """The order changes with the fleet, so two pages can overlap."""
        view, words = follower.view, search.casefold().split()

        def is_wanted(profile: Profile) -> bool:
            text = f"{profile.name} {profile.site} {profile.line}".casefold()
            placed = site in (None, profile.site) and line in (None, profile.line)
            return placed and all(word in text for word in words)

        found = [scid for scid, own in floor.statuses(view).items() if status in (None, own)]
        if words or site is not None or line is not None:
            found = [scid for scid in found if is_wanted(view.active[scid])]
        end = cursor + limit
        following = str(end) if end < len(found) else None
        return Page(items=floor.machines(view, found[cursor:end]), next=following)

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

    return router
