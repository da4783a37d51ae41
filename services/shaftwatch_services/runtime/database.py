"""One way to open SQLite or PostgreSQL, brought up to date by Alembic."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache
from importlib.resources import files
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Insert, Table, create_engine, event, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DatabaseError

from shaftwatch.errors import InputError, UnavailableError
from shaftwatch_services.runtime.settings import Service, Settings

# What PostgreSQL calls our connections.
APPLICATION = "shaftwatch"
_SQLITE_BUSY_S = 30
# Any fixed number.
_TURN_LOCK = 0x5AF7


class Database:
    def __init__(self, url: str | URL) -> None:
        try:
            parsed = make_url(url)
        except ArgumentError, ValueError:
            raise InputError("SHAFTWATCH_DATABASE_URL is not a database URL") from None
        self._turn: AbstractContextManager[object] = nullcontext()
        if parsed.get_backend_name() == "sqlite":
            # SQLite's own wait is a poll, in which a busy thread can keep another out for seconds.
            self._turn = threading.RLock()
            self._engine = create_engine(
                parsed, connect_args={"timeout": _SQLITE_BUSY_S}, hide_parameters=True
            )
            event.listen(self._engine, "connect", _configure_sqlite)
            event.listen(self._engine, "begin", _begin_sqlite)
        elif parsed.get_backend_name() in ("postgresql", "postgres"):
            try:
                self._engine = create_engine(
                    parsed.set(drivername="postgresql+psycopg"),
                    connect_args={"application_name": APPLICATION},
                    pool_pre_ping=True,
                    hide_parameters=True,
                )
            except ImportError:
                raise InputError("PostgreSQL needs Shaftwatch's `postgres` extra") from None
        else:
            raise InputError("SHAFTWATCH_DATABASE_URL must be a sqlite or postgresql URL")
        # Whether replicas may be writing to it too.
        self.shared = self._engine.dialect.name == "postgresql"
        self._writer = self._engine.execution_options(writes=True)

    def read(self) -> Connection:
        return self._engine.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends."""
        with self._turn, self._writer.begin() as connection:
            yield connection

    @contextmanager
    def write_in_turn(self) -> Iterator[Connection]:
        """As `write`, and one at a time across processes, so that what it reads stays true."""
        with self.write() as connection:
            if connection.dialect.name == "postgresql":
                connection.execute(text(f"SELECT pg_advisory_xact_lock({_TURN_LOCK})"))
            yield connection

    def close(self) -> None:
        self._engine.dispose()

    def migrate(self, package: str) -> None:
        """Apply the revisions in `<package>/migrations`, all or none."""
        try:
            with self.write_in_turn() as connection:
                upgrade(connection, package, "head")
        except DatabaseError as error:
            cause = str(error.orig).splitlines()[0]
            raise UnavailableError(f"cannot open the database: {cause}") from None


def version_table(package: str) -> str:
    return f"{package.rpartition('.')[2]}_version"


def upgrade(connection: Connection, package: str, revision: str) -> None:
    config = Config()
    config.set_main_option("script_location", "shaftwatch_services.runtime:alembic")
    config.set_main_option("path_separator", "newline")
    versions = str(files(package) / "migrations")
    config.set_main_option("version_locations", versions.replace("%", "%%"))
    config.attributes.update(connection=connection, version_table=version_table(package))
    try:
        command.upgrade(config, revision)
    except CommandError as error:
        raise InputError(f"the database was written by a newer Shaftwatch: {error}") from None


def _url_of(settings: Settings, service: Service) -> str | None:
    """An edge and a witness must stand alone, so each has a file."""
    if not settings.database_url or service in ("edge", "witness"):
        return None
    return settings.database_url.get_secret_value().replace("{service}", service)


def postgres_url(settings: Settings, service: Service) -> str | None:
    url = _url_of(settings, service)
    return None if url is None or url.startswith("sqlite") else url


def open_database(settings: Settings, service: Service) -> Database:
    if url := _url_of(settings, service):
        database = Database(url)
    else:
        path = settings.folder(service) / f"{service}.sqlite"
        path.touch(mode=0o600)
        database = Database(URL.create("sqlite", database=str(path)))
    database.migrate(f"shaftwatch_services.{service}")
    return database


def insert_for(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that can take an ON CONFLICT clause."""
    return _insert(connection.dialect.name, table)


def _insert(dialect: str, table: Table) -> postgresql.Insert | sqlite.Insert:
    return postgresql.insert(table) if dialect == "postgresql" else sqlite.insert(table)


@lru_cache(maxsize=256)
def _upsert(dialect: str, table: Table, *names: str) -> Insert:
    """Building the statement takes longer than running it."""
    insert = _insert(dialect, table)
    changes = {name: insert.excluded[name] for name in names}
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert the rows, replacing any with the same primary key."""
    if rows:
        connection.execute(_upsert(connection.dialect.name, table, *rows[0]), rows)


def _configure_sqlite(connection: Any, _: Any) -> None:
    # The driver would begin transactions late, and never for DDL; _begin_sqlite does it instead.
    connection.isolation_level = None
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")


def _begin_sqlite(connection: Connection) -> None:
    # A transaction that reads first and takes the write lock later fails instead of waiting.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
