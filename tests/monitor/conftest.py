import pytest

from benchmarks.stack import Stack
from tests.monitor.plant import Plant


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def plant(request, tmp_path_factory):
    url = request.getfixturevalue("postgres")() if request.param == "postgresql" else ""
    with Stack(tmp_path_factory.mktemp("monitor"), database_url=url) as stack:
        yield Plant(stack.serve("registry", "monitor"), url)
