"""Zips the samples as they were read here, so that the cloud trains on exactly those."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from pathlib import PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from shaftwatch.errors import InputError
from shaftwatch.link.log_files import LOG_FILE, log_text
from shaftwatch.link.logs import PacketLog
from shaftwatch.recordings.manifest import LabelledRecording
from shaftwatch.recordings.recording import Recording
from shaftwatch.trend.lives import RecordedLife


def pack(data: Sequence[LabelledRecording] | Sequence[RecordedLife], archive: IO[bytes]) -> None:
    if lives := [item for item in data if isinstance(item, RecordedLife)]:
        _pack_lives(lives, archive)
    else:
        pack_recordings([item for item in data if isinstance(item, LabelledRecording)], archive)


def pack_log(log: PacketLog, archive: IO[bytes]) -> None:
    with ZipFile(archive, "w", ZIP_DEFLATED) as zipped:
        zipped.writestr(LOG_FILE, log_text(log))


def pack_recordings(recordings: Iterable[LabelledRecording], archive: IO[bytes]) -> None:
    rows: list[list[object]] = [["file", "label", "sample_rate", "unit", "rpm", "group"]]
    with ZipFile(archive, "w") as zipped:
        for index, item in enumerate(recordings):
            # Messages name the file, so it keeps its folder, which is often its label.
            path = PurePosixPath(item.file)
            file = f"{index}/{path.parent.name.strip('.') or '.'}/{path.stem}.npy".replace(
                "/./", "/"
            )
            signal = _add(zipped, file, item.recording)
            rows.append([file, item.label, *signal, _plain(item.rpm), item.group])
        _add_manifest(zipped, rows)


def _pack_lives(lives: Sequence[RecordedLife], archive: IO[bytes]) -> None:
    columns = "file sample_rate unit interval_s failed fault rpm fault_orders"
    rows: list[list[object]] = [[*columns.split()]]
    with ZipFile(archive, "w") as zipped:
        for index, life in enumerate(lives):
            folder, orders = f"life-{index + 1}", life.nameplate.orders()
            signals = {_add(zipped, f"{folder}/{n}.npy", r) for n, r in enumerate(life.records)}
            if len(signals) > 1:
                raise InputError(f"{life.name}: its records differ in rate or unit")
            course = [_plain(life.interval_s), life.failed, life.fault]
            shaft = [_plain(life.nameplate.rpm), orders and " ".join(map(str, astuple(orders)))]
            rows.append([folder, *signals.pop(), *course, *shaft])
        _add_manifest(zipped, rows)


def _add(zipped: ZipFile, file: str, recording: Recording) -> tuple[str | None, str | None]:
    """Returns the rate and the unit, for the manifest."""
    with zipped.open(file, "w", force_zip64=True) as member:
        np.save(member, recording.samples)
    return _plain(recording.sample_rate_hz), recording.unit


def _add_manifest(zipped: ZipFile, rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    zipped.writestr("manifest.csv", text.getvalue())


def _plain(number: float | None) -> str | None:
    """Nine decimals, since three could be read as a group of thousands."""
    return None if number is None else f"{number:.9f}"
