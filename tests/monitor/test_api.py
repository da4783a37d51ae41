import re
import shutil
import subprocess
from urllib.parse import quote

import httpx
import pytest
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from shaftwatch.identity.keys import PrivateKey
from tests.support import Sensor, require

PUBLIC = {
    "/healthz",
    "/checkpoint",
    *(f"/ledger/{what}" for what in ("entries", "hashes", "inclusion", "consistency", "releases")),
    "/{path}/did.json",
    "/1.0/identifiers/{did}",
    "/{path}/did.jsonl",
}
FOR_EDGES = {
    *(
        "POST /api/v1/edges/batches",
        "POST /api/v1/edges/orders",
        "POST /api/v1/edges/waveforms",
        "POST /api/v1/edges/reports",
        "POST /api/v1/edges/duties",
        "POST /api/v1/edges/states",
        "POST /api/v1/edges/state",
    ),
    *("GET /api/v1/revision", "GET /api/v1/changes", "POST /api/v1/releases"),
}


def pem():
    public = PrivateKey.generate().public_key()
    return public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()


@pytest.mark.parametrize("offset", [0, 1, 2], ids=["monitor", "registry", "cloud"])
def test_every_route_needs_a_token_and_an_edges_token_opens_only_what_edges_need(stack, offset):
    service_token = stack.secret("edge/service.token")
    with httpx.Client(
        base_url=f"http://127.0.0.1:{stack.port + offset}", trust_env=False
    ) as client:
        paths = client.get("/openapi.json").json()["paths"]
        routes = [(m.upper(), path) for path in paths.keys() - PUBLIC for m in paths[path]]
        assert len(routes) >= 4
        for method, path in routes:
            url = re.sub("{.*?}", "x", path)
            reads_models = offset == 2 and method == "GET" and "/models" in path
            opens = f"{method} {path}" in FOR_EDGES or reads_models
            assert client.request(method, url).status_code == 401, path
            answer = client.request(
                method, url, headers={"Authorization": f"Bearer {service_token}"}
            )
            assert (answer.status_code != 401) == opens, path


def test_registering_again_is_harmless_but_a_taken_name_is_a_conflict(stack):
    body = {"public_key": pem(), "profile": {"name": "retried"}}
    first, second = (stack.api.post("/devices", json=body) for _ in range(2))
    assert first.json()["did"] == second.json()["did"]
    assert stack.api.post("/devices", json=body | {"public_key": pem()}).status_code == 409


@pytest.mark.parametrize(
    ("profile", "cause"),
    [
        ({"name": ""}, "name"),
        ({"name": "a/b"}, "name"),
        ({"name": "did:webvh:x"}, "name"),
        ({"name": "a\x1b[2J"}, "printable"),
        ({"name": "a", "rpm": -1}, "rpm"),
        ({"name": "a", "colour": "red"}, "colour"),
        ({"name": "a", "model": "absent"}, "no model is called 'absent'"),
        ({"name": "a", "model": "starter@9"}, "no model"),
    ],
)
def test_a_bad_profile_is_refused_with_its_cause(stack, profile, cause):
    answer = stack.api.post("/devices", json={"public_key": pem(), "profile": profile})
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]


def test_a_name_is_only_ever_text(stack):
    name = "Pumpe Süd #2 'x'; [red]?%41+"
    sensor = Sensor.register(stack, name, site="<b>")
    assert stack.get(f"/devices/{quote(name, safe='')}/health")["did"] == sensor.did
    assert stack.cli("device", "health", name)["did"] == sensor.did
    assert name in stack.run("status").stdout


def test_a_patch_changes_only_its_fields_and_null_resets_one(stack):
    Sensor.register(stack, "patched", site="north", line="one", model="starter")
    Sensor.register(stack, "neighbour")
    changed = stack.api.patch("/devices/patched", json={"line": "two", "model": None}).json()
    assert [changed["profile"][key] for key in ("site", "line", "model")] == ["north", "two", None]
    for body, status in [
        ('{"name": "neighbour"}', 409),
        ('{"rpm": NaN}', 422),
        ('{"model": 1}', 422),
    ]:
        headers = {"Content-Type": "application/json"}
        assert (
            stack.api.patch("/devices/patched", content=body, headers=headers).status_code == status
        )


def test_a_needless_body_on_a_forwarded_route_is_harmless(stack):
    assert stack.api.request("GET", "/models", content=b"{}").json() == stack.get("/models")


def test_an_unknown_device_is_404_and_an_oversized_body_413(stack):
    assert stack.api.get("/devices/absent/health").status_code == 404
    assert stack.api.post("/devices", json={"public_key": "z" * 100_000}).status_code == 413


def test_the_api_docs_draw_in_a_browser_that_can_reach_nothing_else(stack, tmp_path):
    browser = require(shutil.which("chromium"), "Chromium")
    options = [
        *("--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"),
        *("--disable-component-update", "--no-proxy-server", "--virtual-time-budget=20000"),
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        f"--user-data-dir={tmp_path}",
    ]
    command = [browser, *options, "--dump-dom", f"http://127.0.0.1:{stack.port}/docs"]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert 'data-path="/api/v1/devices/{device}/health"' in page
    assert 'data-path="/api/v1/jobs"' in page
    assert not re.search(r'src="(https?:)?//', page)
