"""The directory at one moment. A view never changes, so threads share it without a lock."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from pydantic import TypeAdapter

from shaftwatch.errors import NotFoundError, VerificationError
from shaftwatch.identity.merkle import Frontier, Head
from shaftwatch.ledger.book import Released
from shaftwatch.ledger.identities import Identity, Key
from shaftwatch.ledger.leaves import Role
from shaftwatch.messages.envelope import Envelope, Signed
from shaftwatch.messages.frames import Frame
from shaftwatch.messages.profiles import Profile
from shaftwatch.messages.releases import ModelVersion

IDENTITY = TypeAdapter(Identity)


class UnknownSignerError(VerificationError):
    """The ledger, as far as it is known here, holds no such DID or key."""


class UnwitnessedError(VerificationError):
    """The key is in the ledger, but beyond the part that is trusted so far."""


class WrongRoleError(VerificationError):
    """The signer is known, but may not sign this kind of message."""


class RevokedError(VerificationError):
    """The signer's DID is deactivated or barred."""


class RetiredKeyError(VerificationError):
    """The key was rotated out before this message."""


class Stored[T](Mapping[str, T]):
    """JSON texts by SCID, each parsed when it is first used, so a large fleet opens quickly."""

    def __init__(self, parse: Callable[[str], T], items: dict[str, T | str]) -> None:
        self._parse, self._items = parse, items

    def __getitem__(self, scid: str) -> T:
        item = self._items[scid]
        if isinstance(item, str):
            item = self._items[scid] = self._parse(item)
        return item

    def __contains__(self, scid: object) -> bool:
        return scid in self._items

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def may_contain(self, text: str) -> list[str]:
        """The SCIDs of all items but those whose JSON is known to lack this text."""
        return [s for s, item in self._items.items() if not isinstance(item, str) or text in item]

    def updated(self, changes: Mapping[str, T | str]) -> Stored[T]:
        return Stored(self._parse, self._items | dict(changes)) if changes else self


@dataclass(frozen=True)
class View:
    """`tree` is all that was verified, and `trusted` the start of it that has its quorum.

    What ends a key counts as soon as it is verified. What grants something, a key or a release,
    counts only within `trusted`.
    """

    revision: int = 0
    tree: Frontier = field(default_factory=Frontier)
    trusted: Head = field(default_factory=Head)
    identities: Stored[Identity] = field(default_factory=lambda: Stored(IDENTITY.validate_json, {}))
    profiles: Stored[Profile] = field(
        default_factory=lambda: Stored(Profile.model_validate_json, {})
    )
    releases: Mapping[str, Released] = field(default_factory=dict)
    # The SCIDs that are asked for without opening every identity.
    edges: frozenset[str] = frozenset()
    revoked: frozenset[str] = frozenset()

    @cached_property
    def by_name(self) -> dict[str, str]:
        """Each device's SCID, in order of name."""
        names = {profile.name: scid for scid, profile in self.profiles.items()}
        return {name: names[name] for name in sorted(names)}

    @cached_property
    def active(self) -> dict[str, Profile]:
        """The profiles of the devices that are not revoked, by SCID and in order of name."""
        return {s: self.profiles[s] for s in self.by_name.values() if s not in self.revoked}

    def placed(self, site: str | None, line: str | None) -> dict[str, str]:
        """The part of `by_name` that is in this site and on this line. None is any."""
        if site is None and line is None:
            return self.by_name
        return {
            name: scid
            for name, scid in self.by_name.items()
            if site in (None, self.profiles[scid].site) and line in (None, self.profiles[scid].line)
        }

    def did(self, scid: str) -> str:
        return self.identities[scid].did

    def find_device(self, name_or_did: str) -> str:
        if name_or_did.startswith("did:webvh:"):
            scid = name_or_did.split(":")[2]
            if scid in self.profiles and self.did(scid) == name_or_did:
                return scid
        elif name_or_did in self.by_name:
            return self.by_name[name_or_did]
        raise NotFoundError(f"no device is called {name_or_did!r}")

    def key(self, scid: str, key_id: str) -> Key | None:
        return self.identities[scid].keys.get(key_id) if scid in self.identities else None

    def trusts(self, granted: Key | Released | None) -> bool:
        return granted is not None and granted.position < self.trusted.size

    def has_released(self, model: ModelVersion) -> bool:
        released = self.releases.get(model.reference)
        if released and released.hash != model.hash:
            raise VerificationError("the ledger has another hash for this version")
        return self.trusts(released)

    def open[S: Signed](self, kind: type[S], envelope: Envelope, role: Role) -> S:
        """The message in the envelope, if a DID with that role may sign it now."""
        key = self.key(envelope.scid, envelope.key_id)
        if key is None:
            raise UnknownSignerError("the signer's DID or key is not in the ledger")
        identity = self.identities[envelope.scid]
        if identity.role != role:
            raise WrongRoleError(f"the signer is not enrolled in the {role} role")
        message = kind.open(envelope, key.public)
        if identity.revoked:
            raise RevokedError("the signer is revoked")
        # Only frames have a backlog under an old key: an edge seals its outbox anew.
        if key.retired and not (
            isinstance(message, Frame)
            and key.retired.covers(message.epoch, message.seq, message.time_us / 1e6)
        ):
            raise RetiredKeyError("the signer's key has been rotated out")
        if not self.trusts(key):
            raise UnwitnessedError("the signer's key is in the ledger, but not witnessed yet")
        return message
