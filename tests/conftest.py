import pytest
from hypothesis import settings

from benchmarks.postgres import Postgres, find_initdb
from benchmarks.stack import Stack
from shaftwatch_services.runtime.broker.mosquitto import find_mosquitto
from shaftwatch_services.runtime.process import collect_less
from tests.support import require

collect_less()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def mosquitto():
    return require(find_mosquitto(), "Mosquitto")


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """One `shaftwatch up` for the tests that only add to it."""
    with Stack(tmp_path_factory.mktemp("stack")) as running:
        yield running.up()


@pytest.fixture(scope="session")
def postgres():
    """A PostgreSQL server. Call it to get the URL of a new, empty database."""
    with Postgres(require(find_initdb(), "PostgreSQL")) as server:
        yield server.new_database


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/shared.sqlite"
    return request.getfixturevalue("postgres")()
