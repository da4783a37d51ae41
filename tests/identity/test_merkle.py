from functools import partial
from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftwatch.errors import VerificationError
from shaftwatch.identity.merkle import (
    Frontier,
    Head,
    consistency_path,
    inclusion_path,
    leaf_hash,
    prove,
    verify_consistency,
    verify_inclusion,
)


def tree_hash(leaves):
    """RFC 6962, section 2.1, word for word."""
    if len(leaves) < 2:
        return sha256(b"\x00" + leaves[0] if leaves else b"").digest()
    split = 1 << (len(leaves) - 1).bit_length() - 1
    return sha256(b"\x01" + tree_hash(leaves[:split]) + tree_hash(leaves[split:])).digest()


@given(st.lists(st.binary(max_size=4), max_size=70), st.integers(0, 70))
def test_a_tree_grown_in_steps_has_the_root_that_the_rfc_defines(leaves, cut):
    tree = Frontier().extend(leaves[:cut]).extend(leaves[cut:])
    assert tree.head == Head(len(leaves), tree_hash(leaves))


def test_every_size_up_to_130_agrees_with_the_rfc():
    leaves = [bytes([n]) for n in range(130)]
    for size in range(131):
        assert Frontier().extend(leaves[:size]).head.root == tree_hash(leaves[:size])


def audit_path(index, leaves):
    """Section 2.1.1."""
    if len(leaves) == 1:
        return []
    split = 1 << (len(leaves) - 1).bit_length() - 1
    if index < split:
        return [*audit_path(index, leaves[:split]), tree_hash(leaves[split:])]
    return [*audit_path(index - split, leaves[split:]), tree_hash(leaves[:split])]


def subproof(old, leaves, known=True):
    """Section 2.1.2."""
    if old == len(leaves):
        return [] if known else [tree_hash(leaves)]
    split = 1 << (len(leaves) - 1).bit_length() - 1
    if old <= split:
        return [*subproof(old, leaves[:split], known), tree_hash(leaves[split:])]
    return [*subproof(old - split, leaves[split:], False), tree_hash(leaves[:split])]


def test_every_proof_in_trees_up_to_40_is_the_one_that_the_rfc_defines():
    leaves = [bytes([n]) for n in range(40)]
    nodes = Frontier().grow(map(leaf_hash, leaves))[1]
    for size in range(1, 41):
        head = Head(size, tree_hash(leaves[:size]))
        for index in range(size):
            proof = prove(inclusion_path(index, size), lambda _: nodes)
            assert proof == audit_path(index, leaves[:size])
            verify_inclusion(leaf_hash(leaves[index]), index, proof, head)
            proof = prove(consistency_path(index + 1, size), lambda _: nodes)
            assert proof == subproof(index + 1, leaves[:size])
            verify_consistency(Head(index + 1, tree_hash(leaves[: index + 1])), proof, head)


@given(st.integers(1, 2**40), st.data())
def test_a_proof_reads_a_logarithmic_number_of_nodes(size, data):
    index, asked = data.draw(st.integers(0, size - 1)), []
    for path in (inclusion_path(index, size), consistency_path(index + 1, size)):
        prove(path, lambda ids: asked.append(len(ids)) or dict.fromkeys(ids, bytes(32)))
    assert max(asked) <= 2 * size.bit_length()


@given(st.integers(2, 70), st.data())
def test_no_proof_holds_for_another_leaf_or_with_a_hash_changed_dropped_or_added(size, data):
    leaves, index = [bytes([n]) for n in range(size)], data.draw(st.integers(0, size - 2))
    head, old = Head(size, tree_hash(leaves)), Head(index + 1, tree_hash(leaves[: index + 1]))
    checks = [
        (audit_path(index, leaves), partial(verify_inclusion, leaf_hash(leaves[index]), index)),
        (subproof(index + 1, leaves), partial(verify_consistency, old)),
    ]
    for proof, check in checks:
        at = data.draw(st.integers(0, len(proof) - 1))
        for middle in ([], [bytes(32)], [proof[at]] * 2):
            with pytest.raises(VerificationError):
                check([*proof[:at], *middle, *proof[at + 1 :]], head)
    with pytest.raises(VerificationError):
        verify_inclusion(leaf_hash(leaves[index + 1]), index, checks[0][0], head)
    with pytest.raises(VerificationError):
        verify_consistency(Head(index + 1, tree_hash([*leaves[:index], b"no"])), checks[1][0], head)
