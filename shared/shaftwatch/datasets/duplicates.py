"""Finds recordings that share samples: copies, excerpts and overlapping cuts.

Whether a signal rises or falls at each step survives rescaling, and mostly survives rounding. A
stretch of such bits is a key, and the keys whose hash is small are kept as anchors, so a copy has
the same anchors wherever it was cut. Shared anchors propose an offset, and the samples decide.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from shaftwatch.recordings.recording import Samples

_KEY_BITS = 32
_STRIDE = 3  # in a finely sampled signal, neighbouring steps say the same
_ANCHOR_SPACING = 8  # in samples, on average
_MAX_ANCHORS = 2**22  # a larger set gets a wider spacing, which bounds the memory
_HASH_FACTOR = np.uint32(0x9E3779B1)  # Knuth's, which stirs every bit into the top ones
_LEAST_VOTES = 2
_MAX_PROPOSALS = 8  # for each recording, which keeps the time linear
_LEAST_SHARED = 128  # samples
_COMPARED = 8192  # at most, spread evenly over all that two recordings share
# What may be left of a copy after fitting the original to it: the error of three significant
# digits, and half a step of each one's rounding, but never more than a fifth of the signal.
_RELATIVE_ERROR = 0.003
_MOST_LEFT = 0.2
# A long recording is not given up for a few samples at its end.
_REPEATED_SHARE = 0.02


@dataclass(frozen=True)
class Repeat:
    """The recording `index` has `share` of its samples in `original`, which is no repeat."""

    index: int
    original: int
    share: float


def find_repeats(signals: Sequence[Samples]) -> list[Repeat]:
    """Of those that share samples, keeps the longest or first, and then each that adds only new."""
    order = sorted(range(len(signals)), key=lambda index: -len(signals[index]))
    ranked = [signals[index] for index in order]
    repeats = []
    for starts in _timelines(ranked):
        zero = min(starts.values())
        owners = np.full(max(starts[i] + len(ranked[i]) for i in starts) - zero, -1, np.int32)
        for rank in sorted(starts):
            span = owners[starts[rank] - zero :][: len(ranked[rank])]
            taken, counts = np.unique(span[span >= 0], return_counts=True)
            if counts.sum() > _REPEATED_SHARE * len(span):
                original, share = order[taken[counts.argmax()]], float(counts.max() / len(span))
                repeats.append(Repeat(order[rank], original, share))
            else:
                span[span < 0] = rank
    return sorted(repeats, key=lambda repeat: repeat.index)


def _timelines(signals: Sequence[Samples]) -> list[dict[int, int]]:
    """Each set of signals that were cut from one stream, with where each one starts in it."""
    lines = [{index: 0} for index in range(len(signals))]
    for first, second, offset in _proposals(signals):
        kept, joining = lines[first], lines[second]
        if kept is not joining and _same(signals[first], signals[second], offset):
            shift = kept[first] + offset - joining[second]
            if len(kept) < len(joining):
                kept, joining, shift = joining, kept, -shift
            for index, start in joining.items():
                kept[index], lines[index] = start + shift, kept
    return list({id(line): line for line in lines if len(line) > 1}.values())


def _proposals(signals: Sequence[Samples]) -> Iterator[tuple[int, int, int]]:
    """Two signals, and the sample of the first at which the second seems to start."""
    spacing = max(_ANCHOR_SPACING, sum(signal.size for signal in signals) // _MAX_ANCHORS)
    found = [_anchors(signal, spacing) for signal in signals]
    if not sum(sizes := [len(keys) for keys, _ in found]):
        return
    keys, places = (np.concatenate(parts) for parts in zip(*found, strict=True))
    order = np.argsort(keys, kind="stable")
    keys, places = keys[order], places[order]
    owners = np.repeat(np.arange(len(signals), dtype=np.int32), sizes)[order]
    # An anchor is paired with the last and the first of its key, since all pairs are too many.
    later = np.flatnonzero(keys[1:] == keys[:-1]) + 1
    heads = np.searchsorted(keys, keys[later])
    apart = heads != later - 1
    earlier, later = np.r_[later - 1, heads[apart]], np.r_[later, later[apart]]
    pairs = owners[later].astype(np.int64) * len(signals) + owners[earlier]
    votes = (pairs << 32) + (places[earlier] - places[later]) + 2**31
    votes, counts = np.unique(votes, return_counts=True)
    likely = np.flatnonzero(counts >= _LEAST_VOTES)
    proposed = defaultdict(list)
    for vote in votes[likely[np.argsort(-counts[likely], kind="stable")]].tolist():
        second, first = divmod(vote >> 32, len(signals))
        proposed[second].append((first, second, vote % 2**32 - 2**31))
    for proposals in proposed.values():
        yield from islice(proposals, _MAX_PROPOSALS)


def _anchors(signal: Samples, spacing: int) -> tuple[NDArray[np.uint32], NDArray[np.int32]]:
    """Each anchor's key, once, and the sample at which it begins."""
    keys, bits = (signal[1:] > signal[:-1]).astype(np.uint32), 1
    while bits < _KEY_BITS:
        keys = keys[: -bits * _STRIDE] | keys[bits * _STRIDE :] << np.uint32(bits)
        bits *= 2
    keys = np.minimum(keys, ~keys)  # a copy may be upside down
    chosen = (keys * _HASH_FACTOR < 2**32 // spacing) & (keys != 0)
    unique, firsts = np.unique(keys[chosen], return_index=True)
    return unique, np.nonzero(chosen)[0][firsts].astype(np.int32)


def _same(first: Samples, second: Samples, offset: int) -> bool:
    """Whether each live channel of one is a channel of the other, but for scale and rounding."""
    first, second = first[max(offset, 0) :], second[max(-offset, 0) :]
    if (shared := min(len(first), len(second))) < _LEAST_SHARED:
        return False
    rows = slice(0, shared, 1 + shared // _COMPARED)
    (one, one_error), (other, other_error) = _standard(first[rows]), _standard(second[rows])
    left = 1 - (one.T @ other / len(one)) ** 2
    matches = left <= np.minimum(one_error[:, None] + other_error, _MOST_LEFT**2)
    return bool(matches.size and matches.any(axis=int(len(matches) <= len(matches.T))).all())


def _standard(signal: Samples) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The live channels with mean 0 and variance 1, and the variance that rounding may explain."""
    values = signal[:, signal.min(axis=0) < signal.max(axis=0)].astype(np.float64)
    mean, deviation = values.mean(axis=0), values.std(axis=0)
    gaps = np.diff(np.sort(values, axis=0), axis=0)
    step = np.where(gaps > 0, gaps, np.inf).min(axis=0)
    error = (step / 2) ** 2 + _RELATIVE_ERROR**2 * (mean**2 + deviation**2)
    return (values - mean) / deviation, error / deviation**2
