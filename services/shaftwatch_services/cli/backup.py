"""Commands that back up a stack, and restore it."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shaftwatch.errors import InputError
from shaftwatch_services.cli.options import Json, answer

_STREAM = Path("-")


def backup(
    file: Annotated[Path, Argument(help="The zip file to write, or - for standard output.")],
    as_json: Json = False,
) -> None:
    """Save the data directory and its databases. The stack may keep running.

    The file holds every key and token, unencrypted.
    """
    from shaftwatch_services.runtime.backup.writing import write_backup
    from shaftwatch_services.runtime.files import private_file
    from shaftwatch_services.runtime.settings import load_settings

    settings = load_settings()
    if file == _STREAM:
        if as_json or sys.stdout.isatty():
            raise InputError("with -, standard output is the backup: send it to a file or a pipe")
        write_backup(settings, sys.stdout.buffer, None)
        return
    if file.exists():
        raise InputError(f"{file} exists already: name a new file")
    if not file.parent.is_dir():
        raise InputError(f"there is no folder {file.parent}")
    with private_file(file) as target:
        manifest = write_backup(settings, target, file.parent)
    size = file.stat().st_size
    data = {"file": str(file), "bytes": size, "folders": manifest.folders}
    where = ", with their tables in PostgreSQL," if manifest.postgres else ""
    text = f"Saved {', '.join(manifest.folders)}{where} in {file} ({size / 1e6:,.1f} MB)."
    answer(as_json, data, f"{text} It holds every key and token: keep it secret.")


def restore(
    file: Annotated[Path, Argument(help="What `backup` wrote, or - for standard input.")],
    set_aside: Annotated[
        bool, Option("--set-aside", help="Move data that is in the way aside, and keep it.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Put a backup into the data directory and its databases, with the stack stopped."""
    import shutil
    import tempfile

    from shaftwatch.recordings.files import blaming
    from shaftwatch_services.runtime.backup.restoring import restore_backup
    from shaftwatch_services.runtime.settings import load_settings

    settings = load_settings()
    with (
        blaming(f"cannot restore {file}"),
        tempfile.TemporaryFile() if file == _STREAM else file.open("rb") as source,
    ):
        if file == _STREAM:
            shutil.copyfileobj(sys.stdin.buffer, source)
        done = restore_backup(settings, source, set_aside)
    manifest, aside = done.manifest, done.set_aside
    text = (
        f"Restored {', '.join(manifest.folders)} in {settings.data_dir}, "
        f"as of {manifest.created_at:%Y-%m-%d %H:%M:%S} UTC."
    )
    if aside:
        schema = f", and in the schema {aside}" if manifest.postgres else ""
        text += f" What was there is in each folder's .{aside}{schema}."
    data = manifest.model_dump(mode="json", include={"folders", "created_at"})
    answer(as_json, data | {"set_aside": aside}, text)
