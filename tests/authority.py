"""A ledger in memory, for tests that need no registry."""

from base64 import b64encode
from datetime import UTC, datetime, timedelta

from shaftwatch.identity import entries
from shaftwatch.identity.checkpoint import sign_checkpoint
from shaftwatch.identity.documents import Last
from shaftwatch.identity.keys import PrivateKey, to_multikey
from shaftwatch.identity.merkle import Frontier, consistency_path, inclusion_path, leaf_hash, prove
from shaftwatch.identity.notes import LOG, Verifier
from shaftwatch.identity.webvh import apply_entry
from shaftwatch.ledger.book import Book
from shaftwatch.ledger.evidence import Included
from shaftwatch.ledger.leaves import BarLeaf, DidLeaf, ReleaseLeaf, encode
from shaftwatch.messages.envelope import Signer
from shaftwatch.messages.profiles import Profile
from shaftwatch.messages.releases import Release
from shaftwatch_services.runtime.directory.view import View

START = datetime(2025, 1, 1, tzinfo=UTC)


def public(key):
    return to_multikey(key.public_key())


class Tree:
    def __init__(self, leaves):
        self.leaves = leaves

    def _grown(self, size):
        return Frontier().grow(leaf_hash(leaf.encode()) for leaf in self.leaves[:size])

    def head(self, size=None):
        return self._grown(size)[0].head

    def included(self, index):
        proof = prove(inclusion_path(index, len(self.leaves)), lambda _: self._grown(None)[1])
        return Included(index=index, leaf=self.leaves[index], proof=proof)

    def consistency(self, old):
        return prove(consistency_path(old, len(self.leaves)), lambda _: self._grown(None)[1])


class Authority(Tree):
    """Entry n is dated n minutes after START."""

    def __init__(self):
        super().__init__([])
        self.key, self.book, self.states = PrivateKey.generate(), Book(), {}
        self.log = Verifier.of("plant.example/ledger", LOG, self.key)

    @property
    def now(self):
        return START + timedelta(minutes=len(self.leaves))

    def add(self, leaf):
        self.book.enter(len(self.leaves), encode(leaf))
        self.leaves.append(encode(leaf))
        if isinstance(leaf, DidLeaf):
            self.states[leaf.scid] = apply_entry(self.states.get(leaf.scid), leaf.entry)

    def extend_log(self, signer, entry):
        self.add(DidLeaf(self.book.identities[signer.scid].role, entry))

    def enrol(self, role, keyless=False):
        key, location = PrivateKey.generate(), f"plant.example:{role}:{len(self.leaves)}"
        multikey = None if keyless else public(key)
        self.add(leaf := DidLeaf(role, entries.creation(location, multikey, self.key, self.now)))
        return Signer(leaf.scid, "key-1", key)

    def rotate(self, signer, *last, key=None):
        key, last = key or PrivateKey.generate(), Last(epoch=last[0], seq=last[1]) if last else None
        state = self.states[signer.scid]
        self.extend_log(signer, entries.rotation(state, public(key), last, self.key, self.now))
        [key_id] = self.book.identities[signer.scid].current_keys
        return Signer(signer.scid, key_id, key)

    def deactivate(self, signer):
        self.extend_log(signer, entries.deactivation(self.states[signer.scid], self.key, self.now))

    def bar(self, signer):
        self.add(BarLeaf(signer.scid, self.now.isoformat()))

    def release(self, signer, model):
        self.add(ReleaseLeaf(dict(model), b64encode(Release(model=model).sign(signer)).decode()))

    def checkpoint(self, size=None):
        return sign_checkpoint(self.head(size), self.log, self.key)

    def view(self, trusted=None):
        empty, known = View(), self.book.identities
        profiles = {s: Profile(name=s) for s, each in known.items() if each.role == "device"}
        return View(
            trusted=self.head(trusted),
            identities=empty.identities.updated(known),
            profiles=empty.profiles.updated(profiles),
            revoked=frozenset(scid for scid, each in known.items() if each.revoked),
        )
