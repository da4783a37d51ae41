"""Times every command and every route, on small inputs and on ten times the usual size.

python benchmarks/interfaces.py [--no-training]

All inputs are simulated. A command's time is the wall time of one run. A route's is the mean that
its service's own metrics give, over the commands' requests and those made here.
"""

import argparse
import re
import shlex
import statistics
import tempfile
import time
import timeit
from collections import Counter
from collections.abc import Callable
from contextlib import chdir, closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from prometheus_client.parser import text_string_to_metric_families
from stack import Stack, until

from shaftwatch.identity.keys import PrivateKey, to_multikey
from shaftwatch.mqtt.address import BrokerAddress
from shaftwatch.mqtt.publisher import Publisher
from shaftwatch.simulation.machine import Machine

RATE_HZ = 25_600
SIGNAL = "--rate 25600 --unit g"


@dataclass(frozen=True)
class Size:
    devices: int
    record_s: int
    records: int
    dataset_s: int
    log_hours: int


SIZES = {"Small": Size(10, 1, 40, 2, 2), "Large": Size(1000, 60, 2000, 40, 24)}

# In order: each may use what those before it made. `{name}` is filled in when it runs.
COMMANDS = f"""
--help
init
token
token create reader
token list
token revoke reader
dashboard
inspect record.npy
inspect record.csv
analyze record.npy {SIGNAL} --rpm 1780 --bearing 6205
analyze record.csv {SIGNAL} --rpm 1780 --bearing 6205 --report a.html
replay life.npy --interval 60 {SIGNAL} --rpm 1780 --bearing 6205
device import devices.csv
device register pump --rpm 1780 --bearing 6205
device set pump --site north
publish pump record.npy record.npy record.npy --interval 60 {SIGNAL}
simulate --machines 2 --duration 1
status
device health pump
device history old
device log pump
device resolve pump
receipt pump --out receipt.json
ledger key
verify receipt.json --key {{key}}
ledger status
ledger export ledger.jsonl
ledger verify
alarm list
alarm acknowledge {{alarm}}
alarm shelve {{alarm}}
ROUTES
alarm close {{alarm}} outer_race --repaired
findings list
findings export found
device relearn pump
device rotate pump
device revoke pump
did create did.jsonl --host registry.shaftwatch.internal
device register owned --log did.jsonl
did rotate did.jsonl
device submit owned did.jsonl
did revoke did.jsonl
edge rotate
edge enrol second --out second
edge assign second --site nowhere
edge list
edge retire second
mapping example node-red
mapping test sensor.toml payload.json
sensor add bought sensor.toml
sensor map bought sensor.toml
sensor login bought
dataset simulate bearings --out bearings --seconds {{dataset_s}}
dataset report bearings
link simulate --out log.csv --hours {{log_hours}}
link evaluate log.csv --model link-starter
link limits old --max-loss 0.1
model pull starter --out starter.bundle
model push starter.bundle --name pumps
model list
model card pumps
model assign pumps --all
evaluate starter.bundle bearings
TRAINING
train bearings --out own.bundle --epochs 1
train bearings --remote --name pumps --epochs 1
sweep bearings --network lenet --transform stft --window 1024 --epochs 1
link train log.csv --out link.bundle
model shadow pumps --stop
model shadow pumps@2
model compare pumps
model promote pumps
model rollback pumps
findings train found --base starter --epochs 1
JOB
job list
job cancel {{job}}
ALL
witness init {{key}} --name witness.example
backup stack.backup
""".strip().splitlines()


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    """The median wall time."""
    return statistics.median(timeit.repeat(action, number=1, repeat=repeats))


