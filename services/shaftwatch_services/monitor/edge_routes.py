"""Routes that edges deliver to, and those that show how delivery is going."""

import time
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response, params

from shaftwatch.messages.duties import Duties, Standing, States, StateWanted
from shaftwatch.messages.envelope import Envelope, Signed
from shaftwatch.messages.orders import Order, OrdersDone
from shaftwatch.messages.results import Batch, EdgeReport
from shaftwatch.messages.waveforms import Waveform
from shaftwatch_services.monitor import orders, waveforms
from shaftwatch_services.monitor.edges import Edges
from shaftwatch_services.monitor.holdings import Holdings
from shaftwatch_services.monitor.results import Results
from shaftwatch_services.monitor.schemas import BrokerLogin, Edge
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.directory.view import View
from shaftwatch_services.runtime.schemas import Page


async def _raw_body(request: Request) -> bytes:
    return await request.body()


# A dependency, so that the token is checked before the body is read.
RawBody = Annotated[bytes, Depends(_raw_body)]


def edge_routes(
    credentials: Credentials, follower: Follower, edges: Edges, admin: params.Depends
) -> APIRouter:
    router = APIRouter(tags=["edges"])

    @router.get("/edges", summary="Edges, with what they serve and what they refused")
    def list_edges() -> Page[Edge]:
        return Page(items=edges.all(follower.view))

    @router.get("/broker", dependencies=[admin], summary="Where publishers send frames")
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

    return router


def delivery_routes(
    database: Database, follower: Follower, results: Results, edges: Edges
) -> APIRouter:
    router, holdings = APIRouter(prefix="/edges", tags=["edges"]), Holdings(database)

    def view_for(envelope: Envelope) -> View:
        view = follower.view
        return view if view.trusts(view.key(envelope.scid, envelope.key_id)) else follower.refresh()

    def opened[S: Signed](kind: type[S], body: bytes) -> tuple[str, S]:
        """The edge's SCID, and its message."""
        envelope = Envelope.parse(body)
        return envelope.scid, view_for(envelope).open(kind, envelope, "edge")

    @router.post("/batches", summary="Deliver sealed results")
    def take_batch(batch: Batch) -> dict[str, int]:
        """For edges. A result that is already stored has no effect."""
        envelope = Envelope.parse(batch.seal)
        return {"stored": results.store(batch, envelope, view_for(envelope))}

    @router.post("/reports", status_code=204, summary="Report in")
    def take_report(body: RawBody) -> None:
        """For edges. The body is a COSE_Sign1 around the edge's counters and backlog."""
        edges.store(*opened(EdgeReport, body), time.time())

    @router.post("/waveforms", status_code=204, summary="Deliver a waveform")
    def take_waveform(body: RawBody) -> None:
        """For edges. The body is a COSE_Sign1 around one record's samples."""
        waveform = opened(Waveform, body)[1]
        with database.write() as connection:
            waveforms.store(connection, waveform, body)

    @router.post("/duties", summary="Fetch the devices to serve")
    def give_duties(body: RawBody) -> Duties:
        """For edges. The body is a COSE_Sign1 around the version of the duties that it has."""
        edge, standing = opened(Standing, body)
        return holdings.duties(follower.view, edge, standing, time.time())

    @router.post("/states", status_code=204, summary="Deliver devices' states")
    def take_states(body: RawBody) -> None:
        """For edges. The body is a COSE_Sign1 around the states of devices that it holds."""
        edge, states = opened(States, body)
        holdings.store(edge, states.items)

    @router.post("/state", response_class=Response, summary="Fetch a device's state")
    def give_state(body: RawBody) -> Response:
        """For edges. The body is a COSE_Sign1 around the SCID of a device that it holds."""
        edge, wanted = opened(StateWanted, body)
        return Response(holdings.state(edge, wanted.scid), media_type="application/octet-stream")

    @router.post("/orders", summary="Fetch requests and advisories")
    def give_orders(body: RawBody) -> Page[Order]:
        """For edges. The body is a COSE_Sign1 around the ids of the orders that are done."""
        edge, done = opened(OrdersDone, body)
        if done.ids:
            with database.write_in_turn() as connection:
                orders.finish(connection, done.ids, time.time())
        with database.read() as connection:
            return Page(items=orders.waiting(connection, edge, time.time()))

    return router
