"""Every service behind TLS, with a certificate from a private CA."""

import httpx
import pytest

from benchmarks.stack import Stack, until
from shaftwatch.errors import InputError, UnavailableError
from shaftwatch_services.runtime.client import Client, client_options
from shaftwatch_services.runtime.server import run_service
from shaftwatch_services.runtime.settings import Settings
from tests.certificates import issue
from tests.support import Sensor, vibration


def test_services_and_commands_trust_the_plants_ca_and_nothing_unproved(tmp_path, monkeypatch):
    ca_file, own_file = issue(tmp_path, "plant")
    with Stack(tmp_path, tls_cert_file=own_file, ca_file=ca_file) as stack:
        names = ("URL", "REGISTRY_URL", "CLOUD_URL")
        urls = [f"https://127.0.0.1:{stack.port + offset}" for offset in range(3)]
        stack.env |= {f"SHAFTWATCH_{name}": url for name, url in zip(names, urls, strict=True)}
        stack.env["NO_PROXY"] = stack.env["no_proxy"] = "*"
        stack.serve("broker", "registry", "cloud", "monitor", "edge")
        stack.env["SHAFTWATCH_TOKEN"] = token = stack.secret("monitor/admin.token")
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("SHAFTWATCH_CA_FILE", str(ca_file))
        options = client_options(f"{urls[0]}/api/v1", 60)
        stack.api = httpx.Client(headers={"Authorization": f"Bearer {token}"}, **options)

        # The cloud has told the registry of its model, and the edge has fetched it.
        until(lambda: stack.get("/registry/ledger/releases"))
        pump = Sensor.register(stack, "pump", model="starter")
        pump.publish(vibration())
        pump.health()
        assert stack.cli("device", "health", "pump")["model"]["name"] == "starter"

        with pytest.raises(UnavailableError, match="Hostname mismatch"):
            Client("monitor", urls[0].replace("127.0.0.1", "localhost"), token).get("/healthz")
        with pytest.raises(UnavailableError):
            Client("monitor", urls[0].replace("https", "http"), None).get("/healthz")
        for other in (issue(tmp_path, "stranger")[0], ""):
            monkeypatch.setenv("SHAFTWATCH_CA_FILE", str(other))
            with pytest.raises(UnavailableError, match="name its CA in SHAFTWATCH_CA_FILE"):
                Client("monitor", urls[0], token).get("/healthz")


def test_files_that_cannot_be_used_are_named_before_anything_listens(tmp_path, monkeypatch):
    (ca_file, own_file), (_, other_file) = issue(tmp_path, "plant"), issue(tmp_path, "other")
    for cause, files in {
        "plant-ca.pem must hold a certificate and its": {"tls_cert_file": ca_file},
        "other.pem must hold": {"tls_cert_file": own_file, "tls_key_file": other_file},
        "SHAFTWATCH_TLS_CERT_FILE must be too": {"tls_key_file": own_file},
    }.items():
        with pytest.raises(InputError, match=cause):
            run_service(Settings(**files), "monitor", None)
    monkeypatch.setenv("SHAFTWATCH_CA_FILE", str(tmp_path / "absent.pem"))
    with pytest.raises(InputError, match=r"absent\.pem must hold a CA's certificate"):
        Client("monitor", "https://127.0.0.1", None)
