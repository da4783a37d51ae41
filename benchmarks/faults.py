"""Breaks a running stack in one way after another, and counts what that cost.

python -m benchmarks.faults [FAULT ...] [--kills 50] [--seconds 30] [--seed 0]

The faults are kills, cut-off, restarts, disk, outage, overload and flood. `disk` mounts small file
systems, so run it under `unshare --mount`, as root or with `--map-root-user`.
"""

import argparse
import random
import sqlite3
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmarks.floods import flood, outage, overload
from benchmarks.postgres import Postgres, find_initdb
from benchmarks.stack import Stack, until
from benchmarks.wear import Load, edge_rows

SERVICES = ("edge", "monitor", "registry", "cloud")
FAULTS = ("kills", "cut-off", "restarts", "disk", "outage", "overload", "flood")
MACHINES, LIFE = 4, 300
DISK_MIB = 64


def start(stack: Stack) -> Stack:
    """Run each service by itself, so that it can be taken away."""
    stack.serve("broker", "registry", "cloud", "monitor").serve("edge")
    stack.await_edge()
    return stack


def kill(load: Load, victims: Iterable[str], luck: random.Random) -> None:
    """Each is at work when it dies. Others may still be starting again."""
    stack = load.stack
    for victim in victims:
        stack.await_ports(victim)
        if victim == "edge":
            load.await_confirmed(1)
        time.sleep(luck.random())
        stack.crash(victim)
        stack.spawn(victim, "serve", victim)
    stack.await_ports("broker", *SERVICES)
    load.await_confirmed(1)


def crash_database(load: Load, server: Postgres, records: int) -> None:
    server.crash()
    load.await_confirmed(records)
    server.start()


def kills(stack: Stack, times: int, luck: random.Random) -> dict[str, Any]:
    victims = luck.sample((SERVICES * times)[:times], times)
    with Load(stack, MACHINES, LIFE, rounds_per_s=5) as load:
        kill(load, victims, luck)
    return {**Counter(victims), **load.compare()}


def cut_off(stack: Stack, records: int) -> dict[str, Any]:
    """The others are frozen, so that calls to them hang as they do on a dead line."""
    others = [stack.process(service) for service in SERVICES[1:]]
    with Load(stack, MACHINES, LIFE) as load, ExitStack() as thaw:
        for process in others:
            process.suspend()
            thaw.callback(process.resume)
        load.await_confirmed(records)
        stack.crash("edge")
        stack.serve("edge")
        load.await_confirmed(records)
        [(backlog,)] = edge_rows(stack, "SELECT count(*) FROM edge_outbox")
        thaw.close()
        drain_s = _seconds_to_drain(stack)
    found = load.compare()
    with closing(sqlite3.connect(stack.data_dir / "monitor/monitor.sqlite")) as database:
        query = "SELECT scid, measured_us FROM monitor_results ORDER BY scid, rowid"
        disorder = sum(a >= b for a, b in pairwise(database.execute(query)))
    return {"backlog": backlog, "drain_s": drain_s, "out_of_order": disorder, **found}


def restarts(stack: Stack, server: Postgres, times: int, luck: random.Random) -> dict[str, Any]:
    with Load(stack, MACHINES, LIFE) as load:
        for _ in range(times):
            kill(load, ["broker"], luck)
            crash_database(load, server, 20)
        stack.stop("broker")
        stack.serve("broker")
        load.await_confirmed(20)
    return load.compare()


def disk(stack: Stack, seconds: float) -> dict[str, Any]:
    """Fill each disk for a while, and then let the edge's own backlog take its last free space."""
    with Load(stack, MACHINES, LIFE) as load:
        for service in ("edge", "monitor"):
            filler = _fill(stack.data_dir / service, leave_mib=0)
            time.sleep(seconds)
            filler.unlink()
            load.await_confirmed(20)
            _seconds_to_drain(stack)
        stack.crash("monitor")
        _fill(stack.data_dir / "edge", leave_mib=DISK_MIB // 2 + 1)
        seen = stack.log.stat().st_size
        until(lambda: b"disk is full" in stack.log.read_bytes()[seen:], 300)
        [(backlog,)] = edge_rows(stack, "SELECT count(*) FROM edge_outbox")
        stack.serve("monitor")
        load.await_confirmed(100)
    return {"backlog_when_full": backlog, **load.compare()}


def _fill(folder: Path, leave_mib: int) -> Path:
    """The folder is one of `_small_disks`."""
    path = folder / "filler"
    with path.open("wb", buffering=0) as filler:
        with suppress(OSError):
            for _ in range(DISK_MIB):
                filler.write(bytes(1 << 20))
        filler.truncate(max(filler.tell() - (leave_mib << 20), 0))
    return path


@contextmanager
def _small_disks(data_dir: Path) -> Iterator[None]:
    with ExitStack() as mounts:
        for folder in (data_dir / "edge", data_dir / "monitor"):
            folder.mkdir(parents=True)
            options = f"size={DISK_MIB}m,mode=700"
            subprocess.run(["mount", "-t", "tmpfs", "-o", options, "small", folder], check=True)
            mounts.callback(subprocess.run, ["umount", folder], check=True)
        yield


def _seconds_to_drain(stack: Stack) -> float:
    started, [(last,)] = time.monotonic(), edge_rows(stack, "SELECT max(id) FROM edge_outbox")
    until(lambda: not edge_rows(stack, "SELECT 1 FROM edge_outbox WHERE id = ?", last), 300)
    return round(time.monotonic() - started, 1)


def run(fault: str, arguments: argparse.Namespace) -> dict[str, Any]:
    luck, seconds = random.Random(arguments.seed), arguments.seconds
    with ExitStack() as parts:
        folder, settings = Path(parts.enter_context(tempfile.TemporaryDirectory())), {}
        if fault == "restarts":
            server = parts.enter_context(Postgres(find_initdb() or "initdb"))
            settings["database_url"] = server.new_database()
        if fault == "disk":
            parts.enter_context(_small_disks(folder / "data"))
        stack = start(parts.enter_context(Stack(folder, **settings)))
        return {
            "kills": lambda: kills(stack, arguments.kills, luck),
            "cut-off": lambda: cut_off(stack, 150),
            "restarts": lambda: restarts(stack, server, 5, luck),
            "disk": lambda: disk(stack, seconds),
            "outage": lambda: outage(stack),
            "overload": lambda: overload(stack, seconds),
            "flood": lambda: {kind: flood(stack, kind, seconds) for kind in ("signed", "mapped")},
        }[fault]()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", default=FAULTS)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=30, help="of a full disk, or of a flood")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if unknown := set(arguments.faults) - set(FAULTS):
        parser.error(f"no such fault: {', '.join(unknown)}")
    for fault in arguments.faults:
        print(fault, run(fault, arguments), flush=True)


if __name__ == "__main__":
    main()
