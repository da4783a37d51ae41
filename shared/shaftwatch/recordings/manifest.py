"""Labelled recordings, from a CSV file that lists them or from a subfolder for each label."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from shaftwatch.errors import InputError
from shaftwatch.recordings.files import blaming
from shaftwatch.recordings.folders import labelled_rows
from shaftwatch.recordings.listing import find_manifest, locate, number, read_rows, signal_options
from shaftwatch.recordings.reader import read_recording
from shaftwatch.recordings.recording import Recording

MAX_TOTAL_VALUES = 2**28  # 1 GiB as float32; training holds all recordings in memory
MAX_LABEL_LENGTH = 64  # labels travel in every result


@dataclass(frozen=True)
class LabelledRecording:
    """One row of a manifest. `file` is as written there, with forward slashes."""

    recording: Recording
    label: str
    file: str
    group: str | None
    rpm: float | None


def read_manifest(
    path: str | Path,
    *,
    rate: float | None = None,
    unit: str | None = None,
    channel: str | None = None,
    sensitivity: str | None = None,
    confined: bool = False,
) -> list[LabelledRecording]:
    """Reads a manifest and every recording that it lists.

    A folder stands for its manifest.csv, or else holds LABEL/FILE or LABEL/GROUP/FILE.
    `rate` (in Hz), `unit` and `sensitivity` fill in for rows that lack them. `confined` refuses
    files outside the manifest's folder, for manifests that come from someone else.
    """
    path = find_manifest(Path(path))
    items: list[LabelledRecording] = []
    total_values = 0
    with blaming(path):
        if path.is_dir():
            folder, rows = path, [(0, row) for row in labelled_rows(path, confined)]
        else:
            folder, rows = path.parent, list(read_rows(path, "label"))
        for line, row in rows:
            with blaming(f"line {line}") if line else nullcontext():
                label = _label(row["label"])
                file = row["file"].replace("\\", "/")
                source = locate(folder, file, confined)
                rpm = number(row, "rpm")
                signal = signal_options(row, rate, unit, channel, sensitivity)
                recording = read_recording(source, **signal)
                total_values += recording.samples.size
                if total_values > MAX_TOTAL_VALUES:
                    raise InputError(f"the recordings hold more than {MAX_TOTAL_VALUES:,} values")
            items.append(LabelledRecording(recording, label, file, row["group"] or None, rpm))
        if not items:
            raise InputError("it lists no recordings")
    labels = _usual_spellings(item.label for item in items)
    groups = _usual_spellings(item.group for item in items if item.group)
    return [
        replace(item, label=labels[item.label], group=groups.get(item.group or ""))
        for item in items
    ]


def _usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """Maps names that differ only in letter case or width to the commonest, or the lower-case."""
    counts = Counter(names)
    usual = {folded(name): name for name in sorted(counts, key=lambda n: (counts[n], n))}
    return {name: usual[folded(name)] for name in counts}


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _label(text: str) -> str:
    # An accent or a space can be typed in several ways, which must not make several classes.
    label = " ".join(unicodedata.normalize("NFC", text).split())
    if not (0 < len(label) <= MAX_LABEL_LENGTH and label.isprintable()) or "\n" in text:
        raise InputError(
            f"a label is 1 to {MAX_LABEL_LENGTH} printable characters, "
            f"not {text[: 2 * MAX_LABEL_LENGTH]!r}"
        )
    return label
