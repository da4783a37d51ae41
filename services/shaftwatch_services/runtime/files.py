"""Files that only their owner may read, and that are never seen half written."""

import fcntl
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO

from shaftwatch.errors import ConflictError


def write_private(path: Path, content: str, flush: bool = True) -> None:
    with private_file(path, flush) as file:
        file.write(content.encode())


@contextmanager
def private_file(path: Path, flush: bool = True) -> Iterator[IO[bytes]]:
    """Replace the file in one step, with mode 0600, and with `flush` wait for the disk."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            if flush:
                os.fsync(file.fileno())
        Path(name).replace(path)
    except BaseException:
        Path(name).unlink(missing_ok=True)
        raise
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


def exclusively(lock: Path, if_taken: str) -> AbstractContextManager[None]:
    """Lock a file or a folder, or refuse with this message. The lock ends with the process."""
    return _locking(lock, if_taken, fcntl.LOCK_EX)


def jointly(lock: Path, if_taken: str) -> AbstractContextManager[None]:
    """As `exclusively`, but any number of processes may hold it in this way."""
    return _locking(lock, if_taken, fcntl.LOCK_SH)


@contextmanager
def _locking(lock: Path, if_taken: str, kind: int) -> Iterator[None]:
    handle = os.open(lock, os.O_RDONLY if lock.is_dir() else os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.flock(handle, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConflictError(if_taken) from None
        yield
    finally:
        os.close(handle)
