"""Keeps the view in its owner's database."""

from collections.abc import Mapping
from dataclasses import asdict, replace

from sqlalchemy import select

from shaftwatch.identity.merkle import Frontier, Head
from shaftwatch.ledger.book import Released
from shaftwatch.ledger.identities import Identity
from shaftwatch.messages.profiles import Profile
from shaftwatch_services.runtime.database import Database, upsert
from shaftwatch_services.runtime.directory import tables
from shaftwatch_services.runtime.directory.view import IDENTITY, View


def load(database: Database) -> View:
    view, rows = View(), tables.identities.c
    with database.read() as connection:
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


def last_checkpoint(database: Database) -> str | None:
    with database.read() as connection:
        note: str | None = connection.scalar(select(tables.head.c.checkpoint))
    return note


def save(
    database: Database,
    view: View,
    note: str,
    identities: Mapping[str, Identity] = {},
    releases: Mapping[str, Released] = {},
    profiles: Mapping[str, Profile] = {},
) -> View:
    """Write the view with these changes, and return that. `note` signs a tree that extends it."""
    trusted = {"trusted_size": view.trusted.size, "trusted_root": view.trusted.root}
    head = {"id": 1, "revision": view.revision, "checkpoint": note, **asdict(view.tree), **trusted}
    states = {scid: IDENTITY.dump_json(identity).decode() for scid, identity in identities.items()}
    texts = {scid: profile.model_dump_json() for scid, profile in profiles.items()}
    changes = {
        tables.head: [head],
        tables.identities: [
            {"scid": scid, "role": each.role, "revoked": each.revoked, "state": states[scid]}
            for scid, each in identities.items()
        ],
        tables.releases: [{"reference": name, **asdict(each)} for name, each in releases.items()],
        tables.profiles: [{"scid": scid, "profile": text} for scid, text in texts.items()],
    }
    with database.write() as connection:
        for table, rows in changes.items():
            upsert(connection, table, rows)
    return replace(
        view,
        identities=view.identities.updated(states),
        profiles=view.profiles.updated(texts),
        releases={**view.releases, **releases},
        edges=view.edges | {scid for scid, each in identities.items() if each.role == "edge"},
        revoked=view.revoked | {scid for scid, each in identities.items() if each.revoked},
    )
