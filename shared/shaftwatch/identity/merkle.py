"""RFC 6962 Merkle trees: growing one, and making and checking its proofs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from hashlib import sha256

from shaftwatch.errors import VerificationError

HASH_BYTES = 32

# The leaves from `start` to before `end`, under one node.
Span = tuple[int, int]
# The hashes of perfect subtrees, by their place in an in-order walk: leaf n is node 2n.
Nodes = Mapping[int, bytes]


def leaf_hash(leaf: bytes) -> bytes:
    return sha256(b"\x00" + leaf).digest()


def _node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def split_hashes(joined: bytes) -> list[bytes]:
    return [joined[start : start + HASH_BYTES] for start in range(0, len(joined), HASH_BYTES)]


def _bag(peaks: Sequence[bytes]) -> bytes:
    return reduce(lambda right, left: _node_hash(left, right), reversed(peaks))


@dataclass(frozen=True)
class Head:
    """A tree at one size."""

    size: int = 0
    root: bytes = sha256(b"").digest()


@dataclass(frozen=True)
class Frontier:
    """All that is needed to extend a tree: the roots of its perfect subtrees, largest first."""

    size: int = 0
    peaks: bytes = b""

    def extend(self, leaves: Iterable[bytes]) -> Frontier:
        return self.grow(map(leaf_hash, leaves))[0]

    def grow(self, leaf_hashes: Iterable[bytes]) -> tuple[Frontier, Nodes]:
        """The larger tree, and the nodes that it completes. Those never change again."""
        size, peaks, nodes = self.size, split_hashes(self.peaks), {}
        for node in leaf_hashes:
            nodes[2 * size], width = node, 1
            # Subtrees merge as the bits of the size carry.
            while size & width:
                node, width = _node_hash(peaks.pop(), node), 2 * width
                nodes[2 * size + 1 - width] = node
            peaks.append(node)
            size += 1
        return Frontier(size, b"".join(peaks)), nodes

    @property
    def head(self) -> Head:
        return Head(self.size, _bag(split_hashes(self.peaks))) if self.size else Head()


def _descend(index: int, size: int, arrived: Callable[[int, int], bool]) -> tuple[Span, list[Span]]:
    """Walk from the root towards a leaf. Gives the last node, and the siblings from there up."""
    start, end, siblings = 0, size, list[Span]()
    while not arrived(start, end):
        middle = start + (1 << (end - start - 1).bit_length() - 1)
        if index < middle:
            siblings.insert(0, (middle, end))
            end = middle
        else:
            siblings.insert(0, (start, middle))
            start = middle
    return (start, end), siblings


def inclusion_path(index: int, size: int) -> list[Span]:
    if not 0 <= index < size:
        raise VerificationError(f"a tree of size {size} has no entry {index}")
    return _descend(index, size, lambda start, end: end - start == 1)[1]


def consistency_path(old_size: int, size: int) -> list[Span]:
    if not 0 < old_size <= size:
        raise VerificationError(f"no proof leads from size {old_size} to size {size}")
    last, siblings = _descend(old_size - 1, size, lambda _, end: end == old_size)
    # A node that starts at 0 is the old root, which the verifier has.
    return [last, *siblings] if last[0] else siblings


def _perfect_parts(start: int, end: int) -> list[int]:
    parts = []
    while start < end:
        width = 1 << (end - start).bit_length() - 1
        parts.append(2 * start + width - 1)
        start += width
    return parts


def prove(path: Sequence[Span], fetch: Callable[[list[int]], Nodes]) -> list[bytes]:
    """The proof along a path. `fetch` is asked once, for O(log n) nodes."""
    parts = [_perfect_parts(*span) for span in path]
    nodes = fetch([node for part in parts for node in part])
    return [_bag([nodes[node] for node in part]) for part in parts]


def _paired(path: Sequence[Span], proof: Sequence[bytes]) -> list[tuple[Span, bytes]]:
    if len(proof) != len(path) or any(len(node) != HASH_BYTES for node in proof):
        raise VerificationError(f"the proof must have {len(path)} SHA-256 hashes")
    return list(zip(path, proof, strict=True))


def verify_inclusion(hashed_leaf: bytes, index: int, proof: Sequence[bytes], head: Head) -> None:
    node = hashed_leaf
    for (start, _), other in _paired(inclusion_path(index, head.size), proof):
        node = _node_hash(other, node) if start < index else _node_hash(node, other)
    if len(hashed_leaf) != HASH_BYTES or node != head.root:
        raise VerificationError("the inclusion proof does not lead to the signed root")


def verify_consistency(old: Head, proof: Sequence[bytes], new: Head) -> None:
    """Raise unless the old tree, which may not be empty, is the start of the new one."""
    before = after = old.root
    for step, ((start, end), other) in enumerate(
        _paired(consistency_path(old.size, new.size), proof)
    ):
        if step == 0 and end == old.size:
            before = after = other
        elif start < old.size:
            before, after = _node_hash(other, before), _node_hash(other, after)
        else:
            after = _node_hash(after, other)
    if (before, after) != (old.root, new.root):
        raise VerificationError("the consistency proof does not join the two roots")
