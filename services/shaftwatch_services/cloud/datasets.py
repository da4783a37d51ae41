"""Uploaded datasets: a zip of a manifest and its files, of labels' folders or of a packet log."""

import json
import secrets
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from pydantic import AwareDatetime, BaseModel, Field
from sqlalchemy import Connection, select

from shaftwatch.datasets.report import DataWarning, report_on
from shaftwatch.errors import ConflictError, InputError, NotFoundError
from shaftwatch.recordings.files import blaming, check_zip
from shaftwatch.recordings.folders import contents
from shaftwatch.recordings.listing import MANIFEST, find_manifest
from shaftwatch.recordings.manifest import LabelledRecording
from shaftwatch.trend.lives import RecordedLife
from shaftwatch_services.cloud.tables import dataset_parts as parts
from shaftwatch_services.cloud.tables import datasets, jobs
from shaftwatch_services.cloud.trainer import packet_log_in, read_training_data
from shaftwatch_services.runtime.database import Database

MAX_UNPACKED_BYTES = 4 << 30
MAX_FILES = 100_000
_PART_BYTES = 4 << 20


class Dataset(BaseModel):
    id: str = Field(examples=["9d41c2b07e5a3f18"])
    created_at: AwareDatetime
    labels: dict[str, int] = Field(
        description="Files by label, lives as failed and running, or nodes and packets.",
        examples=[{"healthy": 4, "outer_race": 4}],
    )
    duration_s: float
    warnings: list[DataWarning] = Field([], description="What the data report found.")


class Datasets:
    """They are kept in the database, where every replica can read them."""

    def __init__(self, database: Database, scratch: Path) -> None:
        self._database, self.scratch = database, scratch

    def take_in(self, folder: Path) -> None:
        """Move the datasets that an earlier release kept in this folder to the database."""
        for path in folder.glob("*/"):
            with self._database.write_in_turn() as connection:
                listed = connection.scalar(select(datasets.c.id).filter_by(id=path.name))
                stored = select(parts.c.position).filter_by(dataset=path.name).limit(1)
                if listed and connection.scalar(stored) is None:
                    with tempfile.TemporaryDirectory(dir=self.scratch) as scratch:
                        zipped = shutil.make_archive(f"{scratch}/dataset", "zip", folder, path.name)
                        with Path(zipped).open("rb") as archive:
                            _store(connection, path.name, archive)
            if listed:
                shutil.rmtree(path, ignore_errors=True)

    def add(self, archive: IO[bytes]) -> Dataset:
        dataset_id = secrets.token_hex(8)
        with tempfile.TemporaryDirectory(dir=self.scratch) as scratch:
            root = _unpack(archive, Path(scratch) / "files")
            try:
                summary = _summarise(find_manifest(root))
            except InputError as error:
                cause = str(error).replace(f"{root}/", "").replace(str(root), "the dataset")
                raise InputError(cause) from None
        row = {"id": dataset_id, "created_at": time.time()}
        with self._database.write() as connection:
            connection.execute(datasets.insert().values(**row, summary=json.dumps(summary)))
            _store(connection, dataset_id, archive)
        return Dataset.model_validate(row | summary)

    def all(self) -> list[Dataset]:
        with self._database.read() as connection:
            rows = connection.execute(select(datasets).order_by(datasets.c.created_at))
            return [
                Dataset(id=r.id, created_at=r.created_at, **json.loads(r.summary)) for r in rows
            ]

    def unpack(self, dataset_id: str, target: Path) -> Path:
        """Write its files there. Returns its manifest, or its folder if it has none."""
        with tempfile.TemporaryFile(dir=self.scratch) as archive:
            with self._database.read() as connection:
                query = select(parts.c.data).filter_by(dataset=dataset_id).order_by("position")
                archive.writelines(connection.scalars(query.execution_options(yield_per=1)))
            if not archive.tell():
                raise NotFoundError("the dataset's files are gone: upload it again")
            return find_manifest(_unpack(archive, target))

    def remove(self, dataset_id: str) -> None:
        with self._database.write() as connection:
            hold_dataset(connection, dataset_id)
            unfinished = select(jobs.c.request).where(jobs.c.state.in_(["queued", "running"]))
            if any(json.loads(r)["dataset"] == dataset_id for r in connection.scalars(unfinished)):
                raise ConflictError("a job that has not ended uses this dataset")
            connection.execute(datasets.delete().filter_by(id=dataset_id))
            connection.execute(parts.delete().filter_by(dataset=dataset_id))


def hold_dataset(connection: Connection, dataset_id: str) -> None:
    """Until the transaction ends, nobody else removes it or gives it a job."""
    if not connection.scalar(select(datasets.c.id).filter_by(id=dataset_id).with_for_update()):
        raise NotFoundError(f"no dataset has the id {dataset_id!r}")


def _store(connection: Connection, dataset_id: str, archive: IO[bytes]) -> None:
    archive.seek(0)
    for position, data in enumerate(iter(lambda: archive.read(_PART_BYTES), b"")):
        connection.execute(
            parts.insert(), {"dataset": dataset_id, "position": position, "data": data}
        )


def _summarise(manifest: Path) -> dict[str, object]:
    if log := packet_log_in(manifest):
        counts = {"nodes": len(log.nodes), "packets": sum(map(len, log.nodes.values()))}
        return {"labels": counts, "duration_s": log.end_s - log.start_s}
    data: Sequence[LabelledRecording | RecordedLife] = read_training_data(manifest, confined=True)
    labels: Counter[str] = Counter()
    duration_s = 0.0
    for item in data:
        if isinstance(item, RecordedLife):
            labels["failed" if item.failed else "running"] += 1
            duration_s += len(item.records) * item.interval_s
        else:
            labels[item.label] += 1
            duration_s += item.recording.duration_s
    report = report_on([item for item in data if isinstance(item, LabelledRecording)])
    warnings = [warning.model_dump() for warning in report.warnings]
    return {"labels": labels, "duration_s": duration_s, "warnings": warnings}


def _unpack(archive: IO[bytes], target: Path) -> Path:
    """Extract the zip, and return the folder that holds its manifest or its labels."""
    try:
        with ZipFile(archive) as zipped:
            if len(zipped.infolist()) > MAX_FILES:
                raise InputError(f"a dataset holds at most {MAX_FILES:,} files")
            with blaming("the dataset"):
                check_zip(zipped, MAX_UNPACKED_BYTES)
            # zipfile reads no further than a member's stated size, and keeps it inside `target`.
            zipped.extractall(target)
            target.mkdir(exist_ok=True)  # an empty zip makes none
    except InputError:
        raise
    # zipfile lets each decompressor's own errors through, and more on damaged headers.
    except Exception as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"the dataset cannot be unpacked as a zip file: {cause}") from None
    # Zipping a folder puts everything one level down.
    for pattern in (MANIFEST, f"*/{MANIFEST}"):
        if len(found := list(target.glob(pattern))) > 1:
            raise InputError(f"the zip file holds more than one {MANIFEST}")
        if found:
            return found[0].parent
    files, folders = contents(target)
    return folders[0] if len(folders) == 1 and not files else target
