"""What docker-compose.yml promises, held without a container engine."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from shaftwatch_services.runtime.settings import Settings

ROOT = Path(__file__).parents[2]
# The file as it reads when no variable is set.
TEXT = re.sub(r"\$\{\w+:-([^}]*)\}", r"\1", (ROOT / "docker-compose.yml").read_text())
SERVICES = yaml.safe_load(TEXT)["services"]
LONG_RUNNING = sorted(SERVICES.keys() - {"init", "witness-init"})
WITNESSES = ["witness-1", "witness-2", "witness-3"]


def prerequisites(name):
    direct = SERVICES[name].get("depends_on", {})
    return set(direct).union(*map(prerequisites, direct))


def test_only_three_ports_are_published_and_on_loopback():
    assert {name: s["ports"] for name, s in SERVICES.items() if "ports" in s} == {
        "monitor": ["127.0.0.1:8000:8000"],
        "registry": ["127.0.0.1:8001:8001"],
        "broker": ["127.0.0.1:1883:1883"],
    }
    assert [name for name, s in SERVICES.items() if "network_mode" in s] == []


@pytest.mark.parametrize("name", SERVICES)
def test_no_container_has_root_or_its_powers(name):
    service = SERVICES[name]
    assert (service["user"], service["cap_drop"]) == ("10001:10001", ["ALL"])
    assert not service.keys() & {"privileged", "cap_add", "volumes_from"}


def test_the_profile_adds_three_witnesses_that_each_hold_only_their_own_key():
    optional = {name for name, s in SERVICES.items() if s.get("profiles") == ["witnesses"]}
    assert optional == {*WITNESSES, "witness-init"}
    assert not optional & set().union(*map(prerequisites, SERVICES.keys() - optional))
    for name in WITNESSES:
        assert SERVICES[name]["volumes"] == [f"{name}:/data/witness"]
        assert f"{name}:/data/{name}/witness" in SERVICES["witness-init"]["volumes"]
        assert "witness-init" in prerequisites(name)


@pytest.mark.parametrize("name", sorted(set(LONG_RUNNING) - set(WITNESSES)))
def test_a_service_mounts_only_its_own_volume_which_init_fills_first(name):
    mount = f"{name}:/data/{'client' if name == 'simulator' else name}"
    assert SERVICES[name]["volumes"] == [mount]
    assert mount in SERVICES["init"]["volumes"]
    assert "init" in prerequisites(name)
    # Docker may make a missing working directory as root, and the volume would take that owner.
    assert "working_dir" not in SERVICES[name]


@pytest.mark.parametrize("name", LONG_RUNNING)
def test_a_service_is_checked_and_restarted(name):
    assert SERVICES[name]["healthcheck"]["test"][0] in ("CMD", "CMD-SHELL")
    assert SERVICES[name]["restart"] == "unless-stopped"


def test_the_environment_holds_real_settings_and_no_secret():
    for service in SERVICES.values():
        for key, value in service.get("environment", {}).items():
            assert not re.search("(TOKEN|PASSWORD)$", key)
            assert not re.search("://[^/]*:[^/]*@", str(value))
            if key.startswith("SHAFTWATCH_"):
                assert key.removeprefix("SHAFTWATCH_").lower() in Settings.model_fields


@pytest.mark.parametrize("name", ["cloud", "monitor", "edge"])
def test_each_service_that_calls_the_registry_has_its_address(name):
    assert SERVICES[name]["environment"]["SHAFTWATCH_REGISTRY_URL"] == "http://registry:8001"


def test_what_is_built_is_never_pulled():
    assert [name for name, s in SERVICES.items() if "image" in s and "build" in s] == []


def test_only_the_cloud_gets_pytorch(tmp_path):
    targets = {name: s["build"]["target"] for name, s in SERVICES.items() if "build" in s}
    assert [name for name, target in targets.items() if target == "cloud"] == ["cloud"]
    (tmp_path / "pyproject.toml").write_bytes((ROOT / "pyproject.toml").read_bytes())
    subprocess.run([sys.executable, ROOT / "deploy/list_requirements.py"], cwd=tmp_path, check=True)
    service, torch = ((tmp_path / f"{name}.txt").read_text() for name in ("service", "torch"))
    assert "psycopg" in service
    assert "torch" not in service
    assert re.fullmatch(r"torch\W.*\n", torch)


def test_the_tls_file_adds_one_port_and_tells_init_and_the_monitor():
    text = (ROOT / "deploy/compose.tls.yml").read_text()
    added = yaml.safe_load(re.sub(r"\$\{\w+:-([^}]*)\}", r"\1", text))["services"]
    assert added["broker"]["ports"] == ["0.0.0.0:8883:8883"]
    for name in ("init", "monitor"):
        given = {
            k.removeprefix("SHAFTWATCH_").lower(): v for k, v in added[name]["environment"].items()
        }
        assert given.keys() <= Settings.model_fields.keys()
        assert Settings(**given).mqtt_tls_port == 8883
