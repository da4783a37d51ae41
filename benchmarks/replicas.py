"""Two monitors and two clouds on PostgreSQL, behind HAProxy. One of each is killed with kill -9.

python -m benchmarks.replicas postgresql://user@host/an_empty_database [--records 300]
"""

import argparse
import io
import json
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any, Self
from zipfile import ZipFile

import httpx
import numpy as np
import psutil

from benchmarks.stack import Stack, free_ports, listening, until
from shaftwatch.mqtt.address import BrokerAddress
from shaftwatch.mqtt.publisher import Publisher
from shaftwatch.simulation.machine import Machine

OFFSETS = {"monitor": 0, "cloud": 2}
PROXY = """\
defaults
    mode tcp
    timeout connect 2s
    timeout client 15m
    timeout server 15m
    retries 3
    option redispatch 1
"""


def find_haproxy() -> str | None:
    return shutil.which("haproxy") or shutil.which("haproxy", path="/usr/sbin")


class Replicated(Stack):
    """The proxy has the monitor's and the cloud's usual ports. Replicas share one folder."""

    def start(self) -> Self:
        self.run("init").check_returncode()
        self.bases, config = [free_ports(3), free_ports(3)], PROXY
        for service, offset in OFFSETS.items():
            config += f"listen {service}\n    bind 127.0.0.1:{self.port + offset}\n"
            config += "".join(f"    server {b} 127.0.0.1:{b + offset} check\n" for b in self.bases)
        (file := self.log.with_name("haproxy.cfg")).write_text(config)
        self.env["SHAFTWATCH_REGISTRY_URL"] = f"http://127.0.0.1:{self.port + 1}"
        self.env["SHAFTWATCH_CLOUD_URL"] = f"http://127.0.0.1:{self.port + 2}"
        for service in OFFSETS:
            for number, base in enumerate(self.bases):
                self.spawn(f"{service}-{number}", "serve", service, "--port", base)
        self.serve("broker", "registry", "edge")
        until(lambda: all(listening(b + offset) for b in self.bases for offset in OFFSETS.values()))
        with self.log.open("ab") as log:
            command = [find_haproxy() or "haproxy", "-db", "-f", str(file)]
            self.processes["proxy"] = subprocess.Popen(command, stdout=log, stderr=log)
        self.await_edge()
        return self

    def direct(self, service: str, number: int) -> httpx.Client:
        """One replica's API, without the proxy."""
        url = f"http://127.0.0.1:{self.bases[number] + OFFSETS[service]}/api/v1"
        return httpx.Client(base_url=url, headers=self.api.headers, timeout=60, trust_env=False)

    def training(self) -> list[int]:
        """The clouds that run a trainer."""
        clouds = (name for name in self.processes if name.startswith("cloud"))
        return [int(n[-1]) for n in clouds if psutil.Process(self.processes[n].pid).children()]

    def kill(self, service: str, number: int) -> None:
        self.stop(f"{service}-{number}", how=signal.SIGKILL)


def dataset() -> bytes:
    with ZipFile(archive := io.BytesIO(), "w") as zipped:
        zipped.writestr(
            "manifest.csv", "file,label,sample_rate\nnone.npy,a,25600\ngear.npy,b,25600"
        )
        for fault in ("none", "gear"):
            with zipped.open(f"{fault}.npy", "w") as file:
                np.save(file, Machine(7, fault, rpm=1780).record(3).samples)
    return archive.getvalue()


def lose_a_monitor(stack: Replicated, records: int) -> dict[str, Any]:
    """Halfway, the monitor with more connections dies."""
    did, signer = stack.register("pump")
    password, record = stack.secret("monitor/publisher.password"), Machine(7).record(0.2)
    broker = BrokerAddress("127.0.0.1", stack.mqtt_port, False, "publisher", password)
    with closing(Publisher(broker)) as publisher:
        stream, resumed_s = publisher.open(signer), None
        for number in range(1, records + 1):
            stream.add(record, time.time_ns() // 1000)
            publisher.flush(90)
            if number == records // 2:
                stack.kill("monitor", _busier_monitor(stack))
                killed_at = time.monotonic()
            elif number == records // 2 + 1:
                stack.health(did, number)
                resumed_s = round(time.monotonic() - killed_at, 2)
    stored = stack.health(did, records)["records"]
    return {"confirmed": records, "stored": stored, "next_result_s": resumed_s}


def _busier_monitor(stack: Replicated) -> int:
    def connections(number: int) -> int:
        found = psutil.Process(stack.processes[f"monitor-{number}"].pid).net_connections()
        return sum(each.laddr.port == stack.bases[number] for each in found)

    return max((0, 1), key=connections)


def lose_a_worker(stack: Replicated, epochs: int) -> dict[str, Any]:
    uploaded = stack.api.post("/datasets", content=dataset()).raise_for_status().json()
    request = {"dataset": uploaded["id"], "name": "pumps", "options": {"epochs": epochs}}
    path = f"/jobs/{stack.api.post('/jobs', json=request).raise_for_status().json()['id']}"
    until(lambda: stack.get(path)["progress"] > 0)
    [number] = stack.training()
    stack.kill("cloud", number)
    killed_at = time.monotonic()
    until(lambda: stack.get(path)["attempts"] == 2)
    taken_up_s = round(time.monotonic() - killed_at, 1)
    job = until(lambda: (job := stack.get(path))["state"] != "running" and job, 900)
    versions = [m["version"] for m in stack.get("/models")["items"] if m["name"] == "pumps"]
    return {"taken_up_s": taken_up_s, "state": job["state"], "versions": versions}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database_url")
    parser.add_argument("--records", type=int, default=300)
    parser.add_argument("--epochs", type=int, default=3)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Replicated(Path(folder), database_url=arguments.database_url) as stack,
    ):
        print("monitor", json.dumps(lose_a_monitor(stack.start(), arguments.records)), flush=True)
        print("worker", json.dumps(lose_a_worker(stack, arguments.epochs)))


if __name__ == "__main__":
    main()
