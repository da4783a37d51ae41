"""Proofs as they travel in JSON, with every hash in base64."""

from base64 import b64decode, b64encode
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, PlainSerializer, WithJsonSchema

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
