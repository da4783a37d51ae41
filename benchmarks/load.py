"""The whole stack under a steady load of simulated machines: its backlog, delay, CPU and memory.

python benchmarks/load.py [--devices 150] [--every SECONDS] [--minutes 10]

Each device sends 32,768 samples at 25.6 kHz: without a break, or once in `--every` seconds. The
delay is from a record's last sample until `GET /devices/{name}/health` shows it.
"""

import argparse
import tempfile
import threading
import time
from contextlib import closing
from datetime import datetime
from itertools import count
from pathlib import Path

import numpy as np
import psutil
from interfaces import cpu_s
from speed import RECORD_S, make_device
from stack import Stack, until

from shaftwatch.identity.documents import FIRST_KEY_ID
from shaftwatch.identity.keys import PrivateKey, to_multikey
from shaftwatch.identity.webvh import scid_of
from shaftwatch.messages.envelope import Signer
from shaftwatch.mqtt.address import BrokerAddress
from shaftwatch.mqtt.publisher import Publisher

# Devices share this many machines' signals.
MACHINES = 50
PROBE_EVERY_S, POLL_S = 0.5, 0.04
SERVICES = ("edge", "monitor", "registry", "cloud")


class Probe(threading.Thread):
    """Follows one record to the API."""

    def __init__(self, stack: Stack, name: str, ended_s: float, delays_s: list[float]) -> None:
        super().__init__()
        self._stack, self._device, self._ended_s, self._delays_s = stack, name, ended_s, delays_s

    def run(self) -> None:
        while True:
            time.sleep(POLL_S)
            at = self._stack.get(f"/devices/{self._device}/health")["measured_at"]
            if at and datetime.fromisoformat(at).timestamp() > self._ended_s - 1.01 * RECORD_S:
                self._delays_s.append(time.time() - self._ended_s)
                return


def register(stack: Stack, profiles: list[dict]) -> list[Signer]:
    signers = []
    for start in range(0, len(profiles), 1000):
        some = [(PrivateKey.generate(), profile) for profile in profiles[start : start + 1000]]
        items = [{"public_key": to_multikey(k.public_key()), "profile": p} for k, p in some]
        made = stack.api.post("/registrations", json={"items": items}).raise_for_status().json()
        dids = (item["did"] for item in made["items"])
        signers += [
            Signer(scid_of(d), FIRST_KEY_ID, k) for d, (k, _) in zip(dids, some, strict=True)
        ]
    return signers


def run(stack: Stack, publisher: Publisher, devices: int, every_s: float, minutes: float) -> None:
    machines = [make_device(number) for number in range(MACHINES)]
    plates = [machine.nameplate.model_dump(exclude_none=True) for machine in machines]
    profiles = [
        {"name": f"m{n}", "model": "starter", **plates[n % MACHINES]} for n in range(devices)
    ]
    streams = [publisher.open(signer) for signer in register(stack, profiles)]
    until(lambda: stack.get("/edges")["items"][0]["ledger_size"] > devices)
    for _ in range(20):
        publisher.pump(0.1)
    processes = {name: stack.child(name) for name in SERVICES}
    processes |= {"broker": stack.child("broker").children()[0], "the load": psutil.Process()}
    spent_s = {name: cpu_s(process) for name, process in processes.items()}
    delays_s, probes, memories_mb, waiting = list[float](), list[Probe](), [], [0]
    rounds, started_s = round(minutes * 60 / every_s), time.time()
    probe_s, minute_s, pumped_s = count(started_s, PROBE_EVERY_S), started_s + 60, 0.0
    next_probe_s = next(probe_s)
    for number in range(rounds * devices):
        (round_, index), ended_s = divmod(number, devices), started_s + number * every_s / devices
        time.sleep(max(ended_s - time.time(), 0))
        record = machines[index % MACHINES].record(round_)
        streams[index].add(record, round((ended_s - RECORD_S) * 1e6))
        # A pump looks at every stream, so a large fleet's are pumped together.
        if ended_s - pumped_s > devices * 1e-5:
            publisher.pump(0)
            pumped_s = ended_s
        if ended_s >= next_probe_s:
            next_probe_s = next(probe_s)
            probes.append(Probe(stack, f"m{index}", ended_s, delays_s))
            probes[-1].start()
            waiting.append(sum(len(stream.unconfirmed) for stream in streams))
        if ended_s >= minute_s:
            minute_s += 60
            memories_mb.append(processes["edge"].memory_info().rss / 1e6)
    publisher.flush()
    lasted_s = time.time() - started_s
    shares = {name: (cpu_s(each) - spent_s[name]) / lasted_s for name, each in processes.items()}
    for probe in probes:
        probe.join()
    until(lambda: not stack.get("/edges")["items"][0]["backlog"])
    metrics = stack.api.get(f"http://127.0.0.1:{stack.port}/metrics").text
    stored = float(metrics.partition("\nshaftwatch_results_total ")[2].split()[0])
    median, p99, worst = np.percentile(delays_s, [50, 99, 100])
    print(f"{rounds * devices:,} records sent in {lasted_s:.0f} s, and {stored:,.0f} stored")
    print(f"Unconfirmed records: median {np.median(waiting):.0f}, at most {max(waiting)}")
    print(f"Delay of {len(delays_s)}: median {median:.2f} s, 99% {p99:.2f} s, worst {worst:.2f} s")
    print("Share of a core:", ", ".join(f"{name} {share:.0%}" for name, share in shares.items()))
    print("The edge's MB, by the minute:", *(f"{each:.0f}" for each in memories_mb))
    before_s = cpu_s(processes["edge"])
    time.sleep(10)
    print(f"The edge when idle: {(cpu_s(processes['edge']) - before_s) / 10:.1%} of a core")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, default=150)
    parser.add_argument("--every", type=float, default=RECORD_S)
    parser.add_argument("--minutes", type=float, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        broker = BrokerAddress(**stack.up().get("/broker") | {"host": "127.0.0.1"})
        with closing(Publisher(broker)) as publisher:
            run(stack, publisher, options.devices, options.every, options.minutes)


if __name__ == "__main__":
    main()
