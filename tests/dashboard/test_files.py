import asyncio
import re
from pathlib import Path

import httpx
import pytest

from shaftwatch_services.monitor import dashboard_routes
from shaftwatch_services.runtime.web import create_app

FOLDER = Path(dashboard_routes.__file__).with_name("dashboard")
PLOTLY = "/dashboard/plotly.min.js"


def get(path, headers=None):
    """From a monitor that has just started."""
    app = create_app("monitor", "")
    dashboard_routes.add_dashboard(app)
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://monitor")
    return asyncio.run(client.get(path, headers=headers))


def test_the_page_needs_no_token_and_may_run_only_its_own_scripts():
    headers = get("/").headers
    policy = dict(part.split(" ", 1) for part in headers["content-security-policy"].split("; "))
    assert headers["content-type"] == "text/html; charset=utf-8"
    assert (policy["default-src"], policy["frame-ancestors"]) == ("'none'", "'none'")
    assert policy["script-src"] == policy["connect-src"] == "'self'"


def test_plotly_travels_compressed_and_only_once():
    first = get(PLOTLY)
    again = get(PLOTLY, {"If-None-Match": first.headers["etag"]})
    plain = get(PLOTLY, {"Accept-Encoding": "identity"})
    assert int(first.headers["content-length"]) < len(plain.content) / 2
    assert first.content == plain.content
    assert (again.status_code, again.content) == (304, b"")


def test_a_browser_gets_the_new_file_after_an_upgrade(tmp_path, monkeypatch):
    def install(release):
        (tmp_path / release).mkdir()
        (tmp_path / release / "main.js").write_text(f"// {release}")
        monkeypatch.setattr(dashboard_routes, "_FOLDER", tmp_path / release)

    install("old")
    old = get("/dashboard/main.js")
    install("new")
    new = get("/dashboard/main.js", {"If-None-Match": old.headers["etag"]})
    assert (old.headers["cache-control"], new.text) == ("no-cache", "// new")


@pytest.mark.parametrize("name", ["", "core", "none.js", "..%2Fservice.py", "%2Fmain.js"])
def test_nothing_but_the_dashboards_files_is_served(name):
    assert get(f"/dashboard/{name}").status_code == 404


def test_no_script_turns_text_into_markup_or_code():
    sinks = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|\beval\(")
    scripts = list(FOLDER.rglob("*.js"))
    assert scripts
    assert [path.name for path in scripts if sinks.search(path.read_text("utf-8"))] == []
