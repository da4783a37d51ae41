"""Proofs as they travel in JSON, with every hash in base64."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from hashlib import sha256
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, PlainSerializer, WithJsonSchema

from shaftwatch.identity.merkle import Head

Binary = Annotated[
    bytes,
    BeforeValidator(
        lambda given: b64decode(given, validate=True) if isinstance(given, str) else given
    ),
    PlainSerializer(lambda data: b64encode(data).decode()),
    WithJsonSchema({"type": "string", "contentEncoding": "base64"}),
]
# No tree has 2^63 leaves.
Hashes = Annotated[list[Binary], Field(max_length=64)]
Index = Annotated[int, Field(ge=0, lt=2**63)]


class Included(BaseModel, extra="forbid"):
    """A leaf, exactly as it was hashed, with its RFC 6962 inclusion proof."""

    index: Index
    leaf: str
    proof: Hashes


class Consistency(BaseModel):
    proof: Hashes


class Evidence(BaseModel, extra="forbid"):
    """Some of the ledger's entries, in order, under one checkpoint."""

    checkpoint: str
    entries: list[Included]
    consistency: Hashes = Field(description="From the size that was asked for, to the checkpoint.")
    endorsement: Binary = Field(description="The registry's signature on this choice of entries.")


def endorsed_bytes(seal: bytes, head: Head, entries: Iterable[Included]) -> bytes:
    """The registry's word that the monitor took this seal, and that no entry is left out.

    No Merkle proof shows that, and a log without its rotation makes a stolen key look current.
    A signed note holds no NUL, so this can never pass for a checkpoint.
    """
    indexes = b"".join(entry.index.to_bytes(8) for entry in entries)
    return b"shaftwatch-receipt-1\0" + sha256(seal).digest() + head.root + indexes
