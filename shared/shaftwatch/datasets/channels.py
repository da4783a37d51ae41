"""Channels that are dead or clipped, or that are not the same in every file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from shaftwatch.condition.checks import find_clipping, find_gap
from shaftwatch.datasets.findings import DataWarning, Kind, counted, named, warning
from shaftwatch.recordings.manifest import LabelledRecording
from shaftwatch.recordings.recording import Samples

_DEFECTS: dict[Kind, tuple[str, str]] = {
    "flat": (
        "A channel is dead, or drops out",
        "check the sensor, and leave out those files, or that channel with --channel",
    ),
    "clipped": (
        "A channel is clipped",
        "a model may learn the clipping, so record again with a wider range, or leave them out",
    ),
}


def defect_warnings(recordings: Sequence[LabelledRecording]) -> Iterator[DataWarning]:
    found = defaultdict(list)
    for item in recordings:
        for name, samples in zip(item.recording.channels, item.recording.samples.T, strict=True):
            if defect := _defect(samples.copy(), item.recording.sample_rate_hz):
                found[defect[0]].append((item.file, name, defect[1]))
    for kind, (problem, advice) in _DEFECTS.items():
        if found[kind]:
            files, (file, name, reason) = {each[0]: None for each in found[kind]}, found[kind][0]
            example = f"{named([name])} of {named([file])} ({reason})"
            yield warning(
                kind, f"{problem}, in {counted(len(files))}, as {example}: {advice}", files
            )


def _defect(samples: Samples, rate_hz: float) -> tuple[Kind, str] | None:
    low, high = float(samples.min()), float(samples.max())
    if low == high:
        return "flat", f"every sample is {low:.4g}"
    if reason := find_clipping(samples, low, high):
        return "clipped", reason.removeprefix("clipping: ")
    return ("flat", reason) if (reason := find_gap(samples, rate_hz)) else None


def layout_warnings(recordings: Sequence[LabelledRecording]) -> Iterator[DataWarning]:
    """A model takes channels by their place. Names that differ outright may be a file's own."""
    layouts = defaultdict(list)
    for item in recordings:
        layouts[tuple(name.casefold() for name in item.recording.channels)].append(item)
    commonest = sorted(layouts, key=lambda names: -len(layouts[names]))
    places: dict[str, int] = {}
    moved, uneven = list[LabelledRecording](), list[LabelledRecording]()
    for names in commonest:
        if len(names) != len(commonest[0]):
            uneven += layouts[names]
        elif len(set(names)) == len(names) and any(
            places.setdefault(name, place) != place for place, name in enumerate(names)
        ):
            moved += layouts[names]
    for items, problem in ((uneven, "differ in number"), (moved, "come in another order")):
        if items:
            odd, usual = (
                f"{named([item.file])} has {named(item.recording.channels)}"
                for item in (items[0], layouts[commonest[0]][0])
            )
            yield warning(
                "channels",
                f"The channels {problem} in {counted(len(items))}: {odd}, but {usual}. "
                "A model reads them by place, so name the same ones in order with --channel",
                (item.file for item in items),
            )
