"""The edge's CPU time for one signed record, beside predictive-maintenance-mcp 0.13.0.

python benchmarks/speed.py [--peer PYTHON] [--devices 150] [--seconds 30]

The machines are simulated. Each has the starter model, a bearing and an ISO group, and has sent
enough for its history to be full. One in five has a fault that began after its baseline was learnt.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

from diagnosis import CWRU, Case, peers
from interfaces import RATE_HZ, cpu_s
from scipy import fft
from stack import Stack, until

from shaftwatch.condition import assessment
from shaftwatch.condition.assessment import Subject, assess
from shaftwatch.condition.memory import Memory
from shaftwatch.condition.nameplate import Nameplate
from shaftwatch.identity.keys import PrivateKey
from shaftwatch.inference.bundle import bundled
from shaftwatch.inference.model import WaveformModel
from shaftwatch.inference.network import Network
from shaftwatch.messages import envelope
from shaftwatch.messages.envelope import Envelope, Signer
from shaftwatch.messages.frames import Frame, split_record
from shaftwatch.mqtt.address import BrokerAddress
from shaftwatch.mqtt.publisher import Publisher, Stream
from shaftwatch.recordings.recording import Recording
from shaftwatch.simulation.machine import FAULTS, Machine
from shaftwatch.trend.model import starter_model

RECORD_S = 32_768 / RATE_HZ
FIRST_SEED = 70_000
FAULTY_EVERY = 5
# Rounds of one record from each device: until the faults begin, and until the timing does.
HEALTHY_ROUNDS, EARLY_ROUNDS = 50, 72
TAKES = 3
# About what the edge gathers from 150 live channels.
BATCH = 24
BACKLOG = "Edge, with a backlog"
SIGNATURE = "Stage: envelope and signature"
ASSESSMENT = "The assessment as a whole"
PEER = "The peer's `diagnose_vibration`"


@dataclass(frozen=True)
class Device:
    nameplate: Nameplate
    early: list[Recording]
    late: list[Recording]

    def record(self, round_: int) -> Recording:
        return (self.early if round_ < HEALTHY_ROUNDS else self.late)[round_ % TAKES]


def make_device(number: int) -> Device:
    def takes(machine: Machine) -> list[Recording]:
        return [machine.record(RECORD_S) for _ in range(TAKES)]

    healthy = Machine(FIRST_SEED + number)
    nameplate = Nameplate(rpm=healthy.nameplate_rpm, bearing="6205", iso_group=2, support="rigid")
    early = late = takes(healthy)
    if number % FAULTY_EVERY == 0:
        late = takes(Machine(FIRST_SEED + number, FAULTS[number // FAULTY_EVERY % len(FAULTS)]))
    return Device(nameplate, early, late)


def peer_s(python: Path, devices: Sequence[Device]) -> float:
    cases = [Case(each.late[0], each.nameplate.rpm or 0, CWRU) for each in devices]
    return statistics.median(spent_s for _, spent_s in peers(python, cases))


class Plant:
    """The devices, registered with a running stack."""

    def __init__(self, stack: Stack, publisher: Publisher, devices: Sequence[Device]) -> None:
        self._stack, self._publisher, self._rounds = stack, publisher, 0
        self._started_s = time.time() - 24 * 3600
        self._streams: list[tuple[Device, Stream]] = []
        for number, device in enumerate(devices):
            profile = device.nameplate.model_dump(exclude_none=True)
            _, signer = stack.register(f"m{number}", model="starter", **profile)
            self._streams.append((device, publisher.open(signer)))

    def send(self, rounds: int, live: bool) -> float:
        """The edge's CPU time a record. Live devices keep real time, evenly out of step."""
        edge = self._stack.child("edge")
        before_s, due_s = cpu_s(edge), count(time.monotonic(), RECORD_S / len(self._streams))
        for round_ in range(self._rounds, self._rounds + rounds):
            time_us = round((self._started_s + round_ * RECORD_S) * 1e6)
            for device, stream in self._streams:
                stream.add(device.record(round_), time_us)
                if live:
                    self._publisher.pump(0)
                    time.sleep(max(next(due_s) - time.monotonic(), 0))
            if not live:
                self._publisher.flush()
        self._publisher.flush()
        self._rounds += rounds
        until(lambda: all(each["records"] == self._rounds for each in self.listed()))
        return (cpu_s(edge) - before_s) / (rounds * len(self._streams))

    def listed(self) -> Any:
        return self._stack.get("/devices", limit=1000)["items"]


