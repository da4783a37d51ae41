"""The registry's routes that need a token. Users reach them through the monitor."""

from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Path, Query, Request

from shaftwatch.identity.webvh import SCID_PATTERN
from shaftwatch.ledger.evidence import Evidence
from shaftwatch.ledger.leaves import encode
from shaftwatch_services.registry.checkpoints import gather_evidence
from shaftwatch_services.registry.devices import Devices
from shaftwatch_services.registry.ledger import Ledger
from shaftwatch_services.registry.ledger_routes import Position
from shaftwatch_services.registry.lifecycle import Lifecycle
from shaftwatch_services.registry.witnessing import Gatherer
from shaftwatch_services.runtime.schemas import (
    Changes,
    Enrolment,
    EvidenceRequest,
    Registration,
    Registrations,
    Rotation,
    SameChanges,
    WitnessState,
)

Scid = Annotated[str, Path(pattern=f"^{SCID_PATTERN}$")]
_MAX_WAITING_FOLLOWERS = 1000


def admin_routes(
    ledger: Ledger, devices: Devices, lifecycle: Lifecycle, gatherer: Gatherer
) -> APIRouter:
    router = APIRouter(tags=["administration"])

    @router.post("/devices", status_code=201)
    def register(registration: Registration) -> dict[str, str]:
        return {"did": devices.register([registration])[0]}

    @router.post("/registrations", status_code=201)
    def register_many(registrations: Registrations) -> list[str]:
        return devices.register(registrations.items)

    @router.post("/registrations/check")
    def check_many(registrations: Registrations) -> list[str | None]:
        return devices.check(registrations.items)

    @router.patch("/devices/{scid}", status_code=204)
    def update(scid: Scid, changes: dict[str, Any]) -> None:
        devices.update([scid], changes)

    @router.patch("/devices", status_code=204)
    def update_many(same: SameChanges) -> None:
        devices.update(same.scids, same.changes)

    @router.post("/dids/{scid}/rotate", status_code=204)
    def rotate(scid: Scid, rotation: Rotation) -> None:
        lifecycle.rotate(scid, rotation)

    @router.post("/dids/{scid}/revoke", status_code=204)
    def revoke(scid: Scid) -> None:
        lifecycle.revoke(scid)

    @router.post("/dids/{scid}/log", status_code=204)
    def submit(scid: Scid, entry: dict[str, Any]) -> None:
        lifecycle.submit(scid, entry)

    @router.post("/edges", status_code=201, summary="Enrol an edge, and give its first leaf")
    def enrol(enrolment: Enrolment) -> str:
        return encode(lifecycle.enrol_edge(enrolment))

    @router.post("/edges/{scid}/retire", status_code=204)
    def retire(scid: Scid) -> None:
        lifecycle.revoke(scid, "edge")

    @router.post("/evidence", summary="The ledger's part of a receipt")
    def evidence(request: EvidenceRequest) -> Evidence:
        with ledger.read() as connection:
            return gather_evidence(ledger, connection, request)

    @router.get("/witnesses")
    def witnesses() -> list[WitnessState]:
        return gatherer.states()

    return router


def service_routes(ledger: Ledger, devices: Devices, lifecycle: Lifecycle) -> APIRouter:
    router = APIRouter(tags=["services"])
    # Threads of their own, so that waiting followers take none from other requests.
    waiting = CapacityLimiter(_MAX_WAITING_FOLLOWERS)

    @router.get("/revision")
    async def revision(known: Position = 0, wait_s: Annotated[float, Query(ge=0, le=3)] = 0) -> int:
        """The current revision. While it equals `known`, the answer waits for a change."""

        def wait() -> int:
            changed = ledger.next_change
            if ledger.revision() == known:
                changed.wait(wait_s)
            return ledger.revision()

        return await to_thread.run_sync(wait, limiter=waiting)

    @router.get("/changes")
    def changes(after: Position = 0) -> Changes:
        return devices.changes(after)

    @router.post("/releases", status_code=204)
    async def release(request: Request) -> None:
        """The body is the cloud's COSE_Sign1 over a model's name, version and hash."""
        await to_thread.run_sync(lifecycle.release, await request.body())

    return router
