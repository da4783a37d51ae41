"""The directory at one moment. A view never changes, so threads share it without a lock."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from shaftwatch.errors import NotFoundError, VerificationError
from shaftwatch.identity.keys import PublicKey
from shaftwatch.identity.ledger import Role
from shaftwatch.identity.merkle import Frontier
from shaftwatch.identity.webvh import DidState
from shaftwatch.messages.envelope import Envelope, Signed
from shaftwatch.messages.profiles import Profile

S = TypeVar("S", bound=Signed)


class UnknownSignerError(VerificationError):
    """The ledger, as far as it is known here, holds no such DID or key."""


class WrongRoleError(VerificationError):
    """The signer is known, but may not sign this kind of message."""


@dataclass(frozen=True)
class Identity:
    role: Role
    state: DidState

    @cached_property
    def keys(self) -> dict[str, PublicKey]:
        return self.state.signing_keys()


@dataclass(frozen=True)
class View:
    """Both mappings are by SCID."""

    revision: int = 0
    tree: Frontier = field(default_factory=Frontier)
    identities: Mapping[str, Identity] = field(default_factory=dict)
    profiles: Mapping[str, Profile] = field(default_factory=dict)

    @cached_property
    def by_name(self) -> dict[str, str]:
        """Each device's SCID, in order of name."""
        return dict(sorted((profile.name, scid) for scid, profile in self.profiles.items()))

    def placed(self, site: str | None, line: str | None) -> dict[str, str]:
        """The part of `by_name` that is in this site and on this line. None is any."""
        return {
            name: scid
            for name, scid in self.by_name.items()
            if site in (None, self.profiles[scid].site) and line in (None, self.profiles[scid].line)
        }

    def did(self, scid: str) -> str:
        return self.identities[scid].state.did

    def find_device(self, name_or_did: str) -> str:
        if name_or_did.startswith("did:webvh:"):
            scid = name_or_did.split(":")[2]
            if scid in self.profiles and self.did(scid) == name_or_did:
                return scid
        elif name_or_did in self.by_name:
            return self.by_name[name_or_did]
        raise NotFoundError(f"no device is called {name_or_did!r}")

    def knows(self, scid: str, key_id: str) -> bool:
        return scid in self.identities and key_id in self.identities[scid].keys

    def open(self, kind: type[S], envelope: Envelope, role: Role) -> S:
        """The message in the envelope, if a DID with that role signed it."""
        if not self.knows(envelope.scid, envelope.key_id):
            raise UnknownSignerError("the signer's DID or key is not in the ledger")
        identity = self.identities[envelope.scid]
        if identity.role != role:
            raise WrongRoleError(f"the signer is not enrolled in the {role} role")
        return kind.open(envelope, identity.keys[envelope.key_id])
