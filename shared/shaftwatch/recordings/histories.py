"""One machine's records in order: a folder of files, a pattern of names, or one array."""

from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from shaftwatch.errors import InputError
from shaftwatch.recordings.binary import columns_of, map_npy
from shaftwatch.recordings.files import blaming, check_file
from shaftwatch.recordings.folders import NUMBER, check_dates, entries
from shaftwatch.recordings.reader import read_recording, recording_from
from shaftwatch.recordings.recording import Recording

MAX_RECORDS = 1_000_000
# An array is mapped and read a record at a time, so its size costs no memory.
MAX_ARRAY_BYTES = 64 * 2**30


class RecordedHistory:
    """Reads each record only as it is reached. `signal` holds `read_recording`'s options.

    `skipped` names the files in a folder that are plainly not of the series, such as a README.
    """

    def __init__(self, source: Path, **signal: Any) -> None:
        self._source, self._signal = source, signal
        self._array: NDArray[Any] | None = None
        self.files: list[Path] = []
        self.skipped: list[str] = []
        with blaming(source):
            if source.is_dir():
                self.files, self.skipped = _series(_in_order(source, "*"))
            elif "*" in source.name and not source.exists():
                self.files = _in_order(source.parent, source.name)
            else:
                self._array = _map_records(source)
            if not 0 < len(self) <= MAX_RECORDS:
                raise InputError(f"a history has 1 to {MAX_RECORDS:,} records, not {len(self):,}")

    def __len__(self) -> int:
        return len(self.files if self._array is None else self._array)

    def __iter__(self) -> Iterator[Recording]:
        for file in self.files:
            yield read_recording(file, **self._signal)
        for index, table in enumerate(() if self._array is None else self._array):
            with blaming(f"{self._source}, record {index}"):
                recording = recording_from(columns_of(table), **self._signal)
            yield recording


def _map_records(path: Path) -> NDArray[Any]:
    check_file(path, MAX_ARRAY_BYTES)
    wanted = "a history is a folder of files, or a .npy of (records, samples, channels)"
    if path.suffix.lower() != ".npy":
        raise InputError(wanted)
    array = map_npy(path)
    if array.ndim != 3:
        raise InputError(f"its shape is {array.shape}, but {wanted}")
    return array


def _in_order(folder: Path, pattern: str) -> list[Path]:
    files = [file for file in entries(folder) if fnmatch(file.name, pattern) and not file.is_dir()]
    check_dates(files)
    return files


def _series(files: list[Path]) -> tuple[list[Path], list[str]]:
    """The numbered files, and the names of the others. Unless most are numbered, all count."""
    forms = {file: NUMBER.sub("*", file.name.casefold()) for file in files}
    numbered = Counter(form for form in forms.values() if "*" in form)
    if len(numbered) > 1:
        first, second = (form for form, _ in numbered.most_common(2))
        raise InputError(
            f"it holds more than one series of files, such as {first} and {second}: "
            "choose one as 'FOLDER/NAME*', or take them all by name as 'FOLDER/*'"
        )
    series = 2 * numbered.total() >= len(files)
    others = {file for file in files if series and forms[file] not in numbered}
    return [file for file in files if file not in others], sorted(file.name for file in others)
