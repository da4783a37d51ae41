"""What is added to the ledger after a registration: rotations, revocations and releases."""

import time
from base64 import b64encode
from datetime import UTC, datetime

from sqlalchemy import Connection

from shaftwatch.errors import ConflictError, InputError
from shaftwatch.identity import entries as log_entries
from shaftwatch.identity.keys import parse_public_key, to_multikey
from shaftwatch.identity.proofs import Json
from shaftwatch.identity.resolution import check_not_ahead
from shaftwatch.identity.webvh import DidState, apply_entry, key_hash
from shaftwatch.ledger.book import Book
from shaftwatch.ledger.leaves import BarLeaf, DidLeaf, ReleaseLeaf, Role, decode
from shaftwatch.messages.envelope import Envelope
from shaftwatch.messages.releases import Release
from shaftwatch_services.registry import claims
from shaftwatch_services.registry.ledger import Ledger, find, history, scid_at
from shaftwatch_services.registry.tables import entries
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.edge_names import FIRST, NAMED
from shaftwatch_services.runtime.schemas import Enrolment, Rotation


def _latest(book: Book, log: list[DidLeaf]) -> DidState:
    """The verified state with its whole document."""
    state = book.identities[log[0].scid].state
    return DidState(state.version_id, state.version_time, state.parameters, log[-1].entry["state"])


class Lifecycle:
    """Each change can be asked for again, and then adds nothing."""

    def __init__(self, credentials: Credentials, ledger: Ledger) -> None:
        self._update_key, self._ledger = credentials.key("update.pem"), ledger

    def enrol(self, leaf: DidLeaf) -> None:
        """Append a service's first entry."""
        with self._ledger.change() as (connection, _):
            if not find(connection, entries.c.scid == leaf.scid):
                self._ledger.admit(connection, Book(), leaf)

    def enrol_edge(self, enrolment: Enrolment) -> DidLeaf:
        """A name is used once, so that old results and alarms keep their meaning."""
        multikey, name = to_multikey(parse_public_key(enrolment.public_key)), enrolment.name
        location = self._ledger.host + NAMED + name
        with self._ledger.change() as (connection, _):
            if scid := scid_at(connection, location):
                book, log = history(connection, scid)
                if multikey in book.identities[scid].current_keys.values():
                    return log[0]
            if scid or name == FIRST:
                raise ConflictError(f"the name {name!r} is taken by an edge, or by a retired one")
            leaf = DidLeaf(
                "edge", log_entries.creation(location, multikey, self._update_key, _now())
            )
            self._ledger.admit(connection, Book(), leaf)
        return leaf

    def rotate(self, scid: str, rotation: Rotation) -> None:
        multikey = to_multikey(parse_public_key(rotation.public_key))
        self._wait_for_a_new_second(scid)
        with self._ledger.change() as (connection, _):
            book, log = history(connection, scid)
            identity, state = book.identities[scid], _latest(book, log)
            if identity.revoked:
                raise ConflictError(f"the {identity.role} is revoked, so it takes no new key")
            if identity.vouched_for_at is not None:
                raise ConflictError(
                    "the edge vouches for this sensor, which has no key to rotate; "
                    "`shaftwatch sensor login` gives it a new password"
                )
            if state.number > 1 and multikey in identity.current_keys.values():
                return
            if not self._may_update(state):
                raise ConflictError("the DID's owner holds its update key, and must sign the entry")
            entry = log_entries.rotation(
                state, multikey, rotation.last, self._update_key, _now(), rotation.next_key_hash
            )
            self._ledger.admit(connection, book, DidLeaf(identity.role, entry))

    def revoke(self, scid: str, role: Role = "device") -> None:
        """Deactivate a DID or, where its owner holds the update key, bar the device."""
        self._wait_for_a_new_second(scid)
        with self._ledger.change() as (connection, _):
            book, log = _in_role(connection, scid, role)
            state = _latest(book, log)
            if book.identities[scid].revoked:
                return
            claims.release(connection, scid)
            if self._may_update(state):
                entry = log_entries.deactivation(state, self._update_key, _now())
                self._ledger.admit(connection, book, DidLeaf(role, entry))
            else:
                self._ledger.admit(
                    connection, book, BarLeaf(scid, _now().isoformat("T", "seconds"))
                )

    def submit(self, scid: str, entry: Json) -> None:
        """Append an entry that the DID's owner signed."""
        with self._ledger.change() as (connection, _):
            book, log = _in_role(connection, scid, "device")
            if any(entry == leaf.entry for leaf in log):
                return
            state = apply_entry(_latest(book, log), entry)
            check_not_ahead(state, _now())
            if state.did != log[0].did:
                raise InputError("the entry moves the DID, and this registry holds only its own")
            self._ledger.admit(connection, book, DidLeaf("device", entry))

    def release(self, signature: bytes) -> None:
        envelope = Envelope.parse(signature)
        model = Release.from_payload(envelope.payload).model
        leaf = ReleaseLeaf(model.model_dump(), b64encode(signature).decode())
        with self._ledger.change() as (connection, _):
            known = list(
                map(decode, find(connection, entries.c.location == model.reference).values())
            )
            if not known:
                self._ledger.admit(connection, history(connection, envelope.scid)[0], leaf)
            elif known != [leaf]:
                raise ConflictError(f"the ledger has another release of {model.reference}")

    def _may_update(self, state: DidState) -> bool:
        return key_hash(to_multikey(self._update_key.public_key())) in state.updaters

    def _wait_for_a_new_second(self, scid: str) -> None:
        with self._ledger.read() as connection:
            state = _latest(*history(connection, scid))
        time.sleep(log_entries.wait_before_update_s(state, _now()))


def _in_role(connection: Connection, scid: str, role: Role) -> tuple[Book, list[DidLeaf]]:
    book, log = history(connection, scid)
    if log[0].role != role:
        raise InputError("that DID is not a device's" if role == "device" else "that is no edge")
    return book, log


def _now() -> datetime:
    return datetime.now(UTC)
