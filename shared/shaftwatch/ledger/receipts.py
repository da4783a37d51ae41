"""A receipt: one result, with all that proves it to someone who has only the registry's key."""

from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from shaftwatch.errors import InputError, VerificationError, describe
from shaftwatch.identity.checkpoint import verify_checkpoint
from shaftwatch.identity.keys import verify
from shaftwatch.identity.merkle import Head, leaf_hash, verify_consistency, verify_inclusion
from shaftwatch.identity.notes import Verifier
from shaftwatch.identity.webvh import scid_of, well_formed
from shaftwatch.ledger.book import Book
from shaftwatch.ledger.evidence import Binary, Evidence, Included, endorsed_bytes
from shaftwatch.ledger.identities import Identity, Key
from shaftwatch.ledger.leaves import Role
from shaftwatch.ledger.quorum import Quorum
from shaftwatch.messages.envelope import Envelope
from shaftwatch.messages.releases import ModelVersion
from shaftwatch.messages.results import Seal, result_id
from shaftwatch.recordings.files import blaming, check_file, read_lines
from shaftwatch.trend.model import STARTER as BUNDLED_TREND

MAX_RECEIPT_BYTES = 16 << 20


class Receipt(BaseModel, extra="forbid"):
    format: Literal["shaftwatch-receipt-1"]
    result: Included = Field(description="The result, and its place in the edge's batch.")
    seal: Binary = Field(description="The edge's COSE_Sign1 over that batch's root.")
    ledger: Evidence = Field(description="The logs of the DIDs, and the models' releases.")


class Claim(BaseModel):
    """The fields of a result that a receipt is about. The others may change between releases."""

    id: str
    did: str
    edge_did: str
    attested_by: Literal["device", "gateway"] = "device"
    status: str
    fault: str | None = None
    measured_at: datetime
    received_at: datetime
    epoch: int
    seq: int
    model: ModelVersion | None
    trend_model: ModelVersion | None = None
    ledger_size: int = Field(ge=1)
    ledger_root: str | None = None

    @property
    def released_models(self) -> list[ModelVersion]:
        """The bundled trend model comes with the edge's code, so no cloud releases it."""
        models = (self.model, self.trend_model)
        return [model for model in models if model and model.name != BUNDLED_TREND]


class Verified(Claim):
    origin: str
    checkpoint_size: int
    edge_key: str
    witnesses: list[str]
    notes: list[str]


def read_receipt(path: Path) -> Receipt:
    with blaming(path):
        check_file(path, MAX_RECEIPT_BYTES)
        try:
            return Receipt.model_validate_json("".join(read_lines(path, "UTF-8")))
        except ValidationError as error:
            raise InputError(f"it is not a receipt: {describe(error.errors())}") from None


def verify_receipt(receipt: Receipt, log: Verifier, quorum: Quorum) -> Verified:
    head = verify_checkpoint(receipt.ledger.checkpoint, log)
    book = _replay(receipt.ledger.entries, head)
    envelope = Envelope.parse(receipt.seal)
    with well_formed("the result"):
        claim = Claim.model_validate_json(receipt.result.leaf)
        root = None if claim.ledger_root is None else bytes.fromhex(claim.ledger_root)
    edge, device = _holder(book, claim.edge_did, "edge"), _holder(book, claim.did, "device")
    key = edge.keys.get(envelope.key_id) if envelope.scid == edge.state.scid else None
    if key is None:
        raise VerificationError("the seal is not made with a key of the edge that the result names")
    seal = Seal.open(envelope, key.public)
    _included(
        receipt.result, Head(seal.size, seal.root), "the result is not the one that was sealed"
    )
    notes = _check_key(key, seal, claim)
    if claim.id != result_id(device.state.scid, claim.epoch, claim.seq):
        raise VerificationError("the result's id does not derive from its record")
    notes += _check_attestation(device, claim, head.size)
    if root is None:
        notes.append("the result names the ledger's size, but not its root")
    else:
        verify_consistency(Head(claim.ledger_size, root), receipt.ledger.consistency, head)
    for model in claim.released_models:
        released = book.releases.get(model.reference)
        if released is None or released.hash != model.hash:
            raise VerificationError(
                f"the ledger shows no release of {model.reference} with that hash; "
                "the cloud that holds a model enters it when it next reaches the registry"
            )
        if released.position >= claim.ledger_size:
            notes.append(f"{model.reference} entered the ledger after this result")
    endorsed = endorsed_bytes(receipt.seal, head, receipt.ledger.entries)
    verify(log.public, receipt.ledger.endorsement, endorsed, "the registry's endorsement")
    if device.revoked:
        notes.append("the device has since been revoked")
    return Verified(
        **dict(claim),
        origin=log.name,
        checkpoint_size=head.size,
        edge_key=envelope.key_id,
        witnesses=quorum.require(receipt.ledger.checkpoint),
        notes=notes,
    )


def _included(item: Included, head: Head, complaint: str) -> None:
    try:
        verify_inclusion(leaf_hash(item.leaf.encode()), item.index, item.proof, head)
    except VerificationError as error:
        raise VerificationError(f"{complaint}: {error}") from None


def _replay(entries: list[Included], head: Head) -> Book:
    if any(before.index >= after.index for before, after in pairwise(entries)):
        raise VerificationError("the receipt's ledger entries are out of order")
    book = Book()
    for entry in entries:
        _included(entry, head, f"entry {entry.index} is not in the ledger")
        book.replay(entry.index, entry.leaf)
    return book


def _holder(book: Book, did: str, role: Role) -> Identity:
    identity = book.identities.get(scid_of(did))
    if identity is None or (identity.did, identity.role) != (did, role):
        raise VerificationError(f"the ledger does not show the result's {role} in that role")
    return identity


def _check_attestation(device: Identity, claim: Claim, size: int) -> list[str]:
    """The ledger says which it must be: a DID either has keys, or never had one."""
    vouched_at = device.vouched_for_at
    if claim.attested_by == "gateway" and vouched_at is None:
        raise VerificationError("the edge vouches for a device that has a key of its own")
    if claim.attested_by == "device" and not device.keys:
        raise VerificationError("the result is said to be signed by a device that has no key")
    entered = [key.position for key in device.keys.values()] if vouched_at is None else [vouched_at]
    if not any(position < claim.ledger_size <= size for position in entered):
        raise VerificationError("the device was not in a ledger of the size that the result names")
    if vouched_at is None:
        return []
    return ["the sensor signed nothing: the edge vouches that the data came on its topic"]


def _check_key(key: Key, seal: Seal, claim: Claim) -> list[str]:
    if key.retired is None:
        return []
    covered = key.retired.covers(seal.epoch, seal.seq, claim.received_at.timestamp())
    if not covered or claim.ledger_size > key.retired.position:
        raise VerificationError("the result was sealed after that key of the edge was retired")
    return ["the edge's key has since been rotated"]
