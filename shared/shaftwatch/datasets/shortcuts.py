"""Labels that a model can tell apart without learning anything about the machine."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, islice, pairwise

import numpy as np
from numpy.typing import NDArray

from shaftwatch.datasets.findings import DataWarning, named, warning
from shaftwatch.errors import InputError
from shaftwatch.inference.options import MAX_LABELS
from shaftwatch.recordings.manifest import LabelledRecording
from shaftwatch.recordings.recording import Recording
from shaftwatch.recordings.units import conversion_factor

ByLabel = Mapping[str, Sequence[LabelledRecording]]
Levels = NDArray[np.float64]
"""The logarithm of each window's RMS, as (windows, channels)."""

_SAME_RATE = 1.02  # a sensor's own clock is off by a percent or so
_WINDOW = 1024
_LEAST_WINDOWS = 5  # of each label on each side; with fewer, a high score may be luck
_MAX_WINDOWS = 1000
_LEVEL_SCATTER = 0.02  # a window of noise varies by this much, and keeps a covariance invertible
# A label is given away when level finds this share of its windows, and is as often right.
_GIVEN_AWAY = 0.9


def rate_warnings(by_label: ByLabel) -> Iterator[DataWarning]:
    """Two labels that share no rate. Resampling leaves each recorder's filter in the band."""
    rates = sorted({item.recording.sample_rate_hz for items in by_label.values() for item in items})
    nominal = {rate: rate for rate in rates}
    for lower, rate in pairwise(rates):
        if rate < _SAME_RATE * lower:
            nominal[rate] = nominal[lower]
    labels = defaultdict(list)
    for label, items in by_label.items():
        labels[frozenset(nominal[item.recording.sample_rate_hz] for item in items)].append(label)
    rarest = sorted(labels, key=lambda used: len(labels[used]))[:MAX_LABELS]
    for one, other in islice((p for p in combinations(rarest, 2) if p[0].isdisjoint(p[1])), 1):
        yield warning(
            "rate",
            f"Sample rate alone tells {named(labels[one])} ({min(one):g} Hz) from "
            f"{named(labels[other])} ({min(other):g} Hz), so a model may learn the recorder: "
            "record every label at the same rates",
            (item.file for label in labels[one] for item in by_label[label]),
        )


def level_warnings(by_label: ByLabel) -> Iterator[DataWarning]:
    """Fits a Gaussian to each label's window levels on one half, and scores it on the other."""
    recordings = [item.recording for items in by_label.values() for item in items]
    if len(by_label) > MAX_LABELS or len({len(each.channels) for each in recordings}) != 1:
        return
    unit = next((each.unit for each in recordings if each.unit), None)
    window = min(_WINDOW, int(np.median([len(each.samples) for each in recordings])))
    halves = {label: _halves(items, unit, window) for label, items in by_label.items()}
    halves = {label: two for label, two in halves.items() if min(map(len, two)) >= _LEAST_WINDOWS}
    if len(halves) < 2:
        return
    first, second = zip(*halves.values(), strict=True)
    confusion = (_confusion(first, second) + _confusion(second, first)) / 2
    right = confusion.diagonal()
    given = right >= _GIVEN_AWAY * np.maximum(1, confusion.sum(axis=0))
    if labels := [label for label, away in zip(halves, given, strict=True) if away]:
        yield warning(
            "level",
            f"Level alone gives away {named(labels)}: RMS names {right[given].mean():.0%} of such "
            f"held-out windows, where chance is {1 / len(halves):.0%}. Unless level means the same "
            "on every machine and mounting, train with --normalise minmax",
        )


def _halves(
    items: Sequence[LabelledRecording], unit: str | None, window: int
) -> tuple[Levels, Levels]:
    """Every second group, or else the start and the end of each file; short files take turns."""
    groups = {group: n for n, group in enumerate(dict.fromkeys(item.group for item in items))}
    sides: tuple[list[Levels], list[Levels]] = ([], [])
    for number, item in enumerate(items):
        levels = _levels(item.recording, unit, window)
        if len(groups) > 1:
            cut = len(levels) * (groups[item.group] % 2)
        else:
            cut = (len(levels) + number % 2) // 2
        sides[0].append(levels[:cut])
        sides[1].append(levels[cut:])
    first, second = (np.concatenate(side) for side in sides)
    return first[:: 1 + len(first) // _MAX_WINDOWS], second[:: 1 + len(second) // _MAX_WINDOWS]


def _levels(recording: Recording, unit: str | None, window: int) -> Levels:
    count, factor = len(recording.samples) // window, 1.0
    if unit and recording.unit:
        with suppress(InputError):  # training says so, if the units cannot be converted
            factor = conversion_factor(recording.unit, unit)
    windows = recording.samples[: count * window].reshape(count, window, len(recording.channels))
    rms = windows.std(axis=1, dtype=np.float64)
    levels: Levels = np.log(np.maximum(rms, np.finfo(np.float32).tiny)) + math.log(factor)
    return levels


def _confusion(learnt: Sequence[Levels], held_out: Sequence[Levels]) -> NDArray[np.float64]:
    """The share of each label's held-out windows that each label is given."""
    levels, costs = np.concatenate(held_out), []
    for known in learnt:
        spread = np.cov(known.T) + _LEVEL_SCATTER**2 * np.eye(known.shape[1])
        away = levels - known.mean(axis=0)
        distances = np.sum(away @ np.linalg.inv(spread) * away, axis=1)
        costs.append(distances + np.linalg.slogdet(spread)[1])
    answers = np.split(np.argmin(costs, axis=0), np.cumsum([len(part) for part in held_out])[:-1])
    return np.array([np.bincount(part, minlength=len(learnt)) / len(part) for part in answers])
