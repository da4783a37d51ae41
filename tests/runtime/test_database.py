from importlib import import_module

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import MetaData

from shaftwatch.errors import InputError
from shaftwatch_services.runtime.database import Database

PACKAGES = ["registry", "cloud", "edge", "monitor", "witness", "runtime.directory"]


def test_the_migrations_build_exactly_the_tables_that_the_code_uses(database_url):
    database, expected = Database(database_url), MetaData()
    for package in PACKAGES * 2:
        database.migrate(f"shaftwatch_services.{package}")
    for package in PACKAGES:
        for table in import_module(f"shaftwatch_services.{package}.tables").metadata.sorted_tables:
            table.to_metadata(expected)
    options = {"include_name": lambda name, *_: not (name or "").endswith("_version")}
    with database.read() as connection:
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, expected) == []


@pytest.mark.parametrize("url", ["hidden", "mysql://me:hidden@host/db"])
def test_a_url_that_cannot_be_used_is_refused_without_being_repeated(url):
    with pytest.raises(InputError) as refusal:
        Database(url)
    assert "hidden" not in str(refusal.value)
