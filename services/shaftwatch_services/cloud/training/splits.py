"""Dividing the data so that no sample, and where possible no group, is on two sides."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shaftwatch.errors import InputError
from shaftwatch.recordings.manifest import folded
from shaftwatch.recordings.recording import shortened
from shaftwatch_services.cloud.training.dataset import Clip

TRAIN_SHARE = 0.7
VALIDATION_SHARE = 0.1
TEST_SHARE = 0.2
_VALIDATION_SHARE_OF_REST = VALIDATION_SHARE / (1 - TEST_SHARE)
# With fewer groups than this, one more held out for validation costs too much to learn from.
_GROUPS_TO_SPARE = 8
# SPM's filters and its network each need some windows of their own.
_LEAST_TRAINING_WINDOWS = 4

Key = Callable[[Clip], str]


@dataclass(frozen=True)
class Split:
    """`name` says what keeps the test set apart: "group", "time" or "file"."""

    name: str
    train: list[Clip]
    validation: list[Clip]
    test: list[Clip]

    def __add__(self, other: Split) -> Split:
        return Split(
            self.name,
            self.train + other.train,
            self.validation + other.validation,
            self.test + other.test,
        )


def split_clips(
    clips: Sequence[Clip],
    window: int,
    seed: int,
    by: str | None = None,
    test_groups: Sequence[str] | None = None,
) -> Split:
    """By group if every label can be on each side; else by time; else, for short files, by file.

    Asking for groups, with `by` or by naming some, refuses data that cannot be split so.
    """
    if test_groups and by == "time":
        raise InputError("test groups cannot be held out of a split by time")
    labels = {clip.label for clip in clips}
    grouped = None
    if by != "time" and all(clip.group is not None for clip in clips):
        grouped = _by_group(clips, window, seed, test_groups)
        if not (lacking := _lacking(grouped, labels, window)):
            return grouped
    if by == "group" or test_groups:
        raise InputError(
            f"a split by group needs enough of {min(lacking)!r} in a test group and in another"
            if grouped
            else "a split by group needs a group for every recording"
        )
    # The last files are held out: files that were cut from one recording are listed in order.
    files = list(dict.fromkeys(clip.file for clip in reversed(clips)))
    long, short = _parted(clips, _file, {c.file for c in clips if _tail(c) < window})
    timed = Split("time", *_by_time(long, window, TRAIN_SHARE, TRAIN_SHARE + VALIDATION_SHARE))
    timed += Split("file", *_whole_sides(short, _file, files))
    if long and not _lacking(timed, labels, window):
        return timed
    by_file = _by_key("file", clips, _file, files, window)
    if not _lacking(by_file, labels, window):
        return by_file
    raise InputError(
        f"too little data for {min(_lacking(timed, labels, window))!r}: each label needs "
        f"a recording of {round(window / VALIDATION_SHARE)} samples, or several files, "
        "or a shorter window"
    )


def cut_at(clip: Clip, *shares: float) -> list[Clip]:
    """The parts of a clip between these shares of its length."""
    ends = [round(share * clip.signal.shape[1]) for share in shares]
    return [replace(clip, signal=part) for part in np.split(clip.signal, ends, axis=1)]


def _file(clip: Clip) -> str:
    return clip.file


def _tail(clip: Clip) -> int:
    return int(cut_at(clip, TRAIN_SHARE + VALIDATION_SHARE)[1].signal.shape[1])


def _by_time(clips: Sequence[Clip], window: int, *shares: float) -> list[list[Clip]]:
    """A clip that is too short to spare any of itself goes whole to the first side."""
    sides: list[list[Clip]] = [[] for _ in range(len(shares) + 1)]
    for clip in clips:
        parts = cut_at(clip, *shares)
        for side, part in zip(sides, parts if _fits(parts[0], window) else [clip], strict=False):
            if _fits(part, window):
                side.append(part)
    return sides


def _fits(clip: Clip, window: int) -> bool:
    return bool(clip.signal.shape[1] >= window)


def _by_group(
    clips: Sequence[Clip], window: int, seed: int, test_groups: Sequence[str] | None
) -> Split:
    groups = sorted({str(clip.group) for clip in clips})
    spelt = {folded(group): group for group in groups}
    for group in test_groups or ():
        if folded(group) not in spelt:
            raise InputError(f"no group is called {group!r}, only {', '.join(shortened(groups))}")
    named = {spelt[folded(group)] for group in test_groups} if test_groups else None
    order = [groups[index] for index in np.random.default_rng(seed).permutation(len(groups))]
    return _by_key("group", clips, lambda clip: str(clip.group), order, window, named)


def _by_key(
    name: str,
    clips: Sequence[Clip],
    key: Key,
    order: Sequence[str],
    window: int,
    tested: set[str] | None = None,
) -> Split:
    whole = Split(name, *_whole_sides(clips, key, order, tested))
    rest, test = _parted(clips, key, {key(clip) for clip in whole.test})
    train, validation = _by_time(rest, window, 1 - _VALIDATION_SHARE_OF_REST)
    timed = Split(name, train, validation, test)

    labels = {clip.label for clip in clips}
    spare = _fewest_keys(clips, key) >= _GROUPS_TO_SPARE
    first, second = (whole, timed) if spare else (timed, whole)
    return second if _lacking(first, labels, window) else first


def _whole_sides(
    clips: Sequence[Clip], key: Key, order: Sequence[str], tested: set[str] | None = None
) -> tuple[list[Clip], list[Clip], list[Clip]]:
    """Keys are held out in this `order`, unless those that are `tested` are given."""
    rest, test = _parted(clips, key, tested or _hold_out(clips, key, order, TEST_SHARE))
    return *_parted(rest, key, _hold_out(rest, key, order, _VALIDATION_SHARE_OF_REST)), test


def _fewest_keys(clips: Sequence[Clip], key: Key) -> int:
    """How many keys the label with the fewest has."""
    return min(Counter(label for label, _ in {(c.label, key(c)) for c in clips}).values())


def _hold_out(clips: Sequence[Clip], key: Key, order: Sequence[str], share: float) -> set[str]:
    """The first keys that make about `share` of each label's, but never a label's last."""
    labels_by_key: dict[str, set[str]] = defaultdict(set)
    for clip in clips:
        labels_by_key[key(clip)].add(clip.label)
    total = Counter(label for labels in labels_by_key.values() for label in labels)
    taken: Counter[str] = Counter()
    held = set()
    for each in order:
        labels = labels_by_key[each]
        wanted = any(taken[label] < max(1, round(share * total[label])) for label in labels)
        if wanted and all(taken[label] + 1 < total[label] for label in labels):
            held.add(each)
            taken.update(labels)
    return held


def _parted(clips: Sequence[Clip], key: Key, held: set[str]) -> tuple[list[Clip], list[Clip]]:
    return [c for c in clips if key(c) not in held], [c for c in clips if key(c) in held]


def windows_by_label(clips: Sequence[Clip], window: int) -> Counter[str]:
    windows: Counter[str] = Counter()
    for clip in clips:
        windows[clip.label] += clip.signal.shape[1] // window
    return windows


def _lacking(split: Split, labels: set[str], window: int) -> set[str]:
    windows = windows_by_label(split.train, window)
    trained = {label for label, count in windows.items() if count >= _LEAST_TRAINING_WINDOWS}
    return labels - (trained & {c.label for c in split.validation} & {c.label for c in split.test})
