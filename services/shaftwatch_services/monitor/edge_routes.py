"""Routes that edges deliver to, and those that show how delivery is going."""

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool

from shaftwatch.messages.envelope import Envelope
from shaftwatch.messages.results import Batch, EdgeReport
from shaftwatch_services.monitor.edges import Edges
from shaftwatch_services.monitor.results import Results
from shaftwatch_services.monitor.schemas import BrokerLogin, Edge
from shaftwatch_services.runtime.auth import require_token
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.directory.view import View
from shaftwatch_services.runtime.schemas import Page


def edge_routes(
    credentials: Credentials, follower: Follower, results: Results, edges: Edges
) -> APIRouter:
    router = APIRouter(tags=["edges"])
    admin, services = [require_token(credentials)], [require_token(credentials, services=True)]

    def view_for(envelope: Envelope) -> View:
        view = follower.view
        return view if view.trusts(view.key(envelope.scid, envelope.key_id)) else follower.refresh()

    @router.get("/edges", dependencies=admin, summary="Edges, with the frames that they refused")
    def list_edges() -> Page[Edge]:
        return Page(items=edges.all(follower.view))

    @router.get("/broker", dependencies=admin, summary="Where publishers send frames")
    def broker() -> BrokerLogin:
        settings, address = credentials.settings, credentials.broker("publisher")
        ours = settings.mqtt_url is None
        return BrokerLogin(
            host=None if ours else address.host,
            port=settings.mqtt_public_port or address.port,
            tls=address.tls,
            username=address.username,
            password=address.password,
        )

    @router.post("/edges/batches", dependencies=services, summary="Deliver sealed results")
    def take_batch(batch: Batch) -> dict[str, int]:
        """For edges. A result that is already stored has no effect."""
        envelope = Envelope.parse(batch.seal)
        return {"stored": results.store(batch, envelope, view_for(envelope))}

    @router.post("/edges/reports", dependencies=services, status_code=204, summary="Report in")
    async def take_report(request: Request) -> None:
        """For edges. The body is a COSE_Sign1 around the edge's counters and backlog."""

        def store(envelope: Envelope) -> None:
            edges.store(envelope.scid, view_for(envelope).open(EdgeReport, envelope, "edge"))

        await run_in_threadpool(store, Envelope.parse(await request.body()))

    return router
