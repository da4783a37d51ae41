"""Finds a DID's log, here or at a listed peer, and verifies it."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime

from shaftwatch.errors import InputError, NotFoundError
from shaftwatch.identity.documents import key_document, web_document
from shaftwatch.identity.proofs import Json
from shaftwatch.identity.resolution import LATEST, Version, resolve_log
from shaftwatch.identity.webvh import location_of, read_log, scid_of, well_formed
from shaftwatch.ledger.leaves import BarLeaf, DidLeaf, decode
from shaftwatch_services.registry.ledger import Ledger, find, scid_at
from shaftwatch_services.registry.peers import Peers
from shaftwatch_services.registry.tables import entries

_DID = re.compile(r"did:([a-z0-9]+)(?::(?:[\w.-]|%[0-9A-Fa-f]{2})*)+(?<!:)", re.ASCII)
MAX_DID_LENGTH = 2048


class UnknownMethodError(InputError):
    """The DID is well formed, but of a method that is not resolved here."""


class Resolver:
    def __init__(self, ledger: Ledger, peers: Peers) -> None:
        self._ledger, self._peers = ledger, peers

    def resolve(self, did: str, version: Version = LATEST) -> tuple[Json, Json]:
        """The document and its metadata."""
        match = _DID.fullmatch(did) if len(did) <= MAX_DID_LENGTH else None
        if match is None:
            raise InputError("that is not a well-formed DID")
        if match[1] == "key":
            if version != LATEST:
                raise NotFoundError("a did:key has no versions")
            return key_document(did), {}
        if match[1] == "webvh":
            scid_of(did)
            return self._verify(did, location_of(did), version)
        if match[1] != "web":
            raise UnknownMethodError("this registry resolves did:webvh, did:web and did:key")
        # A did.json proves nothing, so the document is made from the verified log beside it.
        location = did.removeprefix("did:web:")
        document, metadata = self._verify(None, location, version)
        if location_of(document["id"]) != location:
            raise NotFoundError("the log at that place is another DID's")
        with well_formed("the DID document"):
            return web_document(document, metadata["scid"]), metadata

    def own_log(self, location: str) -> tuple[list[Json], Json]:
        """The entries, and what the ledger adds to the DID's metadata."""
        with self._ledger.read() as connection:
            scid = scid_at(connection, location)
            if not scid:
                raise NotFoundError("this registry holds no DID at that place")
            leaves = list(map(decode, find(connection, entries.c.scid == scid).values()))
        barred = any(isinstance(leaf, BarLeaf) for leaf in leaves)
        log = [leaf.entry for leaf in leaves if isinstance(leaf, DidLeaf)]
        return log, {"barred": True} if barred else {}

    def _verify(self, did: str | None, location: str, version: Version) -> tuple[Json, Json]:
        def witness_file() -> list[Json]:
            with suppress(NotFoundError):
                return list(json.loads(self._peers.fetch(location, "did-witness.json")))
            return []

        if location.partition(":")[0] == self._ledger.host:
            log, standing = self.own_log(location)
            if did not in (None, log[0]["state"]["id"]):
                raise NotFoundError("this registry does not hold that DID")
        else:
            log, standing = read_log(self._peers.fetch(location, "did.jsonl")), {}
        found = resolve_log(did, log, datetime.now(UTC), version, witness_file)
        return found.state.document, found.metadata | standing
