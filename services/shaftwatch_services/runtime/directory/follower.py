"""Follows the registry, believing nothing that the pinned key and the DID logs do not prove.

It takes in every leaf, since a log cut off before its deactivation would still verify, but each
only once: a consistency proof ties what it has to the signed head.
"""

import threading
import time
from collections import ChainMap
from collections.abc import Callable, MutableMapping
from contextlib import suppress
from dataclasses import replace
from typing import cast

from shaftwatch.errors import InputError, UnavailableError, VerificationError
from shaftwatch.identity.checkpoint import verify_checkpoint
from shaftwatch.identity.merkle import Head, verify_consistency
from shaftwatch.identity.notes import Verifier
from shaftwatch.ledger.book import Book, Released
from shaftwatch.ledger.evidence import Consistency
from shaftwatch.ledger.identities import Identity
from shaftwatch.ledger.quorum import Quorum
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.directory import store
from shaftwatch_services.runtime.directory.view import View
from shaftwatch_services.runtime.schemas import Changes

# How long the registry holds a request when nothing changes.
WAIT_S = 2.0
# Witnesses normally answer at once, so a longer wait is shown as a problem.
PATIENCE_S = 3.0


class Follower:
    def __init__(
        self, credentials: Credentials, database: Database, quorum: Callable[[], Quorum] = Quorum
    ) -> None:
        url = credentials.settings.url_of("registry")
        self._registry = Client("registry", url, credentials.text("service.token"), timeout_s=10)
        self._pinned, self._database, self._quorum = credentials.pinned(), database, quorum
        self._lock = threading.Lock()
        self._trusted_at = time.monotonic()
        # Why the last entries grant nothing yet.
        self.waiting: str | None = None
        database.migrate("shaftwatch_services.runtime.directory")
        self.view = store.load(database)

    def follow(self, wait_s: float = WAIT_S) -> View:
        """Wait a little for the registry to change. Its head is checked even if it does not."""
        self._registry.get("/api/v1/revision", known=self.view.revision, wait_s=wait_s)
        return self.refresh()

    def refresh(self) -> View:
        """Catch up now. If anything fails to verify, the last good view stays."""
        with self._lock:
            try:
                while self._catch_up():
                    pass
            except InputError as error:
                # Not the caller's fault: its change may well be stored, so it must keep its keys.
                what = "is refused" if isinstance(error, VerificationError) else "cannot be read"
                raise UnavailableError(f"the registry's ledger {what}: {error}") from None
            return self.view

    def keep_up(self) -> None:
        """Know at least what any replica does, so that a change through one holds at all."""
        stored = store.stored_revision(self._database)
        if self.view.revision < stored:
            with suppress(UnavailableError):
                self.refresh()
        # Reading the whole copy takes longer, but needs no registry.
        if self.view.revision < stored:
            with self._lock:
                self.view = store.load(self._database)

    def _catch_up(self) -> bool:
        """Take the new leaves and one page of profiles, and say whether there are more."""
        answer = self._registry.get("/api/v1/changes", after=self.view.revision)
        changes, seen = Changes.model_validate(answer), self.view.tree.head
        head = verify_checkpoint(changes.checkpoint, self._pinned)
        if head.size < seen.size:
            raise VerificationError(f"it was rolled back from {seen.size} entries to {head.size}")
        self._check_start(
            seen, head, f"it was rewritten or forked within its first {seen.size} entries"
        )
        if changes.revision < self.view.revision:
            raise VerificationError("its profiles were rolled back")
        while self.view.tree.size < head.size:
            self._take_leaves(head, changes.checkpoint)
        profiles = {change.scid: change.profile for change in changes.profiles}
        if not all(scid in self.view.identities for scid in profiles):
            raise VerificationError("it came with a profile for a DID that it does not hold")
        # A new device is not trusted before its profile is here.
        trusted = self.view.trusted if changes.more else self._witnessed(head, changes.cosigned)
        if (changes.revision, trusted) != (self.view.revision, self.view.trusted):
            view = replace(self.view, revision=changes.revision, trusted=trusted)
            self.view = store.save(self._database, view, changes.checkpoint, profiles=profiles)
        return changes.more

    def _check_start(self, start: Head, head: Head, complaint: str) -> None:
        if not start.size:
            return
        proof = []
        if start.size < head.size:
            answer = self._registry.get("/ledger/consistency", old=start.size, size=head.size)
            proof = Consistency.model_validate(answer).proof
        try:
            verify_consistency(start, proof, head)
        except VerificationError:
            raise VerificationError(complaint) from None

    def _take_leaves(self, head: Head, note: str) -> None:
        """Take one page, which is proved and stored by itself."""
        view, start = self.view, self.view.tree.size
        page = self._registry.get("/ledger/entries", start=start, end=head.size)
        if not page:
            raise VerificationError(f"entry {start} is missing")
        tree = view.tree.extend(leaf.encode() for leaf in page)
        self._check_start(tree.head, head, f"its entries from {start} on are not the signed ones")
        identities, releases = dict[str, Identity](), dict[str, Released]()
        # A chain writes only to its first mapping.
        book = Book(
            ChainMap(identities, cast(MutableMapping[str, Identity], view.identities)),
            ChainMap(releases, dict(view.releases)),
        )
        for position, leaf in enumerate(page, start):
            book.replay(position, leaf)
        self.view = store.save(self._database, replace(view, tree=tree), note, identities, releases)

    def _witnessed(self, head: Head, notes: list[str]) -> Head:
        """The longest start of the ledger that a quorum vouches for. It never shrinks."""
        quorum, before = self._quorum(), self.view.trusted
        trusted, vouching = before if quorum.needed else head, set[Verifier]()
        cosigned = {verify_checkpoint(note, self._pinned): note for note in notes}
        for start in sorted(cosigned, key=lambda start: -start.size):
            if start.size > trusted.size and (cosigners := quorum.cosigners(cosigned[start])):
                self._check_start(start, head, "it is a fork of the one that witnesses cosigned")
                # Whoever cosigned a longer ledger vouches for its start too.
                vouching.update(cosigners)
                if len(vouching) >= quorum.needed:
                    trusted = start
        if trusted != before or trusted == head:
            self._trusted_at, self.waiting = time.monotonic(), None
        elif time.monotonic() - self._trusted_at > PATIENCE_S:
            self.waiting = (
                f"the ledger has no quorum beyond {trusted.size} entries, so new keys and models "
                f"wait: {len(vouching)} of the {quorum.needed} witnesses needed have cosigned more"
            )
        return trusted
