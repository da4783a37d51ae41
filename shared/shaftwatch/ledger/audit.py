"""Checks a whole ledger against its signed checkpoint, and names the first bad entry."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from pydantic import BaseModel

from shaftwatch.errors import VerificationError
from shaftwatch.identity.checkpoint import verify_checkpoint
from shaftwatch.identity.merkle import Frontier, Head, leaf_hash, split_hashes
from shaftwatch.identity.notes import Verifier
from shaftwatch.ledger.book import Book
from shaftwatch.ledger.quorum import Quorum


@dataclass(frozen=True)
class Copy:
    """A ledger as a registry serves it or an export holds it. Nothing in it is verified.

    A root alone shows that some entry is wrong. `hashes`, those of all leaves, show which.
    """

    checkpoint: str
    hashes: bytes
    leaves: Iterable[bytes]


class Audit(BaseModel):
    origin: str
    size: int
    root: str
    devices: int
    revoked: int
    releases: int
    witnesses: list[str]


def audit(copy: Copy, log: Verifier, quorum: Quorum, earlier: str | None = None) -> Audit:
    """`earlier` is a checkpoint that was seen before, which the ledger must extend."""
    head = verify_checkpoint(copy.checkpoint, log)
    listed = split_hashes(copy.hashes)
    vouched = _head_of(listed) == head
    book, found = Book(), list[bytes]()
    for position, leaf in enumerate(islice(copy.leaves, head.size + 1)):
        if position == head.size:
            raise VerificationError(f"entry {position} lies beyond the signed checkpoint")
        found.append(leaf_hash(leaf))
        if vouched and found[-1] != listed[position]:
            cause = "it was changed"
            if found[-1] in listed:
                cause = f"it is missing or moved, and entry {listed.index(found[-1])} stands there"
            raise VerificationError(f"entry {position} of the ledger is bad: {cause}")
        book.replay(position, leaf.decode(errors="replace"))
    if len(found) < head.size:
        raise VerificationError(
            f"entry {len(found)} of the ledger is missing: the checkpoint signs {head.size} entries"
        )
    if not vouched:
        raise VerificationError(
            "the entries hold, but their stored hashes are damaged"
            if _head_of(found) == head
            else "the entries do not give the signed root; their stored hashes were changed too, "
            "so nothing shows which entry is the first bad one"
        )
    if earlier is not None:
        old = verify_checkpoint(earlier, log)
        if _head_of(found[: old.size]) != old:
            raise VerificationError(
                f"the ledger does not extend the earlier one of size {old.size}: "
                "it was rolled back, rewritten or forked"
            )
    devices = [identity for identity in book.identities.values() if identity.role == "device"]
    return Audit(
        origin=log.name,
        size=head.size,
        root=head.root.hex(),
        devices=len(devices),
        revoked=sum(device.revoked for device in devices),
        releases=len(book.releases),
        witnesses=quorum.require(copy.checkpoint),
    )


def _head_of(hashes: list[bytes]) -> Head:
    return Frontier().grow(hashes)[0].head
