"""Sensors that do not resend, sending more than an edge can assess."""

import json
import secrets
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from statistics import median
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from benchmarks.stack import Stack, until
from benchmarks.wear import broker_of, edge_rows
from shaftwatch.messages import topics
from shaftwatch.messages.frames import split_record
from shaftwatch.mqtt.publisher import Publisher, Stream
from shaftwatch.simulation.machine import Machine

OVERLOAD = 3
_MAPPING = {
    "topic": "flood/{id}",
    "seq": "n",
    "seq_bits": 32,
    "waveform": {"channels": {"x": "samples"}, "rate_hz": 25600, "unit": "g"},
}


class Sender:
    """A device that sends one numbered record a message, and trusts the broker with it."""

    def __init__(self, stack: Stack, kind: str, seconds: float) -> None:
        self.sent, self._record = 0, Machine(1, rpm=1780).record(seconds)
        self.mapped = kind == "mapped"
        name, self._signer, self.login = secrets.token_hex(6), None, broker_of(stack)
        profile = {"model": "starter", "rpm": 1780, "bearing": "6205"}
        if kind == "signed":
            self.did, self._signer = stack.register(name, **profile)
            self._topic = topics.FRAMES + self._signer.scid
            return
        body = {"profile": {"name": name, **profile}, "mapping": _MAPPING}
        made = stack.api.post("/sensors", json=body, params={"wait": True}).raise_for_status()
        access, self._topic = made.json(), f"flood/{name}"
        self.did = access["did"]
        self.login = replace(self.login, username=access["username"], password=access["password"])
        self._samples = json.dumps([round(float(x), 4) for x in self._record.samples[:, 0]])

    def next(self) -> tuple[str, bytes]:
        number, self.sent = self.sent, self.sent + 1
        if self._signer is None:
            return self._topic, f'{{"n": {number}, "samples": {self._samples}}}'.encode()
        now_us = time.time_ns() // 1000
        [frame] = split_record(self._record, epoch=1, first_seq=number, time_us=now_us)
        return self._topic, frame.sign(self._signer)


def send(senders: Sequence[Sender], messages: int, per_s: float = float("inf")) -> None:
    """They take turns on the first one's login. Returns once the broker has acknowledged all."""
    login, client = senders[0].login, Client(CallbackAPIVersion.VERSION2)
    client.username_pw_set(login.username, login.password)
    client.max_inflight_messages_set(0)
    client.connect(login.host, login.port)
    started = time.monotonic()
    for number in range(messages):
        time.sleep(max(started + number / per_s - time.monotonic(), 0))
        sent = client.publish(*senders[number % len(senders)].next(), qos=1)
        while client.want_write() or (number % 32 == 0 and not sent.is_published()):
            client.loop()
    while not sent.is_published():
        client.loop()
    client.disconnect()


def _confirmation_s(publisher: Publisher, stream: Stream) -> float:
    started = time.monotonic()
    stream.add(Machine(2).record(0.1), time.time_ns() // 1000)
    publisher.flush(600)
    return time.monotonic() - started


def _records(stack: Stack, senders: Sequence[Sender]) -> int:
    return sum(stack.get(f"/devices/{sender.did}/health")["records"] for sender in senders)


def _account(stack: Stack, senders: Sequence[Sender]) -> dict[str, int]:
    """Returns once every message has a result, or is counted as missing."""
    until(lambda: not edge_rows(stack, "SELECT 1 FROM edge_siding LIMIT 1"), 900)
    # A gap shows when the next message comes, and a mapped sensor's long gap with the one after.
    send(senders, len(senders) * (2 if senders[0].mapped else 1))
    sent = sum(sender.sent for sender in senders)

    def accounted() -> dict[str, int] | None:
        counts = [stack.get(f"/devices/{sender.did}")["frames"] for sender in senders]
        stored, missing = _records(stack, senders), sum(each["missing"] for each in counts)
        shed = sum(each["refused"].get("flooding", 0) for each in counts)
        found = {"sent": sent, "stored": stored, "missing": missing, "shed": shed}
        # A lone message between two long gaps is taken for a glitch, and so counts as both.
        over = stored + missing - sent
        return found if over == 0 or (over > 0 and senders[0].mapped) else None

    return until(accounted, 120)


def _under_load(stack: Stack, senders: Sequence[Sender], seconds: float) -> dict[str, Any]:
    """Measure the edge's rate on a backlog, offer a multiple of it, and account for everything."""
    with closing(Publisher(broker_of(stack))) as publisher:
        quiet = publisher.open(stack.register(secrets.token_hex(6))[1])
        _confirmation_s(publisher, quiet)
        edge, backlog = stack.process("edge"), 1024
        edge.suspend()
        send(senders, backlog)
        edge.resume()
        started = time.monotonic()
        until(lambda: time.sleep(0.2) or _records(stack, senders) == backlog, 300)
        capacity = backlog / (time.monotonic() - started)
        delays_s = []
        with ThreadPoolExecutor(2) as pool:
            rate = OVERLOAD * capacity
            sending = pool.submit(send, senders, round(rate * seconds), rate)
            watching = pool.submit(_watch, stack, sending.done)
            while not sending.done():
                delays_s.append(_confirmation_s(publisher, quiet))
                time.sleep(0.5)
            sending.result()
        lasted_s, memory = watching.result()
        _confirmation_s(publisher, quiet)
    return {
        "capacity_per_s": round(capacity),
        "offered_per_s": round(rate * seconds / lasted_s),
        **_account(stack, senders),
        "others_median_s": round(median(delays_s), 2),
        "others_worst_s": round(max(delays_s), 2),
        **memory,
    }


def _watch(stack: Stack, done: Callable[[], bool]) -> tuple[float, dict[str, int]]:
    """How long it took, and the most memory that each service had meanwhile."""
    started, peaks = time.monotonic(), dict.fromkeys(("edge", "monitor", "broker"), 0)
    processes = {name: stack.process(name) for name in peaks}
    while not done():
        for name, process in processes.items():
            peaks[name] = max(peaks[name], process.memory_info().rss)
        time.sleep(0.1)
    return time.monotonic() - started, {f"{name}_mb": rss // 10**6 for name, rss in peaks.items()}


def overload(stack: Stack, seconds: float) -> dict[str, Any]:
    """Many devices together send too much."""
    return _under_load(stack, [Sender(stack, "signed", 1.28) for _ in range(16)], seconds)


def flood(stack: Stack, kind: str, seconds: float) -> dict[str, Any]:
    """One device does, which is `signed` or `mapped`."""
    return _under_load(stack, [Sender(stack, kind, 1.28 if kind == "signed" else 0.16)], seconds)


def outage(stack: Stack) -> dict[str, Any]:
    """With the edge away, the broker crashes after a save; and then its queue runs over."""
    early, late, many = (Sender(stack, "signed", 1.28) for _ in range(3))
    send([early, late, many], 3)
    stack.health(many.did)
    stack.stop("edge")
    saved, sent_at = stack.data_dir / "broker/mosquitto.db", time.time()
    send([early], 100)
    until(lambda: saved.exists() and saved.stat().st_mtime > sent_at + 2)
    send([late], 100)
    stack.crash("broker")
    stack.serve("broker")
    send([many], 5000)
    broker_mb = stack.process("broker").memory_info().rss // 10**6
    stack.serve("edge")
    stack.health(many.did, 1000)
    return {
        "before_the_save": _account(stack, [early]),
        "after_the_save": _account(stack, [late]),
        "too_many": _account(stack, [many]),
        "broker_mb": broker_mb,
    }
