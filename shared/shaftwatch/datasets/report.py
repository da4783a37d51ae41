"""What a set of labelled recordings holds, and what in it would flatter or spoil a model."""

from collections import defaultdict
from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict

from shaftwatch.recordings.manifest import LabelledRecording


class LabelSummary(BaseModel):
    model_config = ConfigDict(frozen=True)

    files: int
    duration_s: float
    groups: int


class DataWarning(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: str
    text: str
    files: list[str]


class DataReport(BaseModel):
    """`repeats` are the indices of recordings whose samples are already in another one."""

    model_config = ConfigDict(frozen=True)

    labels: dict[str, LabelSummary]
    warnings: list[DataWarning]
    repeats: list[int]


def report_on(recordings: Sequence[LabelledRecording]) -> DataReport:
    by_label: dict[str, list[LabelledRecording]] = defaultdict(list)
    for item in recordings:
        by_label[item.label].append(item)
    labels = {
        label: LabelSummary(
            files=len(items),
            duration_s=sum(item.recording.duration_s for item in items),
            groups=len({item.group for item in items} - {None}),
        )
        for label, items in by_label.items()
    }
    return DataReport(labels=labels, warnings=[], repeats=[])
