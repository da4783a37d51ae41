"""Keeps the view in its owner's database, which the owner's replicas may share."""

from collections.abc import Mapping
from dataclasses import asdict, replace

from sqlalchemy import Connection, select

from shaftwatch.errors import VerificationError
from shaftwatch.identity.merkle import Frontier, Head
from shaftwatch.ledger.book import Released
from shaftwatch.ledger.identities import Identity
from shaftwatch.messages.profiles import Profile
from shaftwatch_services.runtime.database import Database, upsert
from shaftwatch_services.runtime.directory import tables
from shaftwatch_services.runtime.directory.view import IDENTITY, View

_REVISION = select(tables.head.c.revision)


def load(database: Database) -> View:
    view, rows = View(), tables.identities.c
    # In turn, or a replica could write between these queries.
    with database.write_in_turn() as connection:
        head = connection.execute(select(tables.head)).first()
        if head is None:
            return view
        # Row by row: a list of them all would keep the garbage collector busy for as long again.
        states, edges, revoked = dict[str, str](), set[str](), set[str]()
        query = select(*rows["scid", "role", "revoked", "state"])
        for scid, role, ended, state in connection.execute(query):
            states[scid] = state
            if role == "edge":
                edges.add(scid)
            if ended:
                revoked.add(scid)
        profiles = {row[0]: row[1] for row in connection.execute(select(tables.profiles))}
        releases = connection.execute(select(tables.releases))
        return View(
            head.revision,
            Frontier(head.size, head.peaks),
            Head(head.trusted_size, head.trusted_root),
            view.identities.updated(states),
            view.profiles.updated(profiles),
            {row.reference: Released(row.hash, row.position) for row in releases},
            frozenset(edges),
            frozenset(revoked),
        )


def stored_revision(database: Database) -> int:
    with database.read() as connection:
        return connection.scalar(_REVISION) or 0


def last_checkpoint(database: Database) -> str | None:
    with database.read() as connection:
        note: str | None = connection.scalar(select(tables.head.c.checkpoint))
    return note


def _advance(connection: Connection, view: View, note: str) -> tuple[bool, bool]:
    """Move the stored head on, and say whether the view has more leaves, and more profiles.

    Each replica verifies everything itself, and saves each step. So what is stored is never behind
    the view's last step, and a replica that is slower than another has nothing to add.
    """
    tree = {**asdict(view.tree), "checkpoint": note}
    trusted = {"trusted_size": view.trusted.size, "trusted_root": view.trusted.root}
    stored = connection.execute(select(tables.head)).first()
    if stored is None:
        first = {"id": 1, "revision": view.revision, **tree, **trusted}
        connection.execute(tables.head.insert(), first)
        return True, True
    if stored.size == view.tree.size and stored.peaks != view.tree.peaks:
        raise VerificationError("it is a fork of the one that another replica was shown")
    changes: dict[str, object] = {"revision": max(view.revision, stored.revision)}
    changes |= tree if view.tree.size >= stored.size else {}
    changes |= trusted if view.trusted.size >= (stored.trusted_size or 0) else {}
    connection.execute(tables.head.update().values(changes))
    return view.tree.size > stored.size, view.revision > stored.revision


def save(
    database: Database,
    view: View,
    note: str,
    identities: Mapping[str, Identity] = {},
    releases: Mapping[str, Released] = {},
    profiles: Mapping[str, Profile] = {},
) -> View:
    """Write the view with these changes, and return that. `note` signs a tree that extends it."""
    states = {scid: IDENTITY.dump_json(identity).decode() for scid, identity in identities.items()}
    texts = {scid: profile.model_dump_json() for scid, profile in profiles.items()}
    with database.write_in_turn() as connection:
        more_leaves, more_profiles = _advance(connection, view, note)
        if more_leaves:
            rows = [
                {"scid": scid, "role": each.role, "revoked": each.revoked, "state": states[scid]}
                for scid, each in identities.items()
            ]
            upsert(connection, tables.identities, rows)
            rows = [{"reference": name, **asdict(each)} for name, each in releases.items()]
            upsert(connection, tables.releases, rows)
        if more_profiles:
            rows = [{"scid": scid, "profile": text} for scid, text in texts.items()]
            upsert(connection, tables.profiles, rows)
    return replace(
        view,
        identities=view.identities.updated(states),
        profiles=view.profiles.updated(texts),
        releases={**view.releases, **releases},
        edges=view.edges | {scid for scid, each in identities.items() if each.role == "edge"},
        revoked=view.revoked | {scid for scid, each in identities.items() if each.revoked},
    )
