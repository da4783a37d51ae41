"""did:webvh 1.0: verifying a DID's log, entry by entry."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha256

import base58
import rfc8785

from shaftwatch.errors import InputError, VerificationError
from shaftwatch.identity.proofs import Json, verify_proof

METHOD = "did:webvh:1.0"
PLACEHOLDER = "{SCID}"
SCID_PATTERN = r"Qm[1-9A-HJ-NP-Za-km-z]{44}"
# Two labels or more and no IP address, as the method requires.
HOST_PATTERN = r"(?:[a-z0-9-]+\.)+[a-z][a-z0-9-]+"
MAX_LOG_BYTES = 4 << 20
# Far more than a DID document needs, and far less than any verifier's stack can take.
MAX_DEPTH = 20

_DID = re.compile(rf"did:webvh:({SCID_PATTERN})(?::(?:[\w.-]|%[0-9A-Fa-f]{{2}})+)+", re.ASCII)
_HOST = re.compile(rf"{HOST_PATTERN}(%3A[1-9][0-9]{{0,4}})?", re.IGNORECASE)
_FIELDS = {"versionId": str, "versionTime": str, "parameters": dict, "state": dict, "proof": list}
_PARAMETERS = {
    **{"method": str, "scid": str, "witness": dict, "ttl": int},
    **dict.fromkeys(["updateKeys", "nextKeyHashes", "watchers"], list),
    **dict.fromkeys(["portable", "deactivated"], bool),
}


@dataclass(frozen=True)
class DidState:
    """A DID as of one verified entry. `parameters` are those in force after it."""

    version_id: str
    version_time: str
    parameters: Json
    document: Json

    @property
    def did(self) -> str:
        return str(self.document["id"])

    @property
    def scid(self) -> str:
        return str(self.parameters["scid"])

    @property
    def number(self) -> int:
        return int(self.version_id.partition("-")[0])

    @property
    def time(self) -> datetime:
        return datetime.fromisoformat(self.version_time)

    @property
    def deactivated(self) -> bool:
        return bool(self.parameters.get("deactivated"))

    @property
    def promised(self) -> list[str]:
        """Under pre-rotation, the hashes of the only keys that may sign the next entry."""
        return list(self.parameters.get("nextKeyHashes", []))

    @property
    def updaters(self) -> list[str]:
        """The hashes of the keys that may sign the next entry."""
        return self.promised or [key_hash(key) for key in self.parameters["updateKeys"]]


def scid_of(did: str) -> str:
    match = _DID.fullmatch(did)
    if match is None:
        raise InputError("that is not a well-formed did:webvh DID")
    return match[1]


def location_of(did: str) -> str:
    """What follows the SCID: the host and the path where the log is served."""
    return did.split(":", 3)[3]


def multihash(data: bytes) -> str:
    return base58.b58encode(b"\x12\x20" + sha256(data).digest()).decode()


def key_hash(multikey: str) -> str:
    return multihash(multikey.encode())


@contextmanager
def well_formed(what: str) -> Iterator[None]:
    """JSON of another shape than the code expects becomes a VerificationError."""
    try:
        yield
    except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError) as e:
        raise VerificationError(f"{what} is malformed: {' '.join(repr(e).split())[:200]}") from None


def read_log(data: bytes) -> list[Json]:
    """The entries of a did.jsonl file. Nothing is verified."""
    with well_formed("the DID log"):
        return [dict(json.loads(line)) for line in data.splitlines() if line.strip()]


def write_log(entries: list[Json]) -> bytes:
    return b"".join(rfc8785.dumps(entry) + b"\n" for entry in entries)


def apply_entry(previous: DidState | None, entry: Json) -> DidState:
    """Verify the entry that follows `previous` (None for the first), and return the new state.

    It reads no clock, and leaves the proofs of DID witnesses to the resolver.
    """
    with well_formed("the log entry"):
        return _apply(previous, entry)


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise VerificationError(f"the log entry {complaint}")


def check_depth(entry: Json) -> Json:
    level: list[object] = [entry]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for node in level
            if isinstance(node, dict | list)
            for child in (node.values() if isinstance(node, dict) else node)
        ]
        if not level:
            return entry
    raise VerificationError(f"the log entry is nested more than {MAX_DEPTH} deep")


def _apply(previous: DidState | None, entry: Json) -> DidState:
    kinds = {name: type(value) for name, value in entry.items()}
    _require(kinds == _FIELDS, f"must have exactly {', '.join(_FIELDS)}")
    body = {name: value for name, value in check_depth(entry).items() if name != "proof"}
    changes = body["parameters"]
    _check_parameters(changes)
    parameters = {**previous.parameters, **changes} if previous else changes
    state = DidState(body["versionId"], body["versionTime"], parameters, body["state"])
    _require(parameters["method"] == METHOD, f"is not {METHOD}")
    _require(state.time.utcoffset() == timedelta(0), "has a time that is not in UTC")
    named = _DID.fullmatch(state.did)
    _require(named and named[1] == state.scid, "names no did:webvh DID with its SCID")
    _require(_HOST.fullmatch(state.did.split(":")[3]), "names a DID whose host is no domain name")
    if previous is None:
        draft = rfc8785.dumps({**body, "versionId": state.scid})
        draft = draft.replace(state.scid.encode(), PLACEHOLDER.encode())
        _require(multihash(draft) == state.scid, "does not hash to its SCID")
        number, link, authorised = 1, state.scid, changes["updateKeys"]
    else:
        number, link = previous.number + 1, previous.version_id
        _require(state.number == number, f"is version {state.number}, where {number} is next")
        authorised = _check_update(previous, state, changes)
    expected = f"{number}-{multihash(rfc8785.dumps({**body, 'versionId': link}))}"
    _require(state.version_id == expected, "does not hash to its versionId")
    signers = {verify_proof(body, proof) for proof in entry["proof"]}
    _require(signers and signers <= set(authorised), "is not signed by an update key")
    return state


def _check_parameters(changes: Json) -> None:
    for name, value in changes.items():
        _require(name in _PARAMETERS, "has an unknown parameter")
        texts = not isinstance(value, list) or all(isinstance(item, str) for item in value)
        _require(type(value) is _PARAMETERS[name] and texts, f"has a {name} of the wrong type")
    if rule := changes.get("witness"):
        ids = [witness["id"] for witness in rule["witnesses"]]
        _require(all(id_.startswith("did:key:") for id_ in ids), "has a witness that is no did:key")
        _require(1 <= rule["threshold"] <= len(set(ids)) == len(ids), "has a bad witness threshold")


def _check_update(previous: DidState, state: DidState, changes: Json) -> list[str]:
    """Check the rules for a later entry, and return the keys that may sign it."""
    portable = previous.parameters.get("portable")
    _require(not previous.deactivated, "follows a deactivation")
    _require(state.time > previous.time, "is not later than the one before")
    _require("scid" not in changes, "sets the SCID again")
    _require(portable or not changes.get("portable"), "makes a fixed DID portable")
    if state.did != previous.did:
        _require(portable, "moves a DID that is not portable")
        _require(previous.did in state.document.get("alsoKnownAs", []), "hides the DID's old name")
    if not previous.promised:
        return list(previous.parameters["updateKeys"])
    _require({"updateKeys", "nextKeyHashes"} <= changes.keys(), "leaves out its pre-rotation keys")
    hashes = set(map(key_hash, changes["updateKeys"]))
    _require(hashes <= set(previous.promised), "uses an update key that was not promised")
    return list(changes["updateKeys"])
