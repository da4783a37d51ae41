"""The ledger in the database: its leaves, the nodes of its tree, and its signed checkpoint."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import ColumnElement, Connection, bindparam, select

from shaftwatch.errors import InputError, NotFoundError
from shaftwatch.identity import merkle
from shaftwatch.identity.checkpoint import sign_checkpoint
from shaftwatch.identity.merkle import Frontier, Head, Span
from shaftwatch.identity.webvh import location_of
from shaftwatch.ledger.book import Book
from shaftwatch.ledger.evidence import Included, endorsed_bytes
from shaftwatch.ledger.leaves import BarLeaf, DidLeaf, Leaf, ReleaseLeaf, decode, encode
from shaftwatch.messages.releases import ModelVersion
from shaftwatch_services.registry.tables import entries, head, nodes
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.database import Database, insert_for

MAX_PAGE_ENTRIES = 1000

_find_nodes = select(nodes).where(nodes.c.id.in_(bindparam("ids", expanding=True)))


class Ledger:
    def __init__(self, credentials: Credentials, database: Database) -> None:
        self.host = credentials.text("did.host")
        self.read = database.read
        self._log, self._key = credentials.pinned(), credentials.key("ledger.pem")
        self._database = database
        # Set, and replaced, whenever this process has committed a change.
        self.next_change = threading.Event()
        with database.write() as connection:
            first = insert_for(connection, head).values(id=1, revision=0, **self._head(Frontier()))
            connection.execute(first.on_conflict_do_nothing())

    @contextmanager
    def change(self, revisions: int = 1) -> Iterator[tuple[Connection, int]]:
        """A transaction, and the first of its revisions. Changes run one at a time."""
        with self._database.write() as connection:
            bump = head.update().values(revision=head.c.revision + revisions)
            last = connection.execute(bump.returning(head.c.revision)).scalar_one()
            yield connection, last - revisions + 1
        changed, self.next_change = self.next_change, threading.Event()
        changed.set()

    def append(self, connection: Connection, leaves: Sequence[Leaf]) -> None:
        """Add leaves that are known to hold, and sign the new head, inside a `change`."""
        if not leaves:
            return
        tree = Frontier(*connection.execute(select(head.c.size, head.c.peaks)).one())
        rows = [
            {"position": position, "leaf": encode(leaf), **_filed_under(leaf)}
            for position, leaf in enumerate(leaves, tree.size)
        ]
        tree, made = tree.grow(merkle.leaf_hash(str(row["leaf"]).encode()) for row in rows)
        connection.execute(entries.insert(), rows)
        connection.execute(nodes.insert(), [{"id": i, "hash": made[i]} for i in sorted(made)])
        connection.execute(head.update().values(self._head(tree)))

    def admit(self, connection: Connection, book: Book, leaf: Leaf) -> None:
        """Add a leaf if every follower will take it. `book` holds the DIDs that it concerns."""
        book.enter(size_of(connection), encode(leaf))
        self.append(connection, [leaf])

    def revision(self) -> int:
        with self.read() as connection:
            return int(connection.execute(select(head.c.revision)).scalar_one())

    def leaves(self, start: int, end: int) -> list[str]:
        position = entries.c.position
        query = select(entries.c.leaf).where(position >= start, position < end).order_by(position)
        with self.read() as connection:
            return list(connection.scalars(query.limit(MAX_PAGE_ENTRIES)))

    def hashes(self, start: int, end: int) -> list[bytes]:
        ids = [2 * index for index in range(start, min(end, start + MAX_PAGE_ENTRIES))]
        with self.read() as connection:
            return [
                row.hash for row in connection.execute(_find_nodes.order_by("id"), {"ids": ids})
            ]

    def endorse(self, seal: bytes, signed: Head, included: Sequence[Included]) -> bytes:
        return self._key.sign(endorsed_bytes(seal, signed, included))

    def _head(self, tree: Frontier) -> dict[str, object]:
        note = sign_checkpoint(tree.head, self._log, self._key)
        return {"size": tree.size, "peaks": tree.peaks, "checkpoint": note}


def _filed_under(leaf: Leaf) -> dict[str, object]:
    match leaf:
        case DidLeaf():
            return {"scid": leaf.scid, "location": location_of(leaf.did)}
        case BarLeaf():
            return {"scid": leaf.scid, "location": ""}
        case ReleaseLeaf():
            return {"scid": "", "location": ModelVersion(**leaf.model).reference}


def size_of(connection: Connection) -> int:
    return int(connection.execute(select(head.c.size)).scalar_one())


def find(connection: Connection, which: ColumnElement[bool]) -> dict[int, str]:
    """The leaves that match, by position and in order."""
    query = select(entries.c.position, entries.c.leaf).where(which).order_by(entries.c.position)
    return {row.position: row.leaf for row in connection.execute(query)}


def history(connection: Connection, scid: str) -> tuple[Book, list[DidLeaf]]:
    """A DID's verified standing, and its log."""
    book, leaves = Book(), find(connection, entries.c.scid == scid)
    for position, text in leaves.items():
        book.replay(position, text)
    if scid not in book.identities:
        raise NotFoundError("this registry does not hold that DID")
    return book, [leaf for leaf in map(decode, leaves.values()) if isinstance(leaf, DidLeaf)]


def scid_at(connection: Connection, location: str) -> str | None:
    query = select(entries.c.scid).filter_by(location=location).limit(1)
    scid: str | None = connection.scalar(query)
    return scid


def _prove(connection: Connection, path: list[Span]) -> list[bytes]:
    def fetch(ids: list[int]) -> merkle.Nodes:
        return {row.id: row.hash for row in connection.execute(_find_nodes, {"ids": ids})}

    return merkle.prove(path, fetch)


def checked_size(connection: Connection, size: int) -> int:
    if size > (actual := size_of(connection)):
        raise InputError(f"the ledger has only {actual} entries")
    return size


def inclusion(connection: Connection, index: int, size: int) -> Included:
    proof = _prove(connection, merkle.inclusion_path(index, size))
    leaf = connection.execute(select(entries.c.leaf).filter_by(position=index)).scalar_one()
    return Included(index=index, leaf=leaf, proof=proof)


def consistency(connection: Connection, old_size: int, size: int) -> list[bytes]:
    """Every tree extends the empty one, with no proof."""
    return _prove(connection, merkle.consistency_path(old_size, size)) if old_size else []
