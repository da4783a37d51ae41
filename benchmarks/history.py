"""The monitor's answers and its disk, with a large fleet and a long past. All of it is simulated.

python benchmarks/history.py [--devices 5000] [--results 5000000] [--database-url URL]

A fiftieth of the devices have a result an hour for a year, and one has one every ten minutes. The
others share the rest, a minute apart. One history of each kind goes through the monitor's route,
and is then copied in SQL. The newest result of every device goes through the route too.
"""

import argparse
import json
import random
import tempfile
import time
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import numpy as np
import psutil
from sqlalchemy import text
from stack import Stack

from shaftwatch.identity.keys import PrivateKey, to_multikey
from shaftwatch.identity.webvh import scid_of
from shaftwatch.messages.results import MAX_BATCH_RESULTS, Seal, result_id
from shaftwatch.mqtt.address import BrokerAddress
from shaftwatch.mqtt.publisher import Publisher
from shaftwatch.simulation.machine import Machine
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.database import Database, open_database
from shaftwatch_services.runtime.settings import Settings

YEAR_S = 365 * 24 * 3600
REQUESTS = 200
NOW = datetime.now(UTC)
_COPIES = (
    "INSERT INTO monitor_results (id, scid, measured_us, batch, position, result) "
    "SELECT substr(id, 1, 24) || tag, copies.scid, measured_us, batch, position, result "
    "FROM monitor_results CROSS JOIN copies WHERE monitor_results.scid = :scid "
    "AND measured_us >= :start_us AND measured_us < :end_us",
    "INSERT INTO monitor_rollups SELECT copies.scid, span_s, start_s, rollup "
    "FROM monitor_rollups CROSS JOIN copies WHERE monitor_rollups.scid = :scid "
    "AND span_s IN (60, 3600, 86400) AND start_s >= :start AND start_s < :end",
)


def real_results(stack: Stack) -> list[dict]:
    """What the edge says of a simulated machine with the starter model, once it forecasts."""
    signer, machine = stack.register("real", model="starter", bearing="6205")[1], Machine(3, "none")
    with closing(Publisher(BrokerAddress(**stack.get("/broker") | {"host": "127.0.0.1"}))) as link:
        stream = link.open(signer)
        for minute in range(60):
            stream.add(machine.record(1), (int(NOW.timestamp()) + 60 * minute) * 10**6)
        link.flush()
    stack.health("real", 60)
    return stack.get("/devices/real/history", limit=20)["items"]


def register(stack: Stack, devices: int) -> list[str]:
    items = [
        {
            "public_key": to_multikey(PrivateKey.generate().public_key()),
            "profile": {"name": f"m{n}", "site": f"s{n % 5}", "line": f"l{n % 100}"}
            | {"stale_after_s": YEAR_S},
        }
        for n in range(devices)
    ]
    pages = ({"items": items[start : start + 1000]} for start in range(0, devices, 1000))
    answers = (stack.api.post("/registrations", json=page).raise_for_status() for page in pages)
    return [item["did"] for answer in answers for item in answer.json()["items"]]


def history(
    samples: list[dict], did: str, count: int, gap_s: int, **fields: object
) -> Iterator[str]:
    """With no gap, it is the device's newest result."""
    for seq in range(count):
        at, epoch = NOW - timedelta(seconds=gap_s * (count - seq)), 1 if gap_s else 2
        own = {"id": result_id(scid_of(did), epoch, seq), "did": did, "epoch": epoch, "seq": seq}
        own |= {"measured_at": at.isoformat(), "received_at": at.isoformat()}
        yield json.dumps(random.choice(samples) | own | fields, separators=(",", ":"))


def deliver(stack: Stack, texts: Iterable[str]) -> None:
    signer, texts = Credentials(Settings(data_dir=stack.data_dir), "edge").signer(), iter(texts)
    while some := list(islice(texts, MAX_BATCH_RESULTS)):
        seal = b64encode(Seal.over(some).sign(signer)).decode()
        stack.api.post("/edges/batches", json={"results": some, "seal": seal}).raise_for_status()


