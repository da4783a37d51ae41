"""Named tokens, roles and signing in."""

import re

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.stack import until
from tests.monitor.plant import Machine

OWN = {"/api/v1/sessions", "/api/v1/sessions/current", "/api/v1/sign-in-links", "/api/v1/analyze"}
OPERATING = re.compile("/(alarms|work-orders|advisories)/|/(advisories|waveforms|out-of-service)$")
SECRET = re.compile("/(tokens|notifiers|broker|metrics)|/edges/(batches|reports|waveforms|orders)")


def status(stack, token, method, path):
    return stack.api.request(method, path, headers={"Authorization": f"Bearer {token}"}).status_code


@pytest.mark.parametrize("role", ["viewer", "operator"])
def test_a_role_opens_its_own_routes_and_no_others(stack, role):
    token = stack.cli("token", "create", f"every {role}", "--role", role)["token"]
    root = f"http://127.0.0.1:{stack.port}"
    for path, methods in stack.get(f"{root}/openapi.json")["paths"].items():
        for method in methods:
            operating = role == "operator" and OPERATING.search(path)
            allowed = (method == "get" or path in OWN or operating) and not SECRET.search(path)
            answer = status(stack, token, method, root + re.sub("{.*?}", "x", path))
            assert (answer not in (401, 403)) == bool(allowed), (method, path)
    assert status(stack, token, "GET", "/models") == 200


def test_revoking_a_token_ends_its_links_and_sessions_and_the_trail_names_its_holder(plant):
    made = plant.act("/tokens", name="Ana <night>", role="operator")
    link = plant.act("/sign-in-links", token=made["token"])["token"]
    assert status(plant.stack, link, "GET", "/fleet") == 401
    session = plant.act("/sessions", token=link)["token"]
    [alarm] = Machine(plant, "signed for").reads("critical")
    seen = plant.act(f"/alarms/{alarm['id']}/acknowledge", token=session)
    assert seen["acknowledged_by"] == "Ana <night>"
    assert plant.post("/tokens", name="Ana <night>", role="viewer").status_code == 409
    assert made["token"] not in plant.stack.api.get("/tokens").text
    plant.stack.api.delete("/tokens/Ana <night>").raise_for_status()
    for token in (made["token"], link, session):
        assert plant.post("/sessions", token=token).status_code == 401
    assert plant.stack.get("/audit")["items"][0]["action"] == "token_revoked"


def test_a_session_ends_with_its_token_or_on_signing_out(plant):
    brief = plant.act("/tokens", name="brief", role="viewer", expires_in_s=1.5)
    session = plant.act("/sessions", token=brief["token"])
    assert session["expires_at"] == brief["expires_at"]
    until(lambda: status(plant.stack, session["token"], "GET", "/me") == 401)
    session = plant.act("/sessions")["token"]
    assert plant.post("/sessions", token=session).status_code == 422
    answers = [status(plant.stack, session, "DELETE", "/sessions/current") for _ in range(2)]
    assert answers == [204, 401]


def test_every_service_has_metrics_for_a_token_that_opens_nothing_else(stack):
    token = stack.cli("token", "--metrics")["token"]
    [edge] = [c.laddr.port for c in stack.child("edge").net_connections() if c.status == "LISTEN"]
    own = {stack.port: "devices", stack.port + 1: "ledger_size", stack.port + 2: "model_versions"}
    assert status(stack, token, "GET", "/devices/made-up") == 401
    for port, name in (own | {edge: "backlog_results"}).items():
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client:
            assert client.get("/metrics").status_code == 401
            text = client.get("/metrics", headers={"Authorization": f"Bearer {token}"}).text
        families = {family.name: family for family in text_string_to_metric_families(text)}
        assert families[f"shaftwatch_{name}"].samples
        assert families["shaftwatch_http_request_duration_seconds"].samples
        assert "made-up" not in text
