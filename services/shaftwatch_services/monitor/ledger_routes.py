"""Routes for the state of the ledger, and for receipts."""

import json
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Path
from sqlalchemy import select

from shaftwatch.errors import NotFoundError, UnavailableError
from shaftwatch.ledger.receipts import Receipt
from shaftwatch_services.monitor.device_routes import NameOrDid
from shaftwatch_services.monitor.receipts import make_receipt
from shaftwatch_services.monitor.schemas import LedgerState
from shaftwatch_services.monitor.tables import latest
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.directory.store import last_checkpoint
from shaftwatch_services.runtime.server import Loop


def ledger_routes(
    credentials: Credentials,
    database: Database,
    follower: Follower,
    following: Loop,
    registry: Client,
) -> APIRouter:
    router, pinned = APIRouter(tags=["ledger"]), credentials.pinned()

    @router.get("/ledger", summary="The registry's key, the ledger's size and its witnesses")
    def ledger() -> LedgerState:
        witnesses = []
        # `problem` then says that the registry is away.
        with suppress(UnavailableError):
            witnesses = registry.json("GET", "/api/v1/witnesses", timeout=2)
        return LedgerState(
            key=str(pinned),
            size=follower.view.tree.size,
            checkpoint=last_checkpoint(database),
            problem=following.problem,
            witnesses=witnesses,
        )

    @router.get("/results/{id}/receipt", summary="A result with its proofs")
    def receipt(id: Annotated[str, Path(pattern="^[0-9a-f]{32}$")]) -> Receipt:
        return make_receipt(database, registry, pinned, id)

    @router.get("/devices/{device}/receipt", summary="The receipt of a device's current result")
    def current_receipt(device: NameOrDid) -> Receipt:
        query = select(latest.c.result).filter_by(scid=follower.view.find_device(device))
        with database.read() as connection:
            result = connection.scalar(query)
        if result is None:
            raise NotFoundError(f"{device!r} has no result yet")
        return receipt(json.loads(result)["id"])

    return router
