"""What a set of labelled recordings holds, and what in it would flatter or spoil a model."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from pydantic import BaseModel

from shaftwatch.datasets.channels import defect_warnings, layout_warnings
from shaftwatch.datasets.duplicates import Repeat, find_repeats
from shaftwatch.datasets.findings import DataWarning, counted, named, warning
from shaftwatch.datasets.shortcuts import ByLabel, level_warnings, rate_warnings
from shaftwatch.recordings.manifest import LabelledRecording

__all__ = ["DataReport", "DataWarning", "LabelSummary", "report_on"]

# From here, of two labels, always naming the larger is right three times in four.
_IMBALANCE = 3.0


class LabelSummary(BaseModel, frozen=True):
    files: int
    duration_s: float
    groups: int


class DataReport(BaseModel, frozen=True):
    """`repeats` are the indices of recordings whose samples are already in another one."""

    labels: dict[str, LabelSummary]
    warnings: list[DataWarning]
    repeats: list[int]


def report_on(recordings: Sequence[LabelledRecording]) -> DataReport:
    """`labels` counts every recording. Balance and level are judged without the repeats."""
    repeats = find_repeats([item.recording.samples for item in recordings])
    left_out = {repeat.index for repeat in repeats}
    kept = _by_label(item for index, item in enumerate(recordings) if index not in left_out)
    return DataReport(
        labels={label: _summary(items) for label, items in _by_label(recordings).items()},
        warnings=[
            *_duplicate_warnings(recordings, repeats),
            *defect_warnings(recordings),
            *layout_warnings(recordings),
            *_imbalance_warnings(kept),
            *rate_warnings(kept),
            *level_warnings(kept),
        ],
        repeats=sorted(left_out),
    )


def _by_label(recordings: Iterable[LabelledRecording]) -> ByLabel:
    by_label = defaultdict(list)
    for item in recordings:
        by_label[item.label].append(item)
    return by_label


def _summary(items: Sequence[LabelledRecording]) -> LabelSummary:
    return LabelSummary(
        files=len(items),
        duration_s=sum(item.recording.duration_s for item in items),
        groups=len({item.group for item in items} - {None}),
    )


def _duplicate_warnings(
    recordings: Sequence[LabelledRecording], repeats: Sequence[Repeat]
) -> Iterator[DataWarning]:
    pairs = [(recordings[r.index], recordings[r.original], r.share) for r in repeats]
    if clashes := [pair for pair in pairs if pair[0].label != pair[1].label]:
        copy, original, share = clashes[0]
        yield warning(
            "duplicate",
            f"THE SAME SAMPLES HAVE TWO LABELS, in {counted(len(clashes))}: {share:.0%} of "
            f"{named([copy.file])} ({copy.label!r}) is also in {named([original.file])} "
            f"({original.label!r}). Training keeps only {original.label!r} for them, which may be "
            "the wrong one: correct the label",
            (item.file for pair in clashes for item in pair[:2]),
        )
    if copies := [pair for pair in pairs if pair[0].label == pair[1].label]:
        copy, original, share = copies[0]
        yield warning(
            "duplicate",
            f"Samples are repeated in {counted(len(copies))}: {share:.0%} of {named([copy.file])} "
            f"is also in {named([original.file])}. Training leaves repeats out, so that it is not "
            "tested on what it learnt: remove copies, and give whole recordings, not cuts of them",
            (pair[0].file for pair in copies),
        )


def _imbalance_warnings(by_label: ByLabel) -> Iterator[DataWarning]:
    seconds = {label: _summary(items).duration_s for label, items in by_label.items()}
    ranked = sorted(seconds, key=seconds.__getitem__)
    if small := [label for label in ranked if _IMBALANCE * seconds[label] < seconds[ranked[-1]]]:
        yield warning(
            "imbalance",
            f"There is little of {named(small)}: as little as {seconds[small[0]]:.3g} s, against "
            f"{seconds[ranked[-1]]:.3g} s of {ranked[-1]!r}. Record more, and judge a model by "
            "each label's recall, not by accuracy",
            (item.file for label in small for item in by_label[label]),
        )
