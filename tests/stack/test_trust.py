"""Rotation, revocation, witnesses and a rolled-back ledger, on a stack whose parts come and go."""

import shutil
import time
from contextlib import ExitStack

import numpy as np
import pytest

from benchmarks.stack import Stack, until
from shaftwatch.identity.keys import from_pem
from shaftwatch.identity.webvh import scid_of
from shaftwatch.messages.envelope import Signer
from shaftwatch.messages.results import EdgeReport
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.settings import Settings
from tests.bundles import confused
from tests.support import Sensor, frames, noise, vibration


@pytest.fixture(scope="module")
def plant(tmp_path_factory, mosquitto):
    with Stack(tmp_path_factory.mktemp("trust")) as stack:
        stack.serve("broker", "registry", "cloud", "monitor").serve("edge")
        until(lambda: edge_of(stack)["online"])
        yield stack


def edge_of(plant):
    return plant.get("/edges")["items"][0]


def verified(plant, folder, result, *options):
    """By someone who has no stack and no token."""
    plant.cli("receipt", result, "--out", folder / "receipt.json")
    key = plant.data_dir / "registry/registry.vkey"
    return Stack(folder).cli("verify", folder / "receipt.json", "--key", key, *options)


def test_backlogs_and_receipts_outlast_the_rotation_of_a_devices_key_and_the_edges(plant, tmp_path):
    np.save(tmp_path / "record.npy", vibration().samples)
    publish = ["publish", "pump", tmp_path / "record.npy", "--rate", 25_600, "--unit", "g"]
    device = plant.cli("device", "register", "pump", "--model", "starter")
    key = from_pem(plant.secret(f"client/keys/{device['keys']['key-1']}.pem").encode())
    old = Sensor(plant, device["did"], Signer(scid_of(device["did"]), "key-1", key))
    old_edge = Credentials(Settings(data_dir=plant.data_dir), "edge").signer()
    plant.cli(*publish)
    old.health()

    # One result waits in the outbox, and one record at the broker.
    plant.stop("monitor")
    old.publish(vibration())
    plant.stop("edge")
    plant.serve("monitor")
    assert plant.run(*publish, "--timeout", 1).returncode == 1
    last = plant.cli("device", "rotate", "pump")["old_key_last"]
    assert list(plant.cli("edge", "rotate")["keys"]) == ["key-2"]
    old.send(frames(noise(), epoch=last["epoch"], seq=last["seq"] + 1))
    plant.serve("edge")
    old.health(3)
    assert until(lambda: old.counts()["refused"]) == {"retired_key": 1}
    report = EdgeReport(
        connected=True, backlog=0, ledger_size=1, problems=[], frames={}, devices={}
    )
    assert "rotated out" in plant.api.post("/edges/reports", content=report.sign(old_edge)).text

    plant.cli("edge", "rotate")
    plant.cli(*publish)
    old.health(4)
    results = plant.get("/devices/pump/history", order="oldest")["items"]
    found = [verified(plant, tmp_path, result["id"]) for result in results]
    assert sorted(each["edge_key"] for each in found) == ["key-1", "key-2", "key-2", "key-3"]
    for name in ("id", "did", "edge_did", "model", "ledger_size", "status"):
        assert [each[name] for each in found] == [result[name] for result in results]


def test_a_quorum_gates_new_keys_and_models_but_no_revocation(plant, tmp_path):
    doomed, steady = Sensor.register(plant, "doomed"), Sensor.register(plant, "steady")
    with ExitStack() as running:
        witnesses, options = [], []
        for name in ("a", "b", "c"):
            (tmp_path / name).mkdir()
            witnesses.append(witness := running.enter_context(Stack(tmp_path / name)))
            key = witness.cli("witness", "init", plant.secret("edge/registry.vkey"), "--name", name)
            plant.cli("witness", "add", key["key"], f"http://127.0.0.1:{witness.port + 4}")
            options += ["--witness", key["key"]]
        witnesses[0].serve("witness")
        newcomer = Sensor.register(plant, "newcomer")
        newcomer.send(frames(noise()))
        plant.api.post("/models/late", content=confused().to_bytes()).raise_for_status()
        plant.api.patch("/devices/steady", json={"model": "late"}).raise_for_status()
        plant.api.post("/devices/doomed/revoke").raise_for_status()
        until(lambda: "1 of the 2 witnesses" in str(edge_of(plant)["problems"]))
        doomed.send(frames(noise(), time_us=time.time_ns() // 1000 - 10**9))
        steady.publish(vibration())
        assert until(lambda: doomed.counts()["refused"]) == {"revoked": 1}
        assert (steady.health()["model"], newcomer.health(0)["records"]) == (None, 0)
        assert "1 of the 2" in plant.run("ledger", "verify", *options).stderr

        witnesses[1].serve("witness")
        newcomer.health()
        steady.publish(vibration())
        assert steady.health(2)["model"]["name"] == "late"
        assert verified(plant, tmp_path, "steady", *options)["witnesses"] == ["a", "b"]
        state = plant.cli("ledger", "status")
        assert [w["size"] for w in state["witnesses"]] == [state["size"], state["size"], 0]
        assert "cannot reach" in state["witnesses"][2]["problem"]
    for name in ("a", "b", "c"):
        plant.cli("witness", "remove", name)


def test_a_rollback_that_undoes_a_revocation_is_refused_and_shown_and_the_edge_goes_on(
    plant, tmp_path
):
    stolen, honest = Sensor.register(plant, "stolen"), Sensor.register(plant, "honest")
    plant.stop("registry")
    shutil.copytree(plant.data_dir / "registry", tmp_path / "backup")
    plant.serve("registry")
    plant.api.post("/devices/stolen/revoke").raise_for_status()
    until(lambda: edge_of(plant)["ledger_size"] == plant.get("/ledger")["size"])
    plant.stop("registry", "edge")
    shutil.rmtree(plant.data_dir / "registry")
    shutil.copytree(tmp_path / "backup", plant.data_dir / "registry")
    plant.serve("registry", "edge")
    until(lambda: "rolled back" in str(edge_of(plant)["problems"]))
    until(lambda: "rolled back" in str(plant.get("/ledger")["problem"]))
    assert "rolled back" in plant.run("ledger", "verify").stderr
    stolen.send(frames(noise()))
    honest.publish(noise())
    assert (until(lambda: stolen.counts()["refused"]), honest.health()["records"]) == (
        {"revoked": 1},
        1,
    )

    # The registry takes this one, so its key must be kept although the monitor refuses the fork.
    keys = set(plant.data_dir.glob("client/keys/*.pem"))
    assert "forked" in plant.run("device", "register", "forked").stderr
    assert len(set(plant.data_dir.glob("client/keys/*.pem")) - keys) == 1
    until(lambda: plant.run("status").stdout.count("rewritten or forked") == 2)
