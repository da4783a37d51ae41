"""Files that only their owner may read, and that are never seen half written."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from shaftwatch.errors import InputError


def write_private(path: Path, content: str, flush: bool = True) -> None:
    """Replace the file in one step, with mode 0600, and with `flush` wait for the disk."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as file:
        file.write(content.encode())
        file.flush()
        if flush:
            os.fsync(file.fileno())
    Path(file.name).replace(path)
    if not flush:
        return
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def read_or_create(path: Path, make: Callable[[], str]) -> str:
    if not path.exists():
        write_private(path, make())
    return path.read_text()


@contextmanager
def exclusively(lock: Path, if_taken: str) -> Iterator[None]:
    """Hold a lock file, or refuse with this message. The lock ends with the process."""
    try:
        held = FileLock(lock).acquire(timeout=0)
    except Timeout:
        raise InputError(if_taken) from None
    with held:
        yield
