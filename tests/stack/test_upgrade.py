"""Data directories that earlier releases wrote, with keys that were made for these tests alone."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.stack import Stack, until
from shaftwatch.inference.bundle import read_bundle
from tests.stack.release import ANSWERS, SIGNAL, send_summary
from tests.stack.test_trust import verified
from tests.support import vibration


def test_a_stack_from_before_the_key_life_cycle_opens_whole_and_proves_its_results(tmp_path):
    """In 0.1.0, `pump` runs `pumps`, and has a result at the monitor and one in the outbox."""
    np.save(tmp_path / "record.npy", vibration().samples)
    publish = ["publish", "pump", tmp_path / "record.npy", "--rate", 25_600, "--unit", "g"]
    with Stack(tmp_path) as stack, tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as old:
        old.extractall(stack.data_dir, filter="data")
        stack.run("init").check_returncode()
        # With no registry, the edge and the monitor have only what they had stored.
        stack.serve("broker", "monitor").serve("edge")
        stack.await_edge()
        stack.health("pump", 2)
        stack.cli(*publish)
        health = stack.health("pump", 3)
        assert (health["site"], health["model"]["name"]) == ("north", "pumps")

        # The result that it had stored is in the roll-ups too, once.
        with closing(sqlite3.connect(stack.data_dir / "monitor/monitor.sqlite")) as database:
            days = database.execute("SELECT rollup FROM monitor_rollups WHERE span_s = 86400")
            assert sum(json.loads(text)["levels"]["velocity"][-1] for [text] in days) == 4

        assert "no release of pumps@1" in stack.serve("registry").run("receipt", "pump").stderr
        stack.serve("cloud")
        until(lambda: stack.get("/ledger")["size"] == 6)
        stack.cli("device", "rotate", "pump")
        stack.cli("edge", "rotate")
        stack.cli(*publish)
        stack.health("pump", 4)
        first, *_, last = stack.get("/devices/pump/history", order="oldest")["items"]
        assert verified(stack, tmp_path, first["id"])["notes"] == [
            "the edge's key has since been rotated",
            "the result names the ledger's size, but not its root",
            "pumps@1 entered the ledger after this result",
        ]
        assert verified(stack, tmp_path, last["id"])["notes"] == []
        assert stack.cli("ledger", "verify")["size"] == 8


def holds(new, old):
    """A later release may add fields, and change none."""
    if isinstance(old, dict):
        return all(holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old, strict=True))
    return new == old


def test_a_stack_of_0_2_0_answers_as_it_did_and_carries_on(tmp_path, mosquitto):
    with Stack(tmp_path) as stack, tarfile.open(Path(__file__).with_name("0.2.0.tar.xz")) as old:
        old.extractall(stack.data_dir, filter="data")
        kept = json.loads((stack.data_dir / ANSWERS).read_text())
        stack.up()
        for route, answer in kept["routes"].items():
            assert holds(stack.api.get(route).json(), answer), route
        reader = {"Authorization": f"Bearer {kept['token']}"}
        assert stack.api.get("/me", headers=reader).json()["name"] == "reader"
        assert read_bundle(stack.api.get("/models/starter@1/bundle").content).signature
        [waveform, _] = kept["routes"]["/devices/pump/waveforms"]["items"]
        assert stack.get(f"/waveforms/{waveform['id']}/plots")["envelope"]
        assert verified(stack, tmp_path, waveform["id"])["fault"] == "outer_race"

        stack.health("motor", 2)
        send_summary(stack, kept["login"], 1.7)
        assert stack.health("motor", 3)["attested_by"] == "gateway"
        np.save(tmp_path / "record.npy", vibration(seconds=0.4).samples)
        stack.cli("publish", "fan", tmp_path / "record.npy", *SIGNAL)
        assert "4 of 20 records" in " ".join(stack.health("fan", 4)["evidence"])
        stack.cli("ledger", "verify")
