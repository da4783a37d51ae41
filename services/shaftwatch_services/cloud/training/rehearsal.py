"""Samples of each label that a bundle keeps, so that tuning it on a few new ones forgets none.

Each side of the split stays that side, so the kept test samples can say what tuning has cost.
"""

from collections.abc import Sequence

import numpy as np

from shaftwatch.datasets.duplicates import find_repeats
from shaftwatch.dsp.spectra import rms
from shaftwatch.errors import InputError
from shaftwatch.inference.bundle import Bundle
from shaftwatch.inference.manifest import Signal
from shaftwatch.inference.parts import MAX_ROWS, pack_arrays, unpack_array
from shaftwatch.recordings.recording import Samples
from shaftwatch_services.cloud.training.dataset import Clip
from shaftwatch_services.cloud.training.splits import Split

# 2 MiB, as float16.
_MAX_VALUES = 2**20
# Unless the fewest stretches need more. Beyond this, none are kept.
_NEVER_MORE_VALUES = 2**22
_STRETCH_RANGE = (8, 32)
# Long enough to be drawn from at another speed.
_STRETCH_WINDOWS = 2
_WAVES, _LEVELS = "kept_waves.npy", "kept_levels.npy"


def keep(
    split: Split, labels: Sequence[str], form: Signal, rng: np.random.Generator
) -> dict[str, bytes]:
    length = _STRETCH_WINDOWS * form.window
    values = len(labels) * form.channels * length
    count = int(np.clip(min(_MAX_VALUES // values, MAX_ROWS // len(labels)), *_STRETCH_RANGE))
    if count * values > _NEVER_MORE_VALUES:
        return {}
    sides = (split.train, split.validation, split.test)
    waves = np.array(
        [
            stretch
            for label in labels
            for side, places in zip(sides, _places(count), strict=True)
            for stretch in _spread([c for c in side if c.label == label], len(places), length, rng)
        ]
    )
    # Apart from their level, since float16 has little range.
    levels = rms(waves)
    return pack_arrays({_WAVES: waves / levels, _LEVELS: np.log(levels)})


def recall(bundle: Bundle) -> Split | None:
    manifest = bundle.manifest
    if _WAVES not in bundle.files:
        return None
    labels, shape = manifest.labels, (manifest.channels, _STRETCH_WINDOWS * manifest.window)
    waves = unpack_array(bundle, _WAVES, None, *shape)
    waves *= np.exp(unpack_array(bundle, _LEVELS, len(waves), manifest.channels, 1))
    count, rest = divmod(len(waves), len(labels))
    if rest or count < _STRETCH_RANGE[0]:
        raise InputError(f"the bundle's {_WAVES} does not match its manifest")
    sides = (
        [
            Clip(
                waves[index * count + place], label, f"a kept sample of {label!r}", None, kept=True
            )
            for index, label in enumerate(labels)
            for place in places
        ]
        for places in _places(count)
    )
    return Split("kept", *sides)


def also_in(kept: Sequence[Clip], clips: Sequence[Clip]) -> list[Clip]:
    """The kept stretches whose samples these clips have too."""
    repeats = find_repeats([clip.signal.T for clip in (*clips, *kept)])
    pairs = (sorted((r.index - len(clips), r.original - len(clips))) for r in repeats)
    return [kept[second] for first, second in pairs if first < 0 <= second]


def _places(count: int) -> tuple[range, range, range]:
    validation, test = count // 8, count // 4
    train = count - validation - test
    return range(train), range(train, count - test), range(count - test, count)


def _spread(
    clips: Sequence[Clip], count: int, length: int, rng: np.random.Generator
) -> list[Samples]:
    """From as many clips as can be, and from different parts of each. Half may be older ones."""
    old, new = ([clip for clip in clips if clip.kept == kept] for kept in (True, False))
    if old and new:
        return _spread(old, count // 2, length, rng) + _spread(new, count - count // 2, length, rng)
    order = rng.permutation(len(clips)).tolist()
    rounds = -(-count // len(clips))
    stretches = []
    for number in range(count):
        signal = clips[order[number % len(clips)]].signal
        start = max(signal.shape[1] - length, 0) * (number // len(clips)) // max(rounds - 1, 1)
        stretches.append(signal.take(np.arange(start, start + length), 1, mode="wrap"))
    return stretches
