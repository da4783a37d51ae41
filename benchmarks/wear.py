"""Simulated machines that publish while faults happen, and what the stack made of them."""

import json
import secrets
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, Self

from benchmarks.stack import Stack, until
from shaftwatch.mqtt.address import BrokerAddress
from shaftwatch.mqtt.publisher import WINDOW, Publisher
from shaftwatch.simulation.machine import Machine

FAULTS = ("outer_race", "unbalance", "inner_race", "none")
RECORD_S = 0.5
# So a record has two frames, and a fault can fall between them.
FRAME_VALUES = 8192
# Records are dated a minute apart from here, so that two runs have the same times.
FIRST_US = 1_750_000_000 * 10**6
# What tells one device, or one delivery, from another.
_OWN = {"id", "did", "name", "epoch", "received_at", "ledger_size", "ledger_root", "link"}
_ALARM = ("state", "severity", "fault", "evidence", "raised_at", "returned_at")


def broker_of(stack: Stack) -> BrokerAddress:
    password = stack.secret("monitor/publisher.password")
    return BrokerAddress("127.0.0.1", stack.mqtt_port, False, "publisher", password)


def edge_rows(stack: Stack, query: str, *values: object) -> list[Any]:
    with closing(sqlite3.connect(stack.data_dir / "edge/edge.sqlite")) as database:
        return database.execute(query, values).fetchall()


def history(stack: Stack, did: str) -> list[dict[str, Any]]:
    items, cursor = [], {}
    while True:
        page = stack.get(f"/devices/{did}/history", order="oldest", limit=1000, **cursor)
        items += page["items"]
        if not page["next"]:
            return items
        cursor = {"cursor": page["next"]}


class Load:
    """Our own publisher, on a thread. The machines wear out over their first `life` records."""

    def __init__(self, stack: Stack, machines: int, life: int, rounds_per_s: float = 10) -> None:
        self.stack, self._life, self._rounds_per_s = stack, life, rounds_per_s
        # Records that each machine has made, and that the edge has confirmed of every one.
        self.made = self.confirmed = 0
        self._stopping, self._pool = threading.Event(), ThreadPoolExecutor(1)
        self._machines = [
            Machine(n, FAULTS[n % len(FAULTS)], rpm=1780, life_s=life * RECORD_S)
            for n in range(machines)
        ]
        profile = {"model": "starter", "rpm": 1780, "bearing": "6205"}
        self._devices = [stack.register(secrets.token_hex(6), **profile) for _ in self._machines]

    def __enter__(self) -> Self:
        self._running = self._pool.submit(self._run)
        self.await_confirmed(1)
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._running.result()

    def await_confirmed(self, more: int) -> None:
        goal = self.confirmed + more
        until(lambda: self.confirmed >= goal or self._running.done(), 180)

    def _run(self, rounds: int | None = None) -> None:
        with closing(Publisher(broker_of(self.stack))) as publisher:
            streams = [publisher.open(signer) for _, signer in self._devices]
            due_s = time.monotonic()
            while self.made != rounds and not self._stopping.is_set():
                waiting = max(len(stream.unconfirmed) for stream in streams)
                self.confirmed = self.made - (waiting + 1) // 2
                if waiting < 4 * WINDOW and (rounds or time.monotonic() >= due_s):
                    for stream, machine in zip(streams, self._machines, strict=True):
                        time_us = FIRST_US + self.made * 60 * 10**6
                        stream.add(machine.record(RECORD_S), time_us, None, FRAME_VALUES)
                    self.made, due_s = self.made + 1, time.monotonic() + 1 / self._rounds_per_s
                publisher.pump(0.01)
            publisher.flush(120)

    def outcome(self) -> dict[str, list[Any]]:
        """Each machine's results, baselines and alarms, once the monitor has all its records."""
        found: dict[str, list[Any]] = {"results": [], "baselines": [], "alarms": []}
        for did, signer in self._devices:
            self.stack.health(did, self.made)
            results = history(self.stack, did)
            found["results"] += [{k: v for k, v in r.items() if k not in _OWN} for r in results]
            query = "SELECT memory FROM edge_memories WHERE scid = ?"
            found["baselines"].append(json.loads(edge_rows(self.stack, query, signer.scid)[0][0]))
            alarms = self.stack.get("/alarms", device=did, kind="machine")["items"]
            found["alarms"] += [{name: alarm[name] for name in _ALARM} for alarm in alarms]
        return found

    def compare(self) -> dict[str, int]:
        """Send the same records as new devices, undisturbed, and count what differs."""
        twin = Load(self.stack, len(self._machines), self._life)
        ours = self.outcome()
        twin._run(self.made)
        calm = twin.outcome()
        counts = [self.stack.get(f"/devices/{did}")["frames"] for did, _ in self._devices]
        return {
            "records": self.made * len(self._devices),
            "stored": len(ours["results"]),
            "alarms": len(ours["alarms"]),
            "missing": sum(count["missing"] for count in counts),
            "duplicates": sum(count["duplicates"] for count in counts),
            "out_of_turn": sum(count["refused"].get("out_of_turn", 0) for count in counts),
            **{f"{name}_changed": _differences(ours[name], calm[name]) for name in ours},
        }


def _differences(ours: list[Any], calm: list[Any]) -> int:
    return abs(len(ours) - len(calm)) + sum(a != b for a, b in zip(ours, calm, strict=False))
