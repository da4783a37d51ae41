"""Puts a stored result together with its proofs."""

from sqlalchemy import select

from shaftwatch.errors import ConflictError, NotFoundError, VerificationError
from shaftwatch.identity.merkle import Frontier, inclusion_path, prove, split_hashes
from shaftwatch.identity.notes import Verifier
from shaftwatch.identity.webvh import scid_of
from shaftwatch.ledger.evidence import Evidence, Included
from shaftwatch.ledger.quorum import Quorum
from shaftwatch.ledger.receipts import Claim, Receipt, verify_receipt
from shaftwatch_services.monitor.tables import batches, results
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.schemas import EvidenceRequest


def make_receipt(database: Database, registry: Client, pinned: Verifier, id_: str) -> Receipt:
    """No receipt is handed out that would not verify."""
    sealed = select(results, batches).join(batches, batches.c.root == results.c.batch)
    with database.read() as connection:
        row = connection.execute(sealed.where(results.c.id == id_)).first()
    if row is None:
        raise NotFoundError(f"no result has the id {id_!r}")
    tree, nodes = Frontier().grow(split_hashes(row.leaf_hashes))
    proof = prove(inclusion_path(row.position, tree.size), lambda _: nodes)
    claim = Claim.model_validate_json(row.result)
    request = EvidenceRequest(
        scids=[scid_of(claim.did), scid_of(claim.edge_did)],
        releases=[model.reference for model in claim.released_models],
        seal=row.seal,
        size=claim.ledger_size,
    )
    evidence = registry.json("POST", "/api/v1/evidence", json=request.model_dump())
    receipt = Receipt(
        format="shaftwatch-receipt-1",
        result=Included(index=row.position, leaf=row.result, proof=proof),
        seal=row.seal,
        ledger=Evidence.model_validate(evidence),
    )
    try:
        verify_receipt(receipt, pinned, Quorum())
    except VerificationError as error:
        raise ConflictError(f"that result cannot be proved: {error}") from None
    return receipt
