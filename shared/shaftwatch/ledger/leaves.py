"""The three kinds of leaf in the ledger. Each is hashed in its RFC 8785 form."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import ClassVar, Literal

import rfc8785

from shaftwatch.errors import VerificationError
from shaftwatch.identity.entries import creation, random_location
from shaftwatch.identity.keys import PrivateKey, PublicKey, to_multikey
from shaftwatch.identity.proofs import Json
from shaftwatch.identity.webvh import well_formed

Role = Literal["device", "edge", "cloud"]
# C2SP's tiles give an entry a 16-bit length.
MAX_LEAF_BYTES = 65_535


@dataclass(frozen=True)
class DidLeaf:
    """One entry of a DID's log. The role stands beside it: the ledger grants it, not the DID."""

    type: ClassVar[str] = "did"
    role: Role
    entry: Json

    @property
    def did(self) -> str:
        return str(self.entry["state"]["id"])

    @property
    def scid(self) -> str:
        return self.did.split(":")[2]


@dataclass(frozen=True)
class BarLeaf:
    """The administrator shuts a device out for good, whatever its owner's log says."""

    type: ClassVar[str] = "bar"
    scid: str
    time: str


@dataclass(frozen=True)
class ReleaseLeaf:
    """A model version. `signature` is the cloud's COSE_Sign1 over it, in base64."""

    type: ClassVar[str] = "release"
    model: Json
    signature: str


Leaf = DidLeaf | BarLeaf | ReleaseLeaf
_KINDS: dict[str, type[Leaf]] = {kind.type: kind for kind in (DidLeaf, BarLeaf, ReleaseLeaf)}


def encode(leaf: Leaf) -> str:
    with well_formed("the entry"):
        data = rfc8785.dumps({"type": leaf.type, **vars(leaf)})
    if len(data) > MAX_LEAF_BYTES:
        raise VerificationError(f"the entry is larger than {MAX_LEAF_BYTES:,} bytes")
    return data.decode()


def decode(text: str) -> Leaf:
    with well_formed("the entry"):
        fields = json.loads(text)
        kind = _KINDS.get(fields.pop("type"))
        if kind is None:
            raise VerificationError("the entry is of a kind that this Shaftwatch does not know")
        return kind(**fields)


def new_identity(
    role: Role, host: str, subject: PublicKey | None, update_key: PrivateKey
) -> DidLeaf:
    location, multikey = random_location(host, role), to_multikey(subject) if subject else None
    return DidLeaf(role, creation(location, multikey, update_key, datetime.now(UTC)))
