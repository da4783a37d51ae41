"""DID documents: the keys in one, and those of did:key and of the parallel did:web."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Annotated

from pydantic import BaseModel, Field

from shaftwatch.errors import InputError
from shaftwatch.identity.keys import from_multikey
from shaftwatch.identity.proofs import Json
from shaftwatch.identity.webvh import location_of

FIRST_KEY_ID = "key-1"
CONTEXT = ["https://www.w3.org/ns/did/v1", "https://w3id.org/security/multikey/v1"]
_SIGNING = ("authentication", "assertionMethod")


class Last(BaseModel, frozen=True, extra="forbid"):
    """The last frame, or an edge's last batch, that a key signed."""

    epoch: Annotated[int, Field(ge=0, lt=2**53, examples=[7])]
    seq: Annotated[int, Field(ge=0, lt=2**53, examples=[41])]

    @property
    def order(self) -> tuple[int, int]:
        return self.epoch, self.seq


def _method(did: str, key_id: str, multikey: str) -> Json:
    identity = {"id": f"{did}#{key_id}", "type": "Multikey", "controller": did}
    return {**identity, "publicKeyMultibase": multikey}


def new_document(did: str, multikey: str | None, key_id: str = FIRST_KEY_ID) -> Json:
    """A sensor that cannot sign has no key, so nothing can be signed in its name."""
    if multikey is None:
        return {"@context": CONTEXT, "id": did}
    method = _method(did, key_id, multikey)
    uses = {use: [method["id"]] for use in _SIGNING}
    return {"@context": CONTEXT, "id": did, "verificationMethod": [method], **uses}


def _key_id(document: Json, item: object) -> str:
    """The fragment of a method, or of a reference to one. Empty if it is another DID's."""
    did, _, fragment = str(item.get("id") if isinstance(item, dict) else item).partition("#")
    return fragment if did in ("", document["id"]) else ""


def _methods(document: Json) -> Iterator[tuple[str, Json]]:
    for item in (*document.get("verificationMethod", []), *document.get("assertionMethod", [])):
        if isinstance(item, dict) and (key_id := _key_id(document, item)):
            yield key_id, item


def signing_keys(document: Json) -> dict[str, str]:
    """The Ed25519 Multikeys that may sign for the DID, by fragment. Other kinds are left out."""
    allowed = {_key_id(document, item) for item in document.get("assertionMethod", [])}
    keys = {}
    for key_id, method in _methods(document):
        if key_id in allowed and "revoked" not in method:
            with suppress(InputError):
                from_multikey(multikey := str(method.get("publicKeyMultibase")))
                keys[key_id] = multikey
    return keys


def last_signed(document: Json, key_id: str) -> Last | None:
    """What the document records of a key that it retires."""
    method = dict(_methods(document)).get(key_id, {})
    if "lastEpoch" not in method:
        return None
    return Last.model_validate(
        {"epoch": method["lastEpoch"], "seq": method["lastSeq"]}, strict=True
    )


def next_key_id(key_ids: Iterable[str]) -> str:
    numbers = (re.fullmatch("key-([0-9]{1,9})", key_id) for key_id in key_ids)
    return f"key-{max((int(match[1]) for match in numbers if match), default=1) + 1}"


def rotated(document: Json, multikey: str, last: Last | None, time: str) -> Json:
    """The document with one new signing key. The old ones stay for this version, as revoked."""
    did, old = document["id"], signing_keys(document)
    new = _method(did, next_key_id([key_id for key_id, _ in _methods(document)]), multikey)
    end = {"revoked": time} | ({"lastEpoch": last.epoch, "lastSeq": last.seq} if last else {})
    changed = dict(document)
    for use in {*_SIGNING, "verificationMethod", "capabilityInvocation", "capabilityDelegation"}:
        if use in document:
            changed[use] = [
                item
                for item in document[use]
                if _key_id(document, item) not in old
                and not (isinstance(item, dict) and "revoked" in item)
            ]
    retired = [_method(did, key_id, key) | end for key_id, key in old.items()]
    changed["verificationMethod"] = [new, *retired, *changed.get("verificationMethod", [])]
    return changed | {use: [new["id"], *changed.get(use, [])] for use in _SIGNING}


def key_document(did: str) -> Json:
    """The document of an Ed25519 did:key."""
    multikey = did.removeprefix("did:key:")
    from_multikey(multikey)
    document = new_document(did, multikey, multikey)
    uses = ("capabilityInvocation", "capabilityDelegation")
    return document | dict.fromkeys(uses, document["assertionMethod"])


def _services(document: Json) -> list[Json]:
    """The document's own, and the two that did:webvh implies, which did:web has to spell out."""
    host, *path = location_of(document["id"]).split(":")
    url = "/".join(["https:/", re.sub("%3[Aa]", ":", host), *path, ""])
    implied = {
        "files": {"type": "relativeRef", "serviceEndpoint": url},
        "whois": {
            "@context": "https://identity.foundation/linked-vp/contexts/v1",
            "type": "LinkedVerifiablePresentation",
            "serviceEndpoint": f"{url}whois.vp",
        },
    }
    own = document.get("service", [])
    named = {_key_id(document, service) for service in own}
    missing = (name for name in implied if name not in named)
    return [*own, *({"id": f"{document['id']}#{name}", **implied[name]} for name in missing)]


def web_document(document: Json, scid: str) -> Json:
    """The did:web document that is published beside a did:webvh log."""
    text = json.dumps(document | {"service": _services(document)})
    web: Json = json.loads(text.replace(f"did:webvh:{scid}:", "did:web:"))
    others = [name for name in dict.fromkeys(web.get("alsoKnownAs", [])) if name != web["id"]]
    return web | {"alsoKnownAs": [*others, document["id"]]}
