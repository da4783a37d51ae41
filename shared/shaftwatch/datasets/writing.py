"""Writes a dataset into a folder of its own, so that a stopped run can go on where it was."""

import csv
import io
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shaftwatch.errors import InputError
from shaftwatch.recordings.folders import entries
from shaftwatch.recordings.listing import MANIFEST
from shaftwatch.recordings.recording import Samples

ABOUT = "README.txt"


@dataclass(frozen=True)
class Entry:
    """A row of the manifest, and how to get the samples of its `file` if that is missing."""

    row: Mapping[str, object]
    samples: Callable[[], Samples]


def write_dataset(
    folder: Path, about: str, dataset: Sequence[Entry], progress: Callable[[float, str], None]
) -> int:
    """Adds the files that are missing, the manifest last, and returns how many recordings were.

    `about` says what the dataset is. It marks the folder, so it must differ where the samples do.
    """
    mark, added = about.encode(), 0
    ours = (folder / ABOUT).is_file() and (folder / ABOUT).read_bytes() == mark
    if folder.exists() and entries(folder) and not ours:
        raise InputError(
            f"{folder} holds other files, or a dataset made with other options: "
            "give a new or empty folder with --out"
        )
    folder.mkdir(parents=True, exist_ok=True)
    for number, entry in enumerate(dataset):
        if not (path := folder / str(entry.row["file"])).exists():
            progress(number / len(dataset), path.name)
            np.save(content := io.BytesIO(), entry.samples())
            _add(folder / ABOUT, mark)
            _add(path, content.getvalue())
            added += 1
    writer = csv.DictWriter(text := io.StringIO(), list(dataset[0].row), lineterminator="\n")
    writer.writeheader()
    writer.writerows(entry.row for entry in dataset)
    # Without the mark of UTF-8, a spreadsheet garbles "µm".
    _add(folder / MANIFEST, text.getvalue().encode("utf-8-sig"))
    progress(1, MANIFEST)
    return added


def _add(path: Path, content: bytes) -> None:
    """The file appears whole or not at all. One that is there stays, with any edits."""
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
            with (part := Path(scratch, path.name)).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            part.rename(path)
