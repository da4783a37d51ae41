"""Puts a backup in place. Nothing changes until all of it has been read, and nothing is deleted."""

import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile

from sqlalchemy import Connection

from shaftwatch.errors import InputError
from shaftwatch.recordings.files import check_zip
from shaftwatch_services.runtime.backup import postgres
from shaftwatch_services.runtime.backup.layout import (
    FILES,
    MANIFEST,
    TABLES,
    Manifest,
    folders_in,
    is_content,
    is_folder_name,
    read_manifest,
)
from shaftwatch_services.runtime.database import postgres_url
from shaftwatch_services.runtime.files import exclusively
from shaftwatch_services.runtime.provision import DATABASE_OWNERS
from shaftwatch_services.runtime.settings import Service, Settings


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    # The name of the hidden folders, and of the schema, that hold what was there before.
    set_aside: str | None


def restore_backup(settings: Settings, file: IO[bytes], set_aside: bool) -> Restored:
    root, aside = settings.data_dir, f"before_restore_{datetime.now(UTC):%Y%m%d_%H%M%S_%f}"
    with _reading(file) as archive, ExitStack() as held:
        manifest = read_manifest(archive, version("shaftwatch"))
        _check_names(archive, manifest)
        urls = _database_urls(settings, manifest)
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        check_zip(archive, 1 << 60)
        running = f"a stack is running in {root}: stop it, or set another SHAFTWATCH_DATA_DIR"
        for lock in (root / ".up.lock", *(root / name / ".lock" for name in folders_in(root))):
            held.enter_context(exclusively(lock, running))
        folders = [root / name for name in manifest.folders]
        with ExitStack() as transactions:
            by_url = {
                url: transactions.enter_context(postgres.transaction(url))
                for url in set(urls.values())
            }
            databases = {service: by_url[url] for service, url in urls.items()}
            if any(map(postgres.is_in_use, by_url.values())):
                raise InputError("services are using the database: stop them all first")
            if (taken := _taken(folders, databases)) and not set_aside:
                raise InputError(
                    f"{taken} already holds data: restore somewhere empty, or give --set-aside to "
                    "keep that data beside the restored"
                )
            _check_room(archive, root)
            staged = {folder: held.enter_context(_staging(folder)) for folder in folders}
            _unpack(archive, {folder.name: place for folder, place in staged.items()})
            for service, connection in databases.items():
                postgres.set_aside(connection, service, aside)
                postgres.load(connection, service, manifest.postgres[service], archive)
        # Within each folder, since one may be a volume of its own.
        for folder, place in staged.items():
            for path in _content(folder):
                (folder / f".{aside}").mkdir(mode=0o700, exist_ok=True)
                path.rename(folder / f".{aside}" / path.name)
            for path in _content(place):
                path.rename(folder / path.name)
        os.sync()
    return Restored(manifest, aside if taken else None)


@contextmanager
def _reading(file: IO[bytes]) -> Iterator[ZipFile]:
    try:
        with ZipFile(file) as archive:
            yield archive
    # zipfile raises all of these for damaged headers, and a KeyError for a missing member.
    except (BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, UnicodeError) as error:
        raise InputError(f"it is cut short, damaged, or no Shaftwatch backup: {error}") from None


def _check_names(archive: ZipFile, manifest: Manifest) -> None:
    if not (manifest.folders and all(map(is_folder_name, manifest.folders))):
        raise InputError("it names a folder that no stack has")
    for name in archive.namelist():
        top, *parts = name.removesuffix("/").split("/")
        inside = top == FILES and len(parts) > 1 and parts[0] in manifest.folders
        if top not in (MANIFEST, TABLES) and not (
            inside and all(p and is_content(p) for p in parts)
        ):
            raise InputError(f"it holds {name[:200]!r}, which is outside its services' folders")


def _database_urls(settings: Settings, manifest: Manifest) -> dict[Service, str]:
    owners = [owner for owner in DATABASE_OWNERS if owner in manifest.folders]
    urls = {owner: url for owner in owners if (url := postgres_url(settings, owner))}
    if urls.keys() == manifest.postgres.keys():
        return urls
    if urls:
        raise InputError("it is of a stack on SQLite: unset SHAFTWATCH_DATABASE_URL")
    raise InputError("it is of a stack on PostgreSQL: set SHAFTWATCH_DATABASE_URL")


def _content(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if is_content(path.name)]


def _taken(folders: list[Path], databases: dict[Service, Connection]) -> str | None:
    """The first place that is not empty."""
    places = [str(folder) for folder in folders if _content(folder)]
    places += [f"the {s}'s database" for s, c in databases.items() if postgres.tables_of(c, s)]
    return next(iter(places), None)


def _check_room(archive: ZipFile, root: Path) -> None:
    needed = sum(m.file_size for m in archive.infolist() if m.filename.startswith(f"{FILES}/"))
    if needed > (free := shutil.disk_usage(root).free):
        raise InputError(f"it needs {needed >> 20:,} MiB, and {root} has {free >> 20:,} MiB free")


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    folder.mkdir(mode=0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".restoring-", dir=folder) as place:
        yield Path(place)


def _unpack(archive: ZipFile, places: dict[str, Path]) -> None:
    """Only folders and plain files are made, for their owner alone, whatever the archive says."""
    before = os.umask(0o077)
    try:
        for member in archive.infolist():
            top, *parts = member.filename.split("/")
            if top == FILES:
                path = places[parts[0]].joinpath(*parts[1:])
                (path if member.is_dir() else path.parent).mkdir(parents=True, exist_ok=True)
                if not member.is_dir():
                    with archive.open(member) as source, path.open("xb") as copy:
                        shutil.copyfileobj(source, copy, 1 << 20)
    finally:
        os.umask(before)
