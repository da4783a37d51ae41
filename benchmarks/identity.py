"""The registry and its followers with a large fleet, and log verification beside did-webvh.

python benchmarks/identity.py [--devices 100000] [--database-url URL]
"""

import argparse
import asyncio
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import httpx
import psutil
from did_webvh.resolver import resolve_did
from stack import Stack, until

from shaftwatch.identity import entries
from shaftwatch.identity.documents import Last
from shaftwatch.identity.keys import PrivateKey, to_multikey
from shaftwatch.identity.resolution import resolve_log
from shaftwatch.identity.webvh import apply_entry, read_log, write_log
from shaftwatch.messages.envelope import Signer
from shaftwatch.mqtt.address import BrokerAddress
from shaftwatch.mqtt.publisher import Publisher
from shaftwatch.simulation.machine import Machine

REQUESTS = 2000
REVOCATIONS = 10
RECORD = Machine(seed=11).record(0.1)


def show(what: str, value: str) -> None:
    print(f"{what:<52}{value}", flush=True)


def timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def new_key() -> str:
    return to_multikey(PrivateKey.generate().public_key())


async def compare_verification(path: Path, versions: int) -> None:
    """Both read the same file and check every hash and signature."""
    key, start = PrivateKey.generate(), datetime.now(UTC) - timedelta(days=1)
    log, state = [entries.creation("plant.example:device:1", new_key(), key, start)], None
    while len(log) < versions:
        state = apply_entry(state, log[-1])
        log.append(entries.rotation(state, new_key(), Last(epoch=1, seq=len(log)), key, start))
    path.write_bytes(write_log(log))
    did, ours, theirs = log[0]["state"]["id"], [], []
    for _ in range(30):
        started = time.perf_counter()
        found = resolve_log(did, read_log(path.read_bytes()), datetime.now(UTC))
        between = time.perf_counter()
        other = await resolve_did(did, local_history=path, add_implicit=False)
        ours.append(between - started)
        theirs.append(time.perf_counter() - between)
        assert other.document == found.state.document
    mine, peer = (1000 * statistics.median(times) for times in (ours, theirs))
    show(
        f"Verify a log of {versions}", f"{mine:.2f} ms; did-webvh {peer:.2f} ms; {peer / mine:.1f}x"
    )


def measure_requests(stack: Stack, dids: list[str]) -> None:
    luck, size = random.Random(0), stack.get("/ledger")["size"]
    paths = {
        "Resolution": lambda: f"/1.0/identifiers/{luck.choice(dids)}",
        "Inclusion proof": lambda: f"/ledger/inclusion?index={luck.randrange(size)}&size={size}",
        "Consistency proof": lambda: f"/ledger/consistency?old={luck.randrange(size)}&size={size}",
    }
    with httpx.Client(base_url=f"http://127.0.0.1:{stack.port + 1}", trust_env=False) as client:
        for what, path in paths.items():
            times = [
                timed(lambda p=path: client.get(p()).raise_for_status()) for _ in range(REQUESTS)
            ]
            cuts = statistics.quantiles(times, n=20)
            show(what, f"median {cuts[9] * 1000:.1f} ms, 95th percentile {cuts[18] * 1000:.1f} ms")


def revocation_s(stack: Stack, publisher: Publisher, name: str, signer: Signer) -> float:
    """From the request until the last frame that the edge still takes. One is sent every 20 ms."""
    stream = publisher.open(signer)
    stream.add(RECORD, 0)
    publisher.flush()
    started = taken = time.perf_counter()
    stack.api.post(f"/devices/{name}/revoke").raise_for_status()
    while time.perf_counter() - taken < 1.5:
        if not stream.unconfirmed:
            taken = time.perf_counter()
            stream.add(RECORD, 0)
        publisher.pump(0.02)
    stream.unconfirmed.clear()
    until(lambda: "revoked" in stack.get(f"/devices/{name}")["frames"]["refused"])
    return taken - started


def await_edge(stack: Stack) -> None:
    size = stack.get("/ledger")["size"]
    until(lambda: stack.get("/edges")["items"][0]["ledger_size"] == size, 900)


def measure_fleet(stack: Stack, folder: Path, count: int) -> None:
    stack.serve("broker", "registry", "cloud", "monitor").serve("edge")
    rows = (f"machine-{n},site-{n % 20},line-{n % 7},1480,6205,starter\n" for n in range(count))
    (folder / "devices.csv").write_text("name,site,line,rpm,bearing,model\n" + "".join(rows))
    started = time.perf_counter()
    dids = [item["did"] for item in stack.cli("device", "import", folder / "devices.csv")["items"]]
    show(
        "`device import`, keys included", f"{count / (time.perf_counter() - started):.0f} a second"
    )
    show("Then, until the edge has them all", f"{timed(partial(await_edge, stack)):.1f} s")
    measure_requests(stack, dids)
    for service in ("registry", "monitor", "edge"):
        stack.stop(service)
        port = stack.port + {"monitor": 0, "registry": 1, "edge": 3}[service]
        answers = partial(
            httpx.get, f"http://127.0.0.1:{port}/healthz", trust_env=False, verify=False
        )
        took = timed(lambda s=service, a=answers: (stack.serve(s), a().raise_for_status()))
        show(f"Start of the {service}, until it answers", f"{took:.1f} s")
        time.sleep(5)
    for what in ("first", "next"):
        took = timed(partial(stack.get, "/devices/machine-1/health"))
        show(f"The monitor's {what} look-up by name", f"{took * 1000:.0f} ms")
    signers = {f"doomed-{n}": stack.register(f"doomed-{n}")[1] for n in range(REVOCATIONS)}
    await_edge(stack)
    password = stack.secret("monitor/publisher.password")
    broker = BrokerAddress("127.0.0.1", stack.mqtt_port, False, "publisher", password)
    with closing(Publisher(broker)) as publisher:
        delays = [revocation_s(stack, publisher, *item) for item in signers.items()]
    show(f"Revocation in force at the edge, worst of {REVOCATIONS}", f"{max(delays):.2f} s")
    for service in ("registry", "monitor", "edge"):
        memory = psutil.Process(stack.processes[service].pid).memory_info().rss
        show(f"Memory of the {service}", f"{memory / 1e6:.0f} MB")
    show("`ledger verify`", f"{timed(partial(stack.cli, 'ledger', 'verify')):.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--devices", type=int, default=100_000)
    parser.add_argument("--database-url", default="", help="An empty database. Default: SQLite.")
    options = parser.parse_args()
    show("Load average before", f"{os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for versions in (1, 10, 100):
            asyncio.run(compare_verification(folder / "did.jsonl", versions))
        with Stack(folder, database_url=options.database_url) as stack:
            measure_fleet(stack, folder, options.devices)


if __name__ == "__main__":
    main()
