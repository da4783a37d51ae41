"""The routes for models that need the fleet. The others are the cloud's."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from shaftwatch.errors import InputError, NotFoundError
from shaftwatch.messages.fields import ModelReference
from shaftwatch.messages.releases import ListedVersion
from shaftwatch_services.monitor.comparison import Comparison, compare
from shaftwatch_services.monitor.edges import Edges
from shaftwatch_services.monitor.paging import Limit
from shaftwatch_services.monitor.profile_routes import MODEL_FIELDS
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.directory.view import View
from shaftwatch_services.runtime.schemas import MAX_REGISTRATIONS


class Selection(BaseModel, extra="forbid"):
    """Either `devices`, or any of the others."""

    devices: list[str] = Field([], description="Names or DIDs.", examples=[[]])
    all: bool = False
    site: str | None = Field(None, examples=["north"])
    line: str | None = Field(None, examples=[None])

    def scids(self, view: View) -> list[str]:
        by_place = self.all or self.site is not None or self.line is not None
        if by_place == bool(self.devices):
            raise InputError("either name the devices, or choose them by all, site or line")
        if self.devices:
            return list(dict.fromkeys(map(view.find_device, self.devices)))
        if found := view.placed(self.site, self.line):
            return list(found.values())
        place = [
            f" {k} {v!r}" for k, v in (("site", self.site), ("line", self.line)) if v is not None
        ]
        raise NotFoundError(f"no device is in{' and'.join(place) or ' the fleet'}")


class Assignment(BaseModel):
    model: ModelReference = Field(examples=["pumps"])
    devices: list[str] = Field(description="Their DIDs.")


def model_routes(
    database: Database, follower: Follower, edges: Edges, registry: Client, cloud: Client
) -> APIRouter:
    router = APIRouter(tags=["models"])

    @router.post("/models/{model}/assign", summary="Run a model on many devices")
    def assign(model: ModelReference, selection: Selection) -> Assignment:
        """All are looked up first, so a mistyped name changes none. It can be sent again."""
        view = follower.view
        scids = selection.scids(view)
        field = MODEL_FIELDS[cloud.get(f"/api/v1/models/{model}")["manifest"]["kind"]]
        for start in range(0, len(scids), MAX_REGISTRATIONS):
            body = {"scids": scids[start : start + MAX_REGISTRATIONS], "changes": {field: model}}
            registry.request("PATCH", "/api/v1/devices", json=body)
        follower.refresh()
        return Assignment(model=model, devices=[view.did(scid) for scid in scids])

    @router.get("/models/{model}/comparison", summary="The candidate against the current version")
    def comparison(model: ModelReference, limit: Limit = 100) -> Comparison:
        """`name@3` also shows a past candidate. `limit` bounds `devices`, and no total."""
        listed = [ListedVersion(**item) for item in cloud.get("/api/v1/models")["items"]]
        with database.read() as connection:
            found = compare(connection, follower.view, listed, model, limit)
        found.edge_problems = [p for _, report in edges.reports().values() for p in report.problems]
        return found

    return router
