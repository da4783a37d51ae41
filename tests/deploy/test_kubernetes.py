"""What deploy/kubernetes promises, held without a cluster.

Its bases patch nothing, so their files are what kustomize builds.
"""

import os
import subprocess
from base64 import b64decode
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from benchmarks.stack import COMMAND
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.database import postgres_url
from shaftwatch_services.runtime.provision import DATABASE_OWNERS, provision, provision_postgres
from shaftwatch_services.runtime.settings import Settings

ROOT = Path(__file__).parents[2] / "deploy" / "kubernetes"
BASES = {
    n: yaml.safe_load((ROOT / n / "kustomization.yaml").read_text()) for n in ("central", "site")
}
RESOURCES = [
    resource
    for name, base in BASES.items()
    for file in base["resources"]
    for resource in yaml.safe_load_all((ROOT / name / file).read_text())
]


def specs(*kinds):
    return {each["metadata"]["name"]: each["spec"] for each in RESOURCES if each["kind"] in kinds}


PODS = {name: s["template"]["spec"] for name, s in specs("Deployment", "StatefulSet").items()}


def settings_of(base):
    pairs = (literal.split("=", 1) for literal in BASES[base]["configMapGenerator"][0]["literals"])
    return {name.removeprefix("SHAFTWATCH_").lower(): value for name, value in pairs}


def test_every_file_is_built_and_fits_the_kubernetes_schemas():
    for name, base in BASES.items():
        files = {path.name for path in (ROOT / name).iterdir()}
        assert files == {"kustomization.yaml", *base["resources"]}
    for resource in RESOURCES:
        kubernetes_validate.validate(resource, "1.34", strict=True)


@pytest.mark.parametrize("name", PODS)
def test_a_pod_has_no_powers_and_only_its_own_secrets(name):
    pod = PODS[name]
    assert pod["securityContext"]["runAsNonRoot"] and not pod["automountServiceAccountToken"]
    for container in (*pod["initContainers"], *pod["containers"]):
        assert container["securityContext"] == {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        }
        assert container["resources"]["requests"].keys() == {"cpu", "memory"}
    secrets = {volume["secret"]["secretName"] for volume in pod["volumes"] if "secret" in volume}
    assert secrets <= {name, f"{name}-tls"} and "readinessProbe" in pod["containers"][0]


def test_each_service_leads_to_a_port_that_its_pod_has_and_a_policy_opens():
    for service in specs("Service").values():
        app, [port] = service["selector"]["app"], service["ports"]
        listening = {each["containerPort"] for each in PODS[app]["containers"][0]["ports"]}
        opened = {
            p["port"] for rule in specs("NetworkPolicy")[app]["ingress"] for p in rule["ports"]
        }
        assert port["port"] in listening & opened
        if port["name"] == "http":
            assert port["port"] == Settings().port_of(app)


def test_the_settings_are_known_and_a_site_calls_only_the_ingress_over_tls():
    central, site = Settings(**settings_of("central")), Settings(**settings_of("site"))
    [ingress] = specs("Ingress").values()
    hosts = [rule["host"] for rule in ingress["rules"]]
    assert hosts == ingress["tls"][0]["hosts"]
    assert [site.url, site.registry_url, site.cloud_url] == [f"https://{host}" for host in hosts]
    for owner in DATABASE_OWNERS:
        url = f"postgresql://{owner}@postgres/{owner}?passfile=/data/{owner}/pgpass"
        assert postgres_url(central, owner) == url


def test_a_secret_unpacks_to_its_services_folder_and_spares_a_rotated_key(tmp_path):
    provision(made := Settings(data_dir=tmp_path / "made"))
    provision_postgres(made)
    printed = subprocess.check_output([ROOT / "secrets.sh", made.data_dir, *PODS])
    for secret in yaml.safe_load_all(printed):
        name = secret["metadata"]["name"]
        (data := tmp_path / name).mkdir()
        (tmp_path / "folder.tar").write_bytes(b64decode(secret["data"]["folder.tar"]))
        command = [
            part.replace("/secret", str(tmp_path))
            .replace("/data", str(data))
            .replace("shaftwatch", " ".join(COMMAND))
            for part in PODS[name]["initContainers"][0]["command"]
        ]
        subprocess.run(command, env=os.environ | {"SHAFTWATCH_DATA_DIR": str(data)}, check=True)
        assert [path.name for path in data.iterdir()] == [name]
        for path in (path for path in (made.data_dir / name).rglob("*") if path.is_file()):
            copy = data / path.relative_to(made.data_dir)
            assert (copy.read_bytes(), copy.stat().st_mode & 0o777) == (path.read_bytes(), 0o600)
        if name == "edge":
            edge = Credentials(Settings(data_dir=data), "edge")
            edge.replace_key("key-2", edge.key("key.pem"))
            subprocess.run(command, check=True)
            assert edge.signer().key_id == "key-2"
    assert (tmp_path / "broker/broker/mosquitto.conf").exists()
