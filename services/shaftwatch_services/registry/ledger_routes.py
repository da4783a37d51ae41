"""The public routes for the ledger: its head, its leaves and its proofs."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse
from sqlalchemy import select

from shaftwatch.ledger.evidence import Binary, Consistency, Included
from shaftwatch_services.registry.checkpoints import Checkpoints
from shaftwatch_services.registry.ledger import (
    MAX_PAGE_ENTRIES,
    Ledger,
    checked_size,
    consistency,
    inclusion,
)
from shaftwatch_services.registry.tables import entries

Position = Annotated[int, Query(ge=0, lt=2**53)]


def ledger_routes(ledger: Ledger) -> APIRouter:
    router = APIRouter(tags=["public"])

    @router.get("/checkpoint", response_class=PlainTextResponse, summary="The signed ledger head")
    def checkpoint() -> str:
        """With the cosignatures that it has so far."""
        with ledger.read() as connection:
            return Checkpoints.read(connection).latest

    @router.get("/ledger/entries", summary=f"Up to {MAX_PAGE_ENTRIES} leaves, as they were hashed")
    def leaves(start: Position = 0, end: Position = 2**53 - 1) -> list[str]:
        return ledger.leaves(start, end)

    @router.get("/ledger/hashes", summary=f"The hashes of up to {MAX_PAGE_ENTRIES} leaves")
    def hashes(start: Position = 0, end: Position = 2**53 - 1) -> list[Binary]:
        return ledger.hashes(start, end)

    @router.get("/ledger/inclusion", summary="A leaf, and the proof that a tree holds it")
    def prove_inclusion(index: Position, size: Position) -> Included:
        with ledger.read() as connection:
            return inclusion(connection, index, checked_size(connection, size))

    @router.get("/ledger/consistency", summary="The proof that a tree extends an older one")
    def prove_consistency(old: Position, size: Position) -> Consistency:
        with ledger.read() as connection:
            return Consistency(proof=consistency(connection, old, checked_size(connection, size)))

    @router.get("/ledger/releases", summary="The position of each model's release")
    def releases() -> dict[str, int]:
        query = select(entries.c.location, entries.c.position).filter_by(scid="")
        with ledger.read() as connection:
            return {row.location: row.position for row in connection.execute(query)}

    return router
