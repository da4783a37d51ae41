import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftwatch.errors import InputError, VerificationError
from shaftwatch.identity import entries
from shaftwatch.identity.checkpoint import sign_checkpoint
from shaftwatch.identity.merkle import leaf_hash
from shaftwatch.ledger.audit import Copy, audit
from shaftwatch.ledger.leaves import DidLeaf
from shaftwatch.ledger.quorum import Quorum
from shaftwatch.messages.releases import ModelVersion
from tests.authority import Authority, Tree, public

MODEL = ModelVersion(name="pumps", version=1, hash="a" * 64)


def busy_ledger():
    ledger = Authority()
    cloud, _, *devices = map(ledger.enrol, ["cloud", "edge", *["device"] * 4])
    ledger.release(cloud, MODEL)
    ledger.rotate(devices[0], 1, 1)
    ledger.deactivate(devices[1])
    ledger.bar(devices[2])
    return ledger, cloud, devices


LEDGER, *_ = busy_ledger()
POSITIONS = st.integers(0, len(LEDGER.leaves) - 1)


def check(leaves, hashed=LEDGER.leaves, note=None, earlier=None):
    hashes = b"".join(leaf_hash(leaf.encode()) for leaf in hashed)
    copy = Copy(note or LEDGER.checkpoint(), hashes, [leaf.encode() for leaf in leaves])
    return audit(copy, LEDGER.log, Quorum(), earlier)


def test_a_sound_ledger_is_counted():
    found = check(LEDGER.leaves, earlier=LEDGER.checkpoint(3))
    assert (found.size, found.devices, found.revoked, found.releases) == (10, 4, 2, 1)


@given(st.sampled_from(["change", "drop", "move", "repeat", "cut"]), POSITIONS, st.data())
def test_any_changed_dropped_or_reordered_entry_is_found_and_named(how, position, data):
    leaves = list(LEDGER.leaves)
    if how == "change":
        at, text = data.draw(st.integers(0, len(leaves[position]) - 1)), leaves[position]
        leaves[position] = text[:at] + chr(ord(text[at]) ^ 1) + text[at + 1 :]
    elif how == "move":
        leaves.insert(data.draw(POSITIONS.filter(position.__ne__)), leaves.pop(position))
    else:
        rest = {"drop": leaves[position + 1 :], "repeat": leaves[position - 1 :], "cut": []}
        leaves[position:] = rest[how]
    first = next(n for n in range(11) if leaves[n : n + 1] != LEDGER.leaves[n : n + 1])
    with pytest.raises(VerificationError, match=f"^entry {first} "):
        check(leaves)
    with pytest.raises(VerificationError):
        check(leaves, hashed=leaves)


def test_even_the_registry_cannot_sign_a_bad_entry_or_a_rewritten_past():
    def signed(leaves, **options):
        note = sign_checkpoint(Tree(leaves).head(), LEDGER.log, LEDGER.key)
        return check(leaves, leaves, note, **options)

    with pytest.raises(VerificationError, match=r"^entry 7 .* versionId"):
        signed([leaf.replace('"lastSeq":1', '"lastSeq":2') for leaf in LEDGER.leaves])
    for leaves in (LEDGER.leaves[:9], LEDGER.leaves[:8] + LEDGER.leaves[:7:-1]):
        assert signed(leaves).size == len(leaves)
        with pytest.raises(VerificationError, match="does not extend"):
            signed(leaves, earlier=LEDGER.checkpoint())


def test_the_ledger_takes_nothing_that_would_bring_a_key_back_or_grant_a_role():
    ledger, cloud, (rotated, _, barred, plain) = busy_ledger()
    state = ledger.states[plain.scid]

    def update(role="device", **changes):
        entry = entries.update(state, state.document | changes, {}, ledger.key, ledger.now)
        ledger.add(DidLeaf(role, entry))

    swapped = state.document["verificationMethod"][0] | {"publicKeyMultibase": public(cloud.key)}
    for cause, attempt in {
        "retired key": lambda: ledger.rotate(rotated, key=rotated.key),
        "used key id": lambda: update(verificationMethod=[swapped]),
        "another role": lambda: update("cloud"),
        "malformed": lambda: update(size=1e20),
        "larger than": lambda: update(text="x" * 70_000),
        "enrolled cloud": lambda: ledger.release(plain, MODEL.model_copy(update={"version": 2})),
        "already has": lambda: ledger.release(cloud, MODEL.model_copy(update={"hash": "b" * 64})),
        "no registered device": lambda: ledger.bar(cloud),
    }.items():
        with pytest.raises(InputError, match=cause):
            attempt()
    ledger.deactivate(barred)
    assert ledger.book.identities[barred.scid].barred
