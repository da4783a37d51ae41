import pytest

from benchmarks.stack import Stack
from tests.dashboard.browser import DESK, User, chromium


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while Playwright runs, no other event loop can."""
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def stack(tmp_path_factory, browser):
    """A stack of the module's own, since the fleet's counts and the policy are plant-wide."""
    with Stack(tmp_path_factory.mktemp("dashboard")) as running:
        yield running.up()


@pytest.fixture
def visitor(browser, stack):
    """Call it for a user in a new browser profile. None may have a complaint at the end."""
    users = []

    def arrive(device=DESK, host="127.0.0.1"):
        users.append(User(browser.new_page(**device), f"http://{host}:{stack.port}"))
        return users[-1]

    yield arrive
    for user in users:
        user.page.context.close()
    assert [complaint for user in users for complaint in user.take_complaints()] == []


@pytest.fixture(scope="module")
def admins_window(browser, stack):
    """Kept for the module, so that Plotly is loaded once."""
    user = User(browser.new_page(**DESK), f"http://127.0.0.1:{stack.port}")
    yield user.sign_in(stack.secret("monitor/admin.token"))
    user.page.context.close()


@pytest.fixture
def admin(admins_window):
    yield admins_window
    assert admins_window.take_complaints() == []