def edge_costs_s(devices: Sequence[Device], duration_s: float) -> dict[str, float]:
    """All of the edge's threads count, and so its uplink, its reports and its waveforms do."""
    rounds = max(round(duration_s / RECORD_S), 1)
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        broker = BrokerAddress(**stack.up().get("/broker") | {"host": "127.0.0.1"})
        with closing(Publisher(broker)) as publisher:
            plant = Plant(stack, publisher, devices)
            plant.send(EARLY_ROUNDS, live=False)
            costs_s = {
                f"Edge, {len(devices)} live channels": plant.send(rounds, live=True),
                BACKLOG: plant.send(rounds, live=False),
            }
            scales = Counter(step["scale"] for step in stack.health("m1")["forecast"])
            if len(scales) < 2:
                raise RuntimeError(f"not both rollforwards ran: {scales}")
            print("Statuses:", dict(Counter(each["status"] for each in plant.listed())))
    return costs_s


@contextmanager
def timing(stages: dict[str, list[tuple[object, str]]]) -> Iterator[Counter[str]]:
    """Adds up the CPU time in each stage's functions, given as (owner, name)."""
    spent_ns = Counter[str]()

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            started_ns = time.process_time_ns()
            result = function(*arguments, **options)
            spent_ns[stage] += time.process_time_ns() - started_ns
            return result

        return call

    with ExitStack() as patches:
        for stage, functions in stages.items():
            for owner, name in functions:
                patches.enter_context(patch.object(owner, name, timed(stage, getattr(owner, name))))
        yield spent_ns


def stage_costs_s(devices: Sequence[Device], rounds: int = 6) -> dict[str, float]:
    """The library's part of the work, in this process, in batches of BATCH records."""
    model, memories = WaveformModel(bundled("starter")), [Memory() for _ in devices]
    signer = Signer("scid", "key", PrivateKey.generate())
    [frame] = split_record(devices[0].late[0], epoch=0, first_seq=0, time_us=0)
    message, key = frame.sign(signer), signer.key.public_key()

    def run(round_: int, batch: int = BATCH) -> None:
        subjects = [
            Subject(
                device.record(round_),
                model,
                nameplate=device.nameplate,
                memory=memory,
                time_s=round_ * RECORD_S,
                trend=starter_model(),
            )
            for device, memory in zip(devices, memories, strict=True)
        ]
        for start in range(0, len(subjects), batch):
            assess(subjects[start : start + batch])
        for _ in subjects:
            Frame.open(Envelope.parse(message), key)

    def least_s(
        stages: dict[str, list[tuple[object, str]]], batch: int = BATCH
    ) -> dict[str, float]:
        runs = []
        for _ in range(rounds):
            with timing(stages) as spent_ns:
                run(next(numbers), batch)
            runs.append(spent_ns)
        return {name: min(each[name] for each in runs) / 1e9 / len(devices) for name in stages}

    numbers = count()
    for _ in range(EARLY_ROUNDS):
        run(next(numbers))
    costs_s = least_s(
        {
            SIGNATURE: [(Envelope, "parse"), (Frame, "open")],
            "Stage: data checks, spectra and envelopes": [(assessment, "examine_all")],
            "Stage: ISO zone and fault evidence": [(assessment, "diagnose")],
            "Stage: baseline, history and verdict": [(assessment, "_follow")],
            "Stage: SAM and its rollforward": [(assessment, "consult_models")],
            "Stage: the trend's rollforward": [(assessment, "foresee")],
            ASSESSMENT: [(assessment, "assess_cases")],
        }
    )
    costs_s |= least_s({f"{ASSESSMENT}, unbatched": [(assessment, "assess_cases")]}, 1)
    return costs_s | least_s(
        {
            "Floor: Ed25519": [(envelope, "verify")],
            "Floor: FFTs": [(fft, name) for name in ("rfft", "irfft", "fft", "ifft")],
            "Floor: ONNX Runtime": [(Network, "__call__")],
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=Path, help="the Python of the peer's own environment")
    parser.add_argument("--devices", type=int, default=150)
    parser.add_argument("--seconds", type=float, default=30, help="of signal from each, timed")
    options = parser.parse_args()
    if not shutil.which("mosquitto"):
        parser.error("Mosquitto is not installed")
    devices = [make_device(number) for number in range(options.devices)]
    peers_s = [peer_s(options.peer, devices)] if options.peer else []
    costs_s = edge_costs_s(devices, options.seconds)
    if options.peer:
        # Before and after, in case the machine's speed has changed. The peer gets its better time.
        costs_s[PEER] = min(*peers_s, peer_s(options.peer, devices))
    costs_s |= stage_costs_s(devices[: 3 * BATCH])
    rest_s = costs_s[BACKLOG] - costs_s[SIGNATURE] - costs_s[ASSESSMENT]
    costs_s["MQTT, database, JSON and uplink, by difference"] = rest_s
    base_s = costs_s.get(PEER)
    print("| | CPU a record | Share of the peer's |\n|---|---|---|")
    for name, cost_s in costs_s.items():
        print(f"| {name} | {cost_s * 1000:.2f} ms | {f'{cost_s / base_s:.3f}' if base_s else ''} |")


if __name__ == "__main__":
    main()
