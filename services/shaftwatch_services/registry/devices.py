"""Devices: a DID in the ledger, and a profile beside it."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError
from sqlalchemy import Connection, select

from shaftwatch.errors import ConflictError, InputError, NotFoundError, describe
from shaftwatch.identity.keys import parse_public_key, to_multikey
from shaftwatch.identity.resolution import check_not_ahead
from shaftwatch.identity.webvh import location_of
from shaftwatch.ledger.book import Book
from shaftwatch.ledger.leaves import DidLeaf, encode, new_identity
from shaftwatch.messages.profiles import Profile
from shaftwatch_services.registry import claims
from shaftwatch_services.registry.checkpoints import Checkpoints
from shaftwatch_services.registry.ledger import Ledger, history, scid_at
from shaftwatch_services.registry.tables import devices
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.schemas import Changes, ProfileChange, Registration

MAX_PAGE_PROFILES = 5000
_SIGNS_FOR_ITSELF = "a device with its own key takes no mapping: it never accepts unsigned data"


class Devices:
    def __init__(self, credentials: Credentials, ledger: Ledger) -> None:
        self._update_key = credentials.key("update.pem")
        self._ledger = ledger

    def check(self, registrations: Sequence[Registration]) -> list[str | None]:
        """The DIDs of those that are registered already. A key may be left out."""
        with self._ledger.read() as connection:
            return _registered(connection, registrations)

    def register(self, registrations: Sequence[Registration]) -> list[str]:
        """All or none. The same registration again gives the same DID."""
        logs = [self._first_leaves(registration) for registration in registrations]
        with self._ledger.change(len(logs)) as (connection, first_revision):
            dids = _registered(connection, registrations)
            leaves, rows, taken = list[DidLeaf](), [], set[str]()
            for number, (registration, log) in enumerate(zip(registrations, logs, strict=True)):
                if dids[number]:
                    continue
                if registration.log:
                    location = location_of(log[0].did)
                    if location in taken or scid_at(connection, location):
                        raise ConflictError(f"another DID already has its log at {location}")
                    taken.add(location)
                if mapping := registration.profile.mapping:
                    claims.claim(connection, log[0].scid, mapping)
                leaves += log
                rows.append(
                    {"scid": log[0].scid, **_row(registration.profile, first_revision + number)}
                )
            self._ledger.append(connection, leaves)
            if rows:
                connection.execute(devices.insert(), rows)
        return [did or log[0].did for did, log in zip(dids, logs, strict=True)]

    def _first_leaves(self, registration: Registration) -> list[DidLeaf]:
        host = self._ledger.host
        if registration.profile.mapping:
            if registration.public_key is not None or registration.log:
                raise InputError(_SIGNS_FOR_ITSELF)
            return [new_identity("device", host, None, self._update_key)]
        if registration.public_key is not None:
            key = parse_public_key(registration.public_key)
            return [new_identity("device", host, key, self._update_key)]
        if not registration.log:
            raise InputError(
                f"{registration.profile.name!r} needs a public_key, or its owner's log"
            )
        book, leaves = Book(), [DidLeaf("device", entry) for entry in registration.log]
        for position, leaf in enumerate(leaves):
            book.enter(position, encode(leaf))
        identity, place = (
            book.identities[leaves[0].scid],
            rf"{re.escape(host)}:device:\w[\w-]{{0,63}}",
        )
        check_not_ahead(identity.state, datetime.now(UTC))
        one_did = all(leaf.did == identity.did for leaf in leaves)
        if not (one_did and re.fullmatch(place, location_of(identity.did), re.ASCII)):
            raise InputError(f"the log must be of one DID, did:webvh:{{SCID}}:{host}:device:{{id}}")
        if not identity.current_keys:
            raise InputError("the DID is deactivated, or its assertionMethod has no Ed25519 key")
        return leaves

    def update(self, scids: Sequence[str], changes: dict[str, Any]) -> None:
        """Set these fields of all these profiles, or of none. A null resets a field."""
        with self._ledger.change(len(scids)) as (connection, first_revision):
            for revision, scid in enumerate(scids, first_revision):
                _update(connection, scid, changes, revision)

    def changes(self, after: int) -> Changes:
        with self._ledger.read() as connection:
            # The head is read first and bounds the profiles, so its checkpoint covers them all.
            signed = Checkpoints.read(connection)
            new = select(devices).where(devices.c.revision.between(after + 1, signed.revision))
            rows = connection.execute(
                new.order_by(devices.c.revision).limit(MAX_PAGE_PROFILES)
            ).all()
        more = len(rows) == MAX_PAGE_PROFILES
        return Changes(
            revision=rows[-1].revision if more else signed.revision,
            more=more,
            profiles=[
                ProfileChange(scid=row.scid, profile=Profile.model_validate_json(row.profile))
                for row in rows
            ],
            checkpoint=signed.bare,
            cosigned=list(signed.cosigned.values()),
        )


def _update(connection: Connection, scid: str, changes: dict[str, Any], revision: int) -> None:
    stored = connection.scalar(select(devices.c.profile).where(devices.c.scid == scid))
    if stored is None:
        raise NotFoundError("no device has that SCID")
    fields = Profile.model_validate_json(stored).model_dump() | changes
    # An unknown field stays in, even as a null, so that it is refused.
    kept = {k: v for k, v in fields.items() if v is not None or k not in Profile.model_fields}
    try:
        profile = Profile.model_validate(kept)
    except ValidationError as error:
        raise InputError(describe(error.errors())) from None
    profile.check()
    owner = connection.scalar(select(devices.c.scid).filter_by(name=profile.name))
    if owner not in (None, scid):
        raise _name_taken(profile)
    if "mapping" in changes:
        _remap(connection, scid, profile)
    update = devices.update().where(devices.c.scid == scid)
    connection.execute(update.values(_row(profile, revision)))


def _remap(connection: Connection, scid: str, profile: Profile) -> None:
    identity = history(connection, scid)[0].identities[scid]
    if identity.vouched_for_at is None:
        if profile.mapping:
            raise InputError(_SIGNS_FOR_ITSELF)
    elif profile.mapping is None:
        raise InputError("a sensor with no key needs its mapping; revoke it to end its data")
    elif identity.revoked:
        raise ConflictError("the sensor is revoked, so it takes no new mapping")
    else:
        claims.claim(connection, scid, profile.mapping)


def _registered(connection: Connection, registrations: Sequence[Registration]) -> list[str | None]:
    """Raise if a profile cannot be used, or its name belongs to something else."""
    names = Counter(registration.profile.name for registration in registrations)
    if twice := [name for name, count in names.items() if count > 1]:
        raise InputError(f"{twice[0]!r} is listed twice")
    rows = connection.execute(select(devices).where(devices.c.name.in_(names))).all()
    stored, dids = {row.name: row for row in rows}, list[str | None]()
    for registration in registrations:
        profile, key, log = registration.profile, registration.public_key, registration.log
        profile.check()
        if (row := stored.get(profile.name)) is None:
            dids.append(None)
            continue
        book, leaves = history(connection, row.scid)
        identity = book.identities[row.scid]
        keys = identity.current_keys.values()
        alive = not identity.revoked if profile.mapping else bool(keys)
        same_key = to_multikey(parse_public_key(key)) in keys if key else alive
        same_log = [leaf.entry for leaf in leaves[: len(log or [])]] == (log or [])
        if not (same_key and same_log and Profile.model_validate_json(row.profile) == profile):
            raise _name_taken(profile)
        dids.append(leaves[0].did)
    return dids


def _name_taken(profile: Profile) -> ConflictError:
    return ConflictError(f"a device called {profile.name!r} is already registered")


def _row(profile: Profile, revision: int) -> dict[str, object]:
    return {"name": profile.name, "profile": profile.model_dump_json(), "revision": revision}
