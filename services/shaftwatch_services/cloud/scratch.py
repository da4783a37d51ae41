"""A folder for one process's passing files, beside those of its replicas."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from shaftwatch.errors import ConflictError
from shaftwatch_services.runtime.files import exclusively


@contextmanager
def own_scratch(parent: Path) -> Iterator[Path]:
    """Each is locked while its process lives, so one that can be locked was left by a crash."""
    parent.mkdir(mode=0o700, exist_ok=True)
    with ExitStack() as held:
        with FileLock(parent / ".lock"):
            for other in parent.glob("*/"):
                with suppress(ConflictError), exclusively(other, "it is in use"):
                    shutil.rmtree(other, ignore_errors=True)
            own = Path(tempfile.mkdtemp(dir=parent))
            held.enter_context(exclusively(own, "it is in use"))
        held.callback(shutil.rmtree, own, ignore_errors=True)
        yield own