def cpu_s(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def write_inputs(size: Size) -> Machine:
    record = Machine(7, "outer_race", rpm=1780).record(size.record_s).samples
    np.save("record.npy", record)
    np.savetxt("record.csv", record, "%.5f")
    Path("payload.json").write_text(
        f'{{"x": {record[:500_000, 0].astype(float).round(4).tolist()}}}'
    )
    Path("sensor.toml").write_text(
        'topic = "plant/{id}"\n[waveform]\nchannels = { x = "x" }\nrate_hz = 25600\nunit = "g"'
    )
    Path("devices.csv").write_text("name\n" + "".join(f"m{n}\n" for n in range(size.devices)))
    healthy = Machine(3, "none", rpm=1780)
    takes = [healthy.record(1).samples for _ in range(40)]
    np.save("life.npy", [takes[n % len(takes)] for n in range(size.records)])
    return healthy


def give_history(stack: Stack, machine: Machine, records: int) -> None:
    signer, takes = stack.register("old", rpm=1780)[1], [machine.record(1) for _ in range(40)]
    with closing(Publisher(BrokerAddress(**stack.get("/broker") | {"host": "127.0.0.1"}))) as link:
        stream = link.open(signer)
        for n in range(records):
            stream.add(takes[n % len(takes)], (int(time.time()) - 600 * (records - n)) * 10**6)
        link.flush()
    stack.health("old", records)


def call_routes(stack: Stack, alarm: int) -> None:
    """Every GET that a service lists, and the changes that no command makes."""
    api, waveform = stack.api, until(lambda: stack.get("/devices/pump/waveforms")["items"])[0]["id"]
    for offset in range(3):
        root = f"http://127.0.0.1:{stack.port + offset}"
        for path, methods in stack.get(f"{root}/openapi.json")["paths"].items():
            id_ = waveform if re.search("/waveforms/|/results/", path) else alarm
            values = {"device": "old", "model": "starter", "id": id_}
            if "get" in methods and set(re.findall("{(.*?)}", path)) <= values.keys():
                query = {"start": 0, "end": 3, "index": 0, "size": 3, "old": 1} if offset else {}
                for _ in range(5):
                    api.get(root + path.format(**values), params=query)
    with Path("record.npy").open("rb") as file:
        api.post("/analyze", files={"file": file}, data={"rate": RATE_HZ, "unit": "g", "rpm": 1780})
    listed = f"name,public_key\nlisted,{to_multikey(PrivateKey.generate().public_key())}"
    api.post("/registrations/csv", files={"file": listed.encode()})
    session = {"Authorization": f"Bearer {api.post('/sessions').json()['token']}"}
    api.delete("/sessions/current", headers=session)
    own = f"http://127.0.0.1:{stack.port}/healthz"
    notifier = api.post("/notifiers", json={"name": "n", "kind": "webhook", "url": own}).json()[
        "id"
    ]
    api.post(f"/notifiers/{notifier}/test")
    api.delete(f"/notifiers/{notifier}")
    for steps in (["approve", "withdraw"], ["reject"]):
        made = api.post("/devices/pump/advisories", json={"action": "inspect"}).json()["id"]
        for step in steps:
            api.post(f"/advisories/{made}/{step}")
    for step in ("unshelve", "notes", "work-order"):
        api.post(f"/alarms/{alarm}/{step}", json={"note": "seen"})
    api.patch(f"/work-orders/{alarm}", json={"assignee": "Ana"})
    api.put("/alarm-policy", json={})
    api.post("/devices/old/waveforms")
    for method in ("PUT", "DELETE"):
        api.request(method, "/devices/old/out-of-service")


def route_times(stack: Stack) -> dict[str, float | None]:
    """None for a route that a service lists and that was never answered with success."""
    found: dict[str, float | None] = {}
    for offset, service in enumerate(("monitor", "registry", "cloud")):
        root, totals = f"http://127.0.0.1:{stack.port + offset}", Counter[tuple[str, str]]()
        for family in text_string_to_metric_families(stack.api.get(f"{root}/metrics").text):
            for name, labels, value, *_ in family.samples:
                if labels.get("route") and labels["status"] < "400":
                    route = f"{labels['method']} {labels['route']}".replace("/api/v1", "")
                    totals[re.sub(r":\w+}", "}", route), name.rpartition("_")[2]] += value
        for path, methods in stack.get(f"{root}/openapi.json")["paths"].items():
            for method in methods:
                route = f"{method.upper()} {path}".replace("/api/v1", "")
                own = [key for key, part in totals if part == "count" and key == route]
                found[f"{service}: {route}"] = (
                    totals[route, "sum"] / totals[route, "count"] if own else None
                )
    # The cloud's routes, which the monitor forwards, are timed at the cloud.
    forwarded = {key.replace("cloud", "monitor", 1) for key in found if key.startswith("cloud")}
    return {key: each for key, each in found.items() if each or key not in forwarded}


def measure(folder: Path, size: Size, training: bool) -> dict[str, float | None]:
    times_s: dict[str, float | None] = {}

    def run(line: str, **values: object) -> str:
        started = time.perf_counter()
        done = stack.run(*shlex.split(line.format(**vars(size), **values)))
        times_s[line.replace(SIGNAL, "").strip()] = time.perf_counter() - started
        if done.returncode:
            raise RuntimeError(f"{line}: {done.stderr}")
        return done.stdout

    with chdir(folder), Stack(folder) as stack:
        machine, times_s["up"] = write_inputs(size), seconds(stack.up)
        give_history(stack, machine, size.records)
        skipping, job, key = False, None, stack.get("/ledger")["key"]
        for line in COMMANDS:
            needs_alarm = "{alarm}" in line or line == "ROUTES"
            alarms = needs_alarm and until(lambda: stack.get("/alarms", device="pump")["items"])
            if line == "ROUTES":
                call_routes(stack, alarms[0]["id"])
            elif line in ("TRAINING", "ALL"):
                skipping = line == "TRAINING" and not training
            elif not skipping and line == "JOB":
                stack.api.delete(f"/datasets/{stack.get('/datasets')['items'][0]['id']}")
                job = stack.api.post("/findings/jobs", json={"name": "found"}).json()["id"]
            elif not skipping:
                run(line, key=key, job=job, alarm=alarms and alarms[0]["id"])
        routes_s = route_times(stack)
        stack.stop("up")
        run("restore stack.backup --set-aside")
    return times_s | routes_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-training", action="store_true")
    training, columns = not parser.parse_args().no_training, []
    for name, size in SIZES.items():
        print(name, size, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            columns.append(measure(Path(folder), size, training))
    for row in columns[0]:
        cells = (f"{c[row]:8.3f} s" if c[row] else " not timed" for c in columns)
        print(*cells, row)


if __name__ == "__main__":
    main()
