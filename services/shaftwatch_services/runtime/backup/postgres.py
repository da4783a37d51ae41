"""Copies a service's tables out of PostgreSQL and back in.

Rows travel by COPY, and the service's own migrations rebuild the tables. So no client program has
to match the server's version, and a restore runs no SQL that came from the archive.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from zipfile import ZipFile

from sqlalchemy import Connection, MetaData, Table, text
from sqlalchemy.exc import DBAPIError

from shaftwatch.errors import InputError, UnavailableError
from shaftwatch_services.runtime.backup.layout import TABLES, Dump
from shaftwatch_services.runtime.database import APPLICATION, Database, upgrade, version_table
from shaftwatch_services.runtime.settings import Service

_CHUNK_BYTES = 1 << 20
_SEQUENCES = "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = current_schema()"
_OTHERS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = :name AND pid <> pg_backend_pid()
"""


def _packages(service: Service) -> list[str]:
    names = [service, "runtime.directory"] if service == "monitor" else [service]
    return [f"shaftwatch_services.{name}" for name in names]


def _prefixes(service: Service) -> tuple[str, ...]:
    return tuple(f"{package.rpartition('.')[2]}_" for package in _packages(service))


def tables_of(connection: Connection, service: Service) -> list[Table]:
    metadata = MetaData()
    metadata.reflect(connection, only=lambda name, _: name.startswith(_prefixes(service)))
    return metadata.sorted_tables


@contextmanager
def transaction(url: str) -> Iterator[Connection]:
    """All of it sees the database as it was at one moment."""
    database = Database(url)
    import psycopg

    try:
        with (
            database.read() as connection,
            connection.execution_options(isolation_level="REPEATABLE READ").begin(),
        ):
            yield connection
    except (DBAPIError, psycopg.Error) as error:
        cause = str(getattr(error, "orig", error)).splitlines()[0]
        raise UnavailableError(f"PostgreSQL: {cause}") from None
    finally:
        database.close()


def _copy(connection: Connection, table: str, columns: Sequence[str], way: str) -> Any:
    quote = connection.dialect.identifier_preparer.quote_identifier
    cursor: Any = connection.connection.cursor()
    return cursor.copy(f"COPY {quote(table)} ({', '.join(map(quote, columns))}) {way} BINARY")


def dump(connection: Connection, service: Service, archive: ZipFile) -> Dump:
    tables = {table.name: table for table in tables_of(connection, service)}
    if not tables:
        raise InputError(f"the database in SHAFTWATCH_DATABASE_URL holds no {service}")
    revisions = {
        package: connection.scalars(tables.pop(version_table(package)).select()).one()
        for package in _packages(service)
    }
    columns = {name: table.columns.keys() for name, table in tables.items()}
    for name in tables:
        with (
            archive.open(f"{TABLES}/{name}", "w", force_zip64=True) as member,
            _copy(connection, name, columns[name], "TO STDOUT") as rows,
        ):
            # Each row comes by itself, and compressing them so would take several times as long.
            chunk = bytearray()
            for row in rows:
                chunk += row
                if len(chunk) > _CHUNK_BYTES:
                    member.write(chunk)
                    chunk.clear()
            member.write(chunk)
    sequences = {
        name: value
        for name, value in connection.execute(text(_SEQUENCES))
        if value and name.startswith(_prefixes(service))
    }
    return Dump(revisions=revisions, columns=columns, sequences=sequences)


def is_in_use(connection: Connection) -> bool:
    return bool(connection.scalar(text(_OTHERS), {"name": APPLICATION}))


def set_aside(connection: Connection, service: Service, schema: str) -> None:
    for table in tables_of(connection, service):
        name = connection.dialect.identifier_preparer.format_table(table)
        connection.exec_driver_sql(f"CREATE SCHEMA IF NOT EXISTS {schema}")
        connection.exec_driver_sql(f"ALTER TABLE {name} SET SCHEMA {schema}")


def load(connection: Connection, service: Service, saved: Dump, archive: ZipFile) -> None:
    """The tables are made as they were then. The service's next start brings them up to date."""
    for package in _packages(service):
        upgrade(connection, package, saved.revisions[package])
    versions = set(map(version_table, _packages(service)))
    tables = [table for table in tables_of(connection, service) if table.name not in versions]
    if {t.name: set(t.columns.keys()) for t in tables} != {
        name: set(columns) for name, columns in saved.columns.items()
    }:
        raise InputError(f"its tables of the {service} are not those that this release knows")
    for table in tables:
        # A migration may have put in a first row.
        connection.execute(table.delete())
        with (
            archive.open(f"{TABLES}/{table.name}") as member,
            _copy(connection, table.name, saved.columns[table.name], "FROM STDIN") as rows,
        ):
            while chunk := member.read(_CHUNK_BYTES):
                rows.write(chunk)
    for name, _ in connection.execute(text(_SEQUENCES)).all():
        if name.startswith(_prefixes(service)) and name in saved.sequences:
            position = {"name": name, "value": saved.sequences[name]}
            connection.execute(text("SELECT setval(:name, :value)"), position)