def copy(database: Database, source: str, targets: list[str], span_s: int) -> None:
    """A stretch of time at once, so that devices' rows lie mixed, as they would."""
    rows = [{"scid": scid_of(did), "tag": f"{n:08x}"} for n, did in enumerate(targets)]
    with database.write() as connection:
        connection.execute(text("CREATE TABLE copies (scid TEXT, tag TEXT)"))
        connection.execute(text("INSERT INTO copies VALUES (:scid, :tag)"), rows)
    end_s, step_s = int(NOW.timestamp()), span_s // 50 + 1
    for start_s in range(end_s - span_s - 24 * 3600, end_s, step_s):
        with database.write() as connection:
            for statement in _COPIES:
                limits = {"start": start_s, "end": start_s + step_s}
                limits |= {f"{name}_us": value * 10**6 for name, value in limits.items()}
                connection.execute(text(statement), {"scid": scid_of(source), **limits})
    with database.write() as connection:
        connection.execute(text("DROP TABLE copies"))


def size_of(database: Database) -> int:
    with database.read() as connection:
        if connection.dialect.name == "postgresql":
            return connection.scalar(text("SELECT pg_database_size(current_database())"))
        return connection.scalar(
            text("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        )


def fill(
    stack: Stack, database: Database, dids: list[str], results: int, samples: list[dict]
) -> None:
    yearly = max(len(dids) // 50, 3)
    each = -(-(results - (yearly + 5) * 8760) // (len(dids) - yearly))
    deliver(stack, history(samples, dids[0], 6 * 8760, 600))
    deliver(stack, history(samples, dids[1], 8760, 3600))
    copy(database, dids[1], dids[2:yearly], YEAR_S)
    deliver(stack, history(samples, dids[yearly], each, 60))
    before = size_of(database)
    copy(database, dids[yearly], dids[yearly + 1 :], each * 60)
    each_b = (size_of(database) - before) / each / (len(dids) - yearly - 1)
    print(f"A result a minute: {each_b:.0f} bytes each, {each_b * 1440 / 1e6:.1f} MB a day")
    monitor = psutil.Process(stack.processes["monitor"].pid)
    spent_s = sum(monitor.cpu_times()[:2])
    statuses = ["critical", "warning", "watch"] + ["healthy"] * 47
    newest = (history(samples, did, 1, 0, status=random.choice(statuses)) for did in dids)
    deliver(stack, map(next, newest))
    each_s = (sum(monitor.cpu_times()[:2]) - spent_s) / len(dids)
    print(f"The monitor's CPU for a result: {each_s * 1000:.2f} ms")
    with database.write() as connection:
        if connection.dialect.name == "postgresql":
            connection.execute(text("ANALYZE"))
        count = connection.scalar(text("SELECT count(*) FROM monitor_results"))
    print(f"{len(dids):,} devices, {count:,} results, {size_of(database) / 1e9:.1f} GB", flush=True)


def time_routes(stack: Stack, devices: int) -> None:
    yearly, since = max(devices // 50, 3), f"start={NOW - timedelta(seconds=YEAR_S):%FT%T}"
    for route, among in (
        ("/fleet", 1),
        ("/fleet/machines?limit=200", 1),
        ("/devices", 1),
        ("/devices/{}/health", devices),
        (f"/devices/{{}}/trend?{since}", yearly),
        (f"/devices/{{}}/history?{since}", yearly),
        ("/devices/{}/trend", devices),
        ("/alarms", 1),
        ("/work-orders", 1),
    ):
        times_ms = []
        for _ in range(REQUESTS):
            path, started = route.format(f"m{random.randrange(among)}"), time.perf_counter()
            stack.api.get(path).raise_for_status()
            times_ms.append((time.perf_counter() - started) * 1000)
        median, p95 = np.percentile(times_ms, [50, 95])
        print(f"GET {route:<50} median {median:5.1f} ms, 95th percentile {p95:5.1f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", type=int, default=5000)
    parser.add_argument("--results", type=int, default=5_000_000)
    parser.add_argument("--database-url", default="", help="An empty PostgreSQL database.")
    parser.add_argument("--keep", type=Path, help="A folder to fill once, and to use again.")
    options = parser.parse_args()
    random.seed(0)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Stack(options.keep or Path(scratch), database_url=options.database_url) as stack,
    ):
        if not stack.data_dir.exists():
            samples, dids = real_results(stack.up()), register(stack, options.devices)
            stack.stop("up")
            settings = Settings(data_dir=stack.data_dir, database_url=options.database_url or None)
            database = open_database(settings, "monitor")
            fill(stack.serve("registry", "monitor"), database, dids, options.results, samples)
        else:
            stack.serve("registry", "monitor")
        time_routes(stack, options.devices)


if __name__ == "__main__":
    main()
