"""Keeps the edge from filling its disk to the brim, where it could no longer empty its outbox."""

import shutil
from pathlib import Path

from shaftwatch.errors import UnavailableError
from shaftwatch_services.runtime.database import Database

# SQLite logs a change first, a deletion too. This holds the largest batch, in the log and the file.
RESERVE_BYTES = 32 << 20
_UNUSED = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"


def require_room(database: Database, folder: Path) -> None:
    disk = shutil.disk_usage(folder)
    lacking = min(RESERVE_BYTES, disk.total // 2) - disk.free
    if lacking > 0:
        # The file never shrinks, but uses again what a delivered backlog has left.
        with database.read() as connection:
            unused = connection.exec_driver_sql(_UNUSED).scalar_one()
        if unused < lacking:
            raise UnavailableError("the edge's disk is full, so messages wait at the broker")
