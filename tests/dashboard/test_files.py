import asyncio
import re
import shutil
from pathlib import Path

import httpx

from shaftwatch_services.monitor import dashboard_routes
from shaftwatch_services.runtime.web import create_app

FOLDER = Path(dashboard_routes.__file__).with_name("dashboard")


def monitor():
    """One that has just started. Call it to GET a path."""
    app = create_app("monitor", "")
    dashboard_routes.add_dashboard(app)
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://monitor")
    return lambda path, headers=None: asyncio.run(client.get(path, headers=headers))


def script_of(page):
    return re.search(r'<script type="module" src="(.+?)"', page.text)[1]


def test_the_page_needs_no_token_and_may_run_only_its_own_scripts():
    headers = monitor()("/").headers
    policy = dict(part.split(" ", 1) for part in headers["content-security-policy"].split("; "))
    assert headers["content-type"] == "text/html; charset=utf-8"
    assert (policy["default-src"], policy["frame-ancestors"]) == ("'none'", "'none'")
    assert policy["script-src"] == policy["connect-src"] == "'self'"


def test_plotly_travels_compressed_to_those_who_can_take_that():
    get = monitor()
    address = script_of(get("/")).replace("main.js", "plotly.min.js")
    packed, plain = get(address), get(address, {"Accept-Encoding": "identity"})
    assert int(packed.headers["content-length"]) < len(plain.content) / 2
    assert packed.content == plain.content
    assert "immutable" in packed.headers["cache-control"]


def test_a_browser_gets_the_new_files_after_an_upgrade(tmp_path, monkeypatch):
    monkeypatch.setattr(dashboard_routes, "_FOLDER", shutil.copytree(FOLDER, tmp_path / "files"))
    old = monitor()("/")
    (tmp_path / "files/main.js").write_text("// new")
    get = monitor()
    assert old.headers["cache-control"] == "no-cache"
    assert script_of(get("/")) != script_of(old)
    assert get(script_of(get("/"))).text == "// new"
    assert get(script_of(old)).headers["cache-control"] == "no-cache"


def test_nothing_but_the_dashboards_files_is_served():
    get, names = monitor(), ["", "core", "none.js", "..%2Fservice.py", "%2Fmain.js"]
    assert {get(f"/dashboard/any/{name}").status_code for name in names} == {404}


def test_no_script_turns_text_into_markup_or_code():
    sinks = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|\beval\(")
    scripts = list(FOLDER.rglob("*.js"))
    assert scripts
    assert [path.name for path in scripts if sinks.search(path.read_text("utf-8"))] == []
