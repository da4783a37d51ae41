"""Routes that enrol and retire edges, and share the plant among them."""

from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import BaseModel, Field

from shaftwatch.errors import ConflictError
from shaftwatch.messages.fields import Text
from shaftwatch_services.monitor import audit, holdings
from shaftwatch_services.monitor.access import Who
from shaftwatch_services.monitor.alarms.schemas import name_of
from shaftwatch_services.monitor.edges import Edges
from shaftwatch_services.monitor.plan import WHOLE_SITE
from shaftwatch_services.monitor.schemas import Edge
from shaftwatch_services.monitor.tables import assignments
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.database import Database, upsert
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.edge_names import find_edge
from shaftwatch_services.runtime.schemas import Enrolment

EdgeNameOrDid = Annotated[str, Path(description="The edge's name or DID.", examples=["north"])]


class Enrolled(BaseModel):
    name: str = Field(examples=["north"])
    did: str
    files: dict[str, str] = Field(description="For the edge's folder, by name. They are secret.")


class Assignment(BaseModel, extra="forbid"):
    site: Text = Field(examples=["north"])
    line: Text | None = Field(None, description="Null is every line that has no edge of its own.")
    force: bool = Field(False, description="The old edge is dead: do not wait for it.")


def plant_routes(
    credentials: Credentials, database: Database, follower: Follower, edges: Edges, registry: Client
) -> APIRouter:
    router = APIRouter(prefix="/edges", tags=["edges"])

    @router.post("", status_code=201, summary="Enrol a further edge")
    def enrol(enrolment: Enrolment, who: Who) -> Enrolled:
        """It serves nothing until it is assigned a site or a line. The same again adds nothing."""
        identity = registry.json("POST", "/api/v1/edges", json=enrolment.model_dump())
        view, name = follower.refresh(), enrolment.name
        with database.write() as connection:
            audit.record(connection, who.name, "enrolled", f"edge {name}")
        files = {file: credentials.text(file) for file in ("service.token", "registry.vkey")}
        did = view.did(find_edge(view, name))
        return Enrolled(name=name, did=did, files=files | {"identity.json": identity})

    @router.post("/{edge}/lines", summary="Assign a site or a line to an edge")
    def assign(edge: EdgeNameOrDid, assignment: Assignment, who: Who) -> Edge:
        """The devices then move, with their baselines. `moving` counts those still on the way."""
        view, site, line = follower.view, assignment.site, assignment.line
        if (scid := find_edge(view, edge)) in view.revoked:
            raise ConflictError(f"the edge {edge!r} is retired")
        with database.write_in_turn() as connection:
            row = {"site": site, "line": line or WHOLE_SITE, "edge": scid}
            upsert(connection, assignments, [row])
            holdings.changed(connection)
            if assignment.force:
                holdings.seize(connection, view, view.placed(site, line).values())
            what = f"{site} / {line or 'all lines'}" + (", by force" if assignment.force else "")
            audit.record(connection, who.name, "assigned", name_of(view, scid), what)
        return edges.one(view, scid)

    @router.post("/{edge}/retire", summary="End an edge's DID for good")
    def retire(
        edge: EdgeNameOrDid,
        who: Who,
        force: Annotated[bool, Query(description="Even if it has devices or a backlog.")] = False,
    ) -> Edge:
        """Its results stay. What it has not delivered is refused from then on."""
        view = follower.view
        found = edges.one(view, scid := find_edge(view, edge))
        if found.retired:
            return found
        if not view.edges - view.revoked - {scid}:
            raise ConflictError("this is the only edge: enrol another one first")
        if not force and (found.lines or found.moving or found.backlog):
            raise ConflictError(
                f"the edge {found.name!r} still has devices or undelivered results: "
                "assign its lines to another edge and wait, or retire it by force"
            )
        registry.request("POST", f"/api/v1/edges/{scid}/retire")
        with database.write() as connection:
            audit.record(connection, who.name, "retired", name_of(view, scid))
        return edges.one(follower.refresh(), scid)

    return router
