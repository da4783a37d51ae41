"""What the ledger says of one DID: its role, every key that it has had, and whether it ended."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, get_args

from shaftwatch.errors import VerificationError
from shaftwatch.identity.documents import Last, last_signed, signing_keys
from shaftwatch.identity.keys import PublicKey, from_multikey
from shaftwatch.identity.webvh import DidState, apply_entry
from shaftwatch.ledger.leaves import DidLeaf, Role

MAX_KEY_ID = 64


@dataclass(frozen=True)
class Retirement:
    """`position` is the rotation's place in the ledger, and `time_s` the end of its second."""

    position: int
    time_s: float
    last: Last | None

    def covers(self, epoch: int, seq: int, time_s: float) -> bool:
        """Whether something so numbered and dated was signed before the rotation.

        An earlier epoch has no recorded end. It goes by its date, or else whoever has the old key
        could open an unused epoch and speak for the present.
        """
        if self.last is None or epoch > self.last.epoch:
            return False
        return seq <= self.last.seq if epoch == self.last.epoch else time_s < self.time_s


@dataclass(frozen=True)
class Key:
    """`position` is the place in the ledger of the entry that added it."""

    multikey: str
    position: int
    retired: Retirement | None = None

    @cached_property
    def public(self) -> PublicKey:
        return from_multikey(self.multikey)


@dataclass(frozen=True)
class Identity:
    """`keys` are by fragment. Of the document, `state` keeps only the id: a fleet's are large."""

    role: Role
    state: DidState
    keys: dict[str, Key] = field(default_factory=dict)
    barred: bool = False
    # Of a DID that began with no key: the place in the ledger of its first entry.
    keyless_at: int | None = None

    @property
    def vouched_for_at(self) -> int | None:
        """Where the ledger lets an edge vouch for it. Never, once it has had a key of its own."""
        return None if self.keys else self.keyless_at

    @property
    def did(self) -> str:
        return self.state.did

    @property
    def ending(self) -> Literal["barred", "deactivated"] | None:
        return "barred" if self.barred else "deactivated" if self.state.deactivated else None

    @property
    def revoked(self) -> bool:
        return self.ending is not None

    @property
    def current_keys(self) -> dict[str, str]:
        """The Multikeys that may sign now, by fragment."""
        keys = {} if self.revoked else self.keys
        return {key_id: key.multikey for key_id, key in keys.items() if not key.retired}


def advance(previous: Identity | None, leaf: DidLeaf, position: int) -> Identity:
    """Verify a DID's next leaf. A key that it drops is retired for good."""
    state = apply_entry(previous.state if previous else None, leaf.entry)
    if leaf.role not in ((previous.role,) if previous else get_args(Role)):
        raise VerificationError("the entry gives its DID another role")
    if state.parameters.get("witness"):
        raise VerificationError("the entry asks for DID witnesses; the ledger has its own")
    listed, keys = signing_keys(state.document), dict(previous.keys if previous else {})
    for key_id, key in keys.items():
        if key_id not in listed and not key.retired:
            last = last_signed(state.document, key_id)
            retired = Retirement(position, state.time.timestamp() + 1, last)
            keys[key_id] = replace(key, retired=retired)
    spent = {key.multikey for key in keys.values() if key.retired}
    for key_id, multikey in listed.items():
        if len(key_id) > MAX_KEY_ID:
            raise VerificationError(f"the entry has a key id of over {MAX_KEY_ID} characters")
        if multikey in spent:
            raise VerificationError("the entry uses a retired key again; make a new one")
        if keys.setdefault(key_id, Key(multikey, position)).multikey != multikey:
            raise VerificationError(f"the entry gives the used key id {key_id!r} to another key")
    brief = replace(state, document={"id": state.did})
    keyless_at = previous.keyless_at if previous else None if keys else position
    return Identity(leaf.role, brief, keys, bool(previous and previous.barred), keyless_at)
