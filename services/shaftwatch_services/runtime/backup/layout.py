"""What a backup holds: a zip file of the services' folders, their tables and a manifest."""

import re
from pathlib import Path
from typing import get_args
from zipfile import ZipFile

from pydantic import AwareDatetime, BaseModel, ValidationError

from shaftwatch.errors import InputError
from shaftwatch_services.runtime.provision import PROVISIONED
from shaftwatch_services.runtime.settings import Service

MANIFEST = "shaftwatch-backup.json"
FILES, TABLES = "files", "tables"
# It belongs to the database server, which a backup does not replace.
PASSWORD_FILE = "pgpass"
_MAX_MANIFEST_BYTES = 1 << 20
_NOT_FOLDERS = ("postgres",)


class Dump(BaseModel):
    """One service's part of a PostgreSQL database."""

    # Alembic's revision, by package.
    revisions: dict[str, str]
    columns: dict[str, list[str]]
    sequences: dict[str, int]


class Release(BaseModel):
    version: str


class Manifest(Release):
    created_at: AwareDatetime
    folders: list[str]
    postgres: dict[Service, Dump]


def folders_in(data_dir: Path) -> list[str]:
    known = (*get_args(Service), "client")
    return sorted(
        path.name
        for path in data_dir.glob("*/")
        if is_folder_name(path.name) and (path.name in known or (path / PROVISIONED).exists())
    )


def is_folder_name(name: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.-]*", name)) and name not in _NOT_FOLDERS


def is_content(name: str) -> bool:
    """Hidden names are locks, files being written, and what an earlier restore set aside."""
    return name == PROVISIONED or not (name.startswith(".") or name == PASSWORD_FILE)


def read_manifest(archive: ZipFile, own_version: str) -> Manifest:
    if MANIFEST not in archive.namelist():
        raise InputError("it is a zip file, but not one that `shaftwatch backup` wrote")
    with archive.open(MANIFEST) as file:
        text = file.read(_MAX_MANIFEST_BYTES)
    try:
        # By itself, since a newer release may have another manifest.
        version = Release.model_validate_json(text).version
        if _numbers(version) > _numbers(own_version):
            raise InputError(
                f"Shaftwatch {version[:20]} wrote it, and this is {own_version}: upgrade first"
            )
        return Manifest.model_validate_json(text)
    except ValidationError:
        raise InputError(f"its {MANIFEST} cannot be read") from None


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)[:3]]
