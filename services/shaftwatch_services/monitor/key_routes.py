"""Routes for the life of keys: rotation, revocation, and entries that an owner signed."""

from typing import Annotated

from fastapi import APIRouter, Body
from fastapi.responses import Response

from shaftwatch.errors import InputError
from shaftwatch.identity.webvh import location_of
from shaftwatch_services.monitor.device_routes import NameOrDid
from shaftwatch_services.monitor.edges import Edges
from shaftwatch_services.monitor.fleet import Floor
from shaftwatch_services.monitor.schemas import Device, Edge
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.edge_names import find_edge
from shaftwatch_services.runtime.schemas import LogEntry, Rotation


def key_routes(follower: Follower, floor: Floor, edges: Edges, registry: Client) -> APIRouter:
    router = APIRouter(tags=["keys"])

    def change(scid: str, action: str, body: object = None) -> Device:
        registry.request("POST", f"/api/v1/dids/{scid}/{action}", json=body)
        return floor.devices(follower.refresh(), [scid])[0]

    @router.post("/devices/{device}/rotate", summary="Give a device a new key")
    def rotate(device: NameOrDid, rotation: Rotation) -> Device:
        """The old key stays good for frames up to `last`. By default that is `last_frame`."""
        view = follower.view
        scid = view.find_device(device)
        rotation.last = rotation.last or floor.health(view, [scid])[0].last_frame
        return change(scid, "rotate", rotation.model_dump())

    @router.post("/devices/{device}/revoke", summary="Refuse a device's frames for good")
    def revoke(device: NameOrDid) -> Device:
        """Deactivates its DID or, if an owner holds the update key, bars it. Its history stays."""
        return change(follower.view.find_device(device), "revoke")

    @router.get("/devices/{device}/log", response_class=Response, summary="A device's did.jsonl")
    def read_log(device: NameOrDid) -> Response:
        view = follower.view
        _, *path = location_of(view.did(view.find_device(device))).split(":")
        answer = registry.request("GET", "/".join(["", *path, "did.jsonl"]))
        return Response(answer.content, media_type="text/jsonl")

    @router.post("/devices/{device}/log", summary="Append an entry that the DID's owner signed")
    def submit(device: NameOrDid, entry: Annotated[LogEntry, Body()]) -> Device:
        """An entry that the log already has changes nothing."""
        return change(follower.view.find_device(device), "log", entry)

    @router.post("/edges/{did}/rotate", summary="Give an edge a new key")
    def rotate_edge(did: str, rotation: Rotation) -> Edge:
        """`shaftwatch edge rotate` calls this, once the edge's folder has the new key."""
        scid = find_edge(follower.view, did)
        if rotation.last is None or rotation.next_key_hash:
            raise InputError("an edge's rotation needs its last batch, and takes no next_key_hash")
        registry.request("POST", f"/api/v1/dids/{scid}/rotate", json=rotation.model_dump())
        return edges.one(follower.refresh(), scid)

    return router
