"""Takes the databases one after another, in an order that leaves them consistent.

Whatever flows from one service to the next must not be missing from both, and nobody may know
more of the ledger than the registry does:

1. Edges and witnesses. A result leaves an edge's outbox only once the monitor has stored it.
2. The monitor. Like those before it, it refuses a ledger older than one that it has seen.
3. The registry.
4. The cloud. It enters a version that the ledger lacks, but could not replace one that it lacks.
5. Every other file. A key is on disk before the registry hears of it.
"""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from shutil import copyfileobj
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from shaftwatch.errors import InputError
from shaftwatch_services.runtime.backup import postgres
from shaftwatch_services.runtime.backup.layout import (
    FILES,
    MANIFEST,
    Dump,
    Manifest,
    folders_in,
    is_content,
)
from shaftwatch_services.runtime.database import postgres_url
from shaftwatch_services.runtime.settings import Service, Settings

_CENTRAL: tuple[Service, ...] = ("monitor", "registry", "cloud")
_SQLITE_HEADER = b"SQLite format 3\0"
# What SQLite and Mosquitto keep beside a database, and the files of a job that is running.
_PASSING = ("-wal", "-shm", "-journal", ".new", "/cloud/scratch")
_BUSY_S = 30


def write_backup(settings: Settings, file: IO[bytes], scratch: Path | None) -> Manifest:
    """`scratch` needs room for a copy of the largest SQLite file."""
    root, started = settings.data_dir, datetime.now(UTC)
    if not (folders := folders_in(root)):
        raise InputError(f"no stack has run in {root}: set SHAFTWATCH_DATA_DIR")
    taken, dumps = set[Path](), dict[Service, Dump]()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:

        def take_databases(folder: str) -> bool:
            found = list(filter(_is_sqlite, _walk(root / folder)))
            for path in found:
                with tempfile.TemporaryDirectory(prefix=".", dir=scratch) as temporary:
                    _add(archive, _snapshot(path, Path(temporary)), path.relative_to(root))
            taken.update(found)
            return bool(found)

        for folder in folders:
            if folder not in _CENTRAL:
                take_databases(folder)
        for service in (each for each in _CENTRAL if each in folders):
            in_files = take_databases(service)
            if url := postgres_url(settings, service):
                with postgres.transaction(url) as connection:
                    dumps[service] = postgres.dump(connection, service, archive)
            elif not in_files:
                raise InputError(
                    f"{root / service} holds no database: if the {service} runs on PostgreSQL, "
                    "set SHAFTWATCH_DATABASE_URL as for the service"
                )
        for path in (path for folder in folders for path in _walk(root / folder)):
            if path.is_dir():
                archive.mkdir(f"{FILES}/{path.relative_to(root)}", 0o700)
            elif path not in taken and not _is_sqlite(path):
                # A key that was made for a refused request is deleted again.
                with suppress(FileNotFoundError):
                    _add(archive, path, path.relative_to(root))
        manifest = Manifest(
            version=version("shaftwatch"), created_at=started, folders=folders, postgres=dumps
        )
        archive.writestr(MANIFEST, manifest.model_dump_json())
    return manifest


def _walk(folder: Path) -> Iterator[Path]:
    """Links are followed, so the backup holds what they lead to."""
    for path in sorted(folder.iterdir()):
        if is_content(path.name) and not str(path).endswith(_PASSING):
            if path.is_dir():
                yield path
                with suppress(FileNotFoundError):
                    yield from _walk(path)
            elif path.is_file():
                yield path


def _is_sqlite(path: Path) -> bool:
    with suppress(FileNotFoundError, IsADirectoryError), path.open("rb", buffering=0) as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
    return False


def _snapshot(path: Path, folder: Path) -> Path:
    """In one step, which holds up no writer and is not restarted by one."""
    try:
        with (
            closing(sqlite3.connect(path, timeout=_BUSY_S)) as source,
            closing(sqlite3.connect(folder / "copy")) as copy,
        ):
            copy.execute("PRAGMA synchronous = OFF")
            source.backup(copy)
    except sqlite3.Error as error:
        raise InputError(f"{path} cannot be copied: {error}") from None
    return folder / "copy"


def _add(archive: ZipFile, path: Path, name: Path) -> None:
    if os.fsencode(name).decode(errors="replace") != str(name):
        raise InputError(f"{path} must be renamed: its name is not UTF-8")
    with path.open("rb") as source, archive.open(f"{FILES}/{name}", "w", force_zip64=True) as copy:
        copyfileobj(source, copy, 1 << 20)
