"""Making the entries of a did:webvh log: creation, rotation and deactivation."""

import json
import secrets
from datetime import UTC, datetime, timedelta

import rfc8785

from shaftwatch.identity.documents import Last, new_document, rotated
from shaftwatch.identity.keys import PrivateKey, to_multikey
from shaftwatch.identity.proofs import Json, make_proof
from shaftwatch.identity.webvh import METHOD, PLACEHOLDER, DidState, multihash

_SECOND = timedelta(seconds=1)


def _stamp(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _next_stamp(previous: DidState, now: datetime) -> str:
    """Times must rise, and some resolvers read whole seconds only."""
    return _stamp(max(now, previous.time + _SECOND))


def wait_before_update_s(previous: DidState, now: datetime) -> float:
    """How long to wait so that the next entry need not be dated ahead of the clock."""
    return min(max((previous.time - now).total_seconds() + 1, 0), 1)


def _signed(number: int, draft: Json, key: PrivateKey) -> Json:
    entry = {**draft, "versionId": f"{number}-{multihash(rfc8785.dumps(draft))}"}
    return {**entry, "proof": [make_proof(entry, key, entry["versionTime"])]}


def random_location(host: str, role: str) -> str:
    """The path says nothing of the device, since the ledger is public."""
    return f"{host}:{role}:{secrets.token_hex(8)}"


def creation(
    location: str,
    multikey: str | None,
    update_key: PrivateKey,
    now: datetime,
    promise: str | None = None,
) -> Json:
    """The first entry of `did:webvh:{SCID}:<location>`. `promise` is the next update key's hash."""
    draft = rfc8785.dumps(
        {
            "versionId": PLACEHOLDER,
            "versionTime": _stamp(now),
            "parameters": {
                "method": METHOD,
                "scid": PLACEHOLDER,
                "updateKeys": [to_multikey(update_key.public_key())],
                "portable": True,
                **({"nextKeyHashes": [promise]} if promise else {}),
            },
            "state": new_document(f"did:webvh:{PLACEHOLDER}:{location}", multikey),
        }
    )
    return _signed(1, json.loads(draft.decode().replace(PLACEHOLDER, multihash(draft))), update_key)


def update(
    previous: DidState, document: Json, parameters: Json, update_key: PrivateKey, now: datetime
) -> Json:
    """Under pre-rotation, `update_key` is the promised key, and the entry reveals it."""
    if previous.promised:
        revealed = [to_multikey(update_key.public_key())]
        parameters = {"nextKeyHashes": [], **parameters, "updateKeys": revealed}
    draft = {
        "versionId": previous.version_id,
        "versionTime": _next_stamp(previous, now),
        "parameters": parameters,
        "state": document,
    }
    return _signed(previous.number + 1, draft, update_key)


def rotation(
    previous: DidState,
    multikey: str,
    last: Last | None,
    update_key: PrivateKey,
    now: datetime,
    promise: str | None = None,
) -> Json:
    """With no `last`, the old key is good for nothing more."""
    document = rotated(previous.document, multikey, last, _next_stamp(previous, now))
    return update(
        previous, document, {"nextKeyHashes": [promise]} if promise else {}, update_key, now
    )


def deactivation(previous: DidState, update_key: PrivateKey, now: datetime) -> Json:
    """The document loses its keys too, since some resolvers still return it."""
    document: Json = {
        key: previous.document[key] for key in ("@context", "id") if key in previous.document
    }
    return update(previous, document, {"deactivated": True, "updateKeys": []}, update_key, now)
