"""Writes a small data directory with something in every store, for later releases to open.

python -m tests.stack.release tests/stack/VERSION.tar.xz

Its keys are made for this alone, and its model is the starter with the weights blanked.
"""

import io
import json
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import numpy as np
import onnx
from paho.mqtt.publish import single

from benchmarks.stack import Stack, until
from shaftwatch.inference.bundle import build_bundle, starter_bundle
from tests.support import vibration

ANSWERS = "answers.json"
# Nothing in these changes with time, while no record comes.
ROUTES = (
    *("/alarms?kind=machine", "/work-orders", "/notifiers", "/alarm-policy", "/findings"),
    *("/advisories?state=rejected", "/devices/pump/waveforms"),
    *(f"/devices/{name}/{part}" for name in ("pump", "fan") for part in ("history", "trend")),
)
SIGNAL = ("--interval", 60, "--rate", 25_600, "--unit", "g")


def blank_starter():
    starter, files = starter_bundle(), {}
    for name in filter(lambda name: name.endswith(".onnx"), starter.files):
        model = onnx.load_from_string(starter.files[name])
        for weights in model.graph.initializer:
            if weights.data_type == onnx.TensorProto.FLOAT and len(weights.raw_data) > 64:
                weights.raw_data = bytes(len(weights.raw_data))
        files[name] = model.SerializeToString()
    for name in filter(lambda name: name.endswith(".npy") and "kept" not in name, starter.files):
        np.save(blank := io.BytesIO(), np.ones_like(np.load(io.BytesIO(starter.files[name]))))
        files[name] = blank.getvalue()
    return build_bundle(starter.header, files)


def serve_cloud():
    from shaftwatch_services.cli.stack import serve

    with patch("shaftwatch_services.cloud.models.starter_bundle", blank_starter):
        serve("cloud")


def send_summary(stack, login, velocity):
    fields = {"velocity_rms": velocity, "temperature": 50, "current": 12}
    payload = json.dumps({"name": "motor", "fields": fields, "timestamp": int(time.time())})
    auth = {name: login[name] for name in ("username", "password")}
    single("telegraf/m/motor", payload, 1, hostname="127.0.0.1", port=stack.mqtt_port, auth=auth)


def fill(stack, folder):
    def post(path, **body):
        return stack.api.post(path, json=body).raise_for_status().json()

    def publish(name, fault, count):
        before = stack.get(f"/devices/{name}/health")["records"]
        np.save(folder / "record.npy", vibration(fault, 0.4).samples.astype(np.float16))
        stack.cli("publish", name, *[folder / "record.npy"] * count, *SIGNAL)
        return before + count

    stack.cli("device", "register", "pump", "--rpm", 1780, "--bearing", 6205)
    stack.cli("device", "register", "fan", "--rpm", 1780)
    login = stack.cli("sensor", "add", "motor", "telegraf", "--id", "m")
    send_summary(stack, login, 1.5)
    stack.health("motor")
    stack.health("pump", publish("pump", "outer_race", 2))
    [alarm] = until(lambda: stack.get("/alarms")["items"])
    until(lambda: stack.get("/work-orders")["items"][0]["waveforms"] == 2)
    post(f"/advisories/{stack.get('/advisories')['items'][0]['id']}/reject")
    post(f"/work-orders/{alarm['id']}/close", finding="outer race", repaired=False)
    post("/notifiers", name="idle", kind="webhook", url="http://127.0.0.1:1", site="no such site")
    stack.api.put("/alarm-policy", json={"delay_s": 20}).raise_for_status()
    stack.health("fan", publish("fan", "none", 3))
    kept = {"token": post("/tokens", name="reader", role="viewer")["token"], "login": login}
    kept["routes"] = {route: stack.api.get(route).raise_for_status().json() for route in ROUTES}
    # This one stays in the edge's outbox.
    stack.stop("monitor")
    send_summary(stack, login, 1.6)
    with closing(sqlite3.connect(stack.data_dir / "edge/edge.sqlite")) as edge:
        until(lambda: edge.execute("SELECT 1 FROM edge_outbox").fetchall())
    return kept


def write(out):
    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        stack.run("init").check_returncode()
        stack.serve("broker", "registry", "monitor")
        cloud = [sys.executable, "-c", f"from {__spec__.name} import serve_cloud; serve_cloud()"]
        stack.processes["cloud"] = subprocess.Popen(cloud, env=stack.env)
        until(lambda: stack.get("/ledger")["size"] == 3)
        kept = fill(stack.serve("edge"), Path(folder))
        stack.stop(*stack.processes)
        # Written anew at every start, with this host's paths.
        (stack.data_dir / "broker/mosquitto.conf").unlink()
        (stack.data_dir / ANSWERS).write_text(json.dumps(kept))
        with tarfile.open(out, "w:xz") as archive:
            archive.add(stack.data_dir, ".", filter=anonymous)


if __name__ == "__main__":
    write(sys.argv[1])
