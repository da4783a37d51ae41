"""Runs a real stack on free loopback ports, for the benchmarks and the tests."""

import json
import os
import random
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import httpx
import psutil

from shaftwatch.identity.documents import FIRST_KEY_ID
from shaftwatch.identity.keys import PrivateKey, to_multikey
from shaftwatch.identity.webvh import scid_of
from shaftwatch.messages.envelope import Signer

COMMAND = [sys.executable, "-m", "shaftwatch_services"]


def free_ports(count: int) -> int:
    """The first of `count` free ports in a row, below the range that the system hands out."""
    while True:
        first = random.SystemRandom().randrange(12_000, 32_000)
        try:
            with ExitStack() as sockets:
                for port in range(first, first + count):
                    sockets.enter_context(socket.create_server(("127.0.0.1", port)))
            return first
        except OSError:
            continue


def until[T](check: Callable[[], T | None], timeout_s: float = 90) -> T:
    """Poll until `check` gives something true, and return that."""
    deadline = time.monotonic() + timeout_s
    while True:
        try:
            if found := check():
                return found
        except httpx.HTTPError, psutil.Error:
            if time.monotonic() > deadline:
                raise
        if time.monotonic() > deadline:
            raise TimeoutError(f"still not so after {timeout_s} s")
        time.sleep(0.1)


class Stack:
    """`settings` are SHAFTWATCH_* variables, in lower case and without the prefix."""

    def __init__(self, folder: Path, **settings: object) -> None:
        self.data_dir = folder / "data"
        self.log = folder / "stack.log"
        self.port = free_ports(5)
        self.mqtt_port = self.port + 4
        settings = {
            "data_dir": self.data_dir,
            "port": self.port,
            "mqtt_port": self.mqtt_port,
            **settings,
        }
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("SHAFTWATCH_")}
        self.env |= {f"SHAFTWATCH_{name.upper()}": str(value) for name, value in settings.items()}
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(*self.processes)

    def spawn(self, name: str, *arguments: object) -> subprocess.Popen[bytes]:
        with self.log.open("ab") as log:
            self.processes[name] = subprocess.Popen(
                [*COMMAND, *map(str, arguments)], env=self.env, stdout=log, stderr=log
            )
        return self.processes[name]

    def up(self, *options: str) -> Self:
        """Run `shaftwatch up`, and return when it says that it is running."""
        self.log.write_text("")
        process = self.spawn("up", "up", *options)
        until(lambda: "curl" in self.log.read_text() or process.poll() is not None)
        if process.poll() is not None:
            raise RuntimeError(self.log.read_text())
        return self

    def serve(self, *services: str) -> Self:
        """Run these services each by itself, and return when they listen."""
        for service in services:
            self.spawn(service, "serve", service)
        return self.await_ports(*services)

    def await_ports(self, *services: str) -> Self:
        for service in services:
            # A witness has a stack of its own here, so it can have the broker's port.
            offset = {"monitor": 0, "registry": 1, "cloud": 2, "edge": 3}.get(service, 4)
            until(lambda port=self.port + offset: listening(port))  # type: ignore[misc]
        return self

    def await_edge(self) -> None:
        until(lambda: any(edge["online"] for edge in self.get("/edges")["items"]))

    def process(self, service: str) -> psutil.Process:
        """The process that does the work of a service that runs by itself."""
        process = psutil.Process(self.processes[service].pid)
        return process.children()[0] if service == "broker" else process

    def crash(self, service: str) -> None:
        """kill -9 it."""
        self.process(service).kill()
        self.processes.pop(service).wait(60)

    def stop(self, *names: str, how: signal.Signals = signal.SIGTERM) -> None:
        processes = [self.processes.pop(name) for name in names]
        for process in processes:
            process.send_signal(how)
        for process in processes:
            process.wait(60)

    def child(self, service: str) -> psutil.Process:
        """The process in which `up` runs this service."""
        children = psutil.Process(self.processes["up"].pid).children
        return until(lambda: next((c for c in children() if service in c.cmdline()), None))

    def run(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.run(command, env=self.env, capture_output=True, text=True, check=False)

    def cli(self, *arguments: object) -> Any:
        """Run a command that must succeed, and return its JSON."""
        done = self.run(*arguments, "--json")
        if done.returncode:
            raise RuntimeError(done.stderr)
        return json.loads(done.stdout)

    def secret(self, path: str) -> str:
        return (self.data_dir / path).read_text()

    @cached_property
    def api(self) -> httpx.Client:
        return httpx.Client(
            base_url=f"http://127.0.0.1:{self.port}/api/v1",
            headers={"Authorization": f"Bearer {self.secret('monitor/admin.token')}"},
            timeout=60,
            trust_env=False,
        )

    def get(self, path: str, **query: Any) -> Any:
        return self.api.get(path, params=query).raise_for_status().json()

    def register(self, name: str, **profile: object) -> tuple[str, Signer]:
        """Register a device by REST with a new key. Returns its DID and its signer."""
        key = PrivateKey.generate()
        body = {"public_key": to_multikey(key.public_key()), "profile": {"name": name, **profile}}
        did = self.api.post("/devices", json=body).raise_for_status().json()["did"]
        return did, Signer(scid_of(did), FIRST_KEY_ID, key)

    def health(self, device: str, records: int = 1) -> Any:
        """The device's health, once it has at least so many records."""
        path = f"/devices/{device}/health"
        return until(lambda: (health := self.get(path))["records"] >= records and health)


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
