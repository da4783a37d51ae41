"""The short forms of benchmarks/faults.py, on Mosquitto and PostgreSQL."""

import http.client
import random
import resource
from contextlib import closing, contextmanager

import pytest

from benchmarks import faults
from benchmarks.floods import Sender, send
from benchmarks.postgres import Postgres, find_initdb
from benchmarks.stack import Stack, until
from benchmarks.wear import Load, history
from tests.past_limits import MIB, cap_memory, zipped
from tests.support import Sensor, frames, noise, require, send_raw


@pytest.fixture(scope="module")
def server():
    with Postgres(require(find_initdb(), "PostgreSQL")) as running:
        yield running


@pytest.fixture(scope="module")
def plant(tmp_path_factory, mosquitto, server):
    with Stack(tmp_path_factory.mktemp("faults"), database_url=server.new_database()) as stack:
        yield faults.start(stack)


@contextmanager
def unable_to_write(process):
    before = process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    yield
    process.rlimit(resource.RLIMIT_FSIZE, before)


def test_crashes_and_failing_writes_leave_results_baselines_and_alarms_as_undisturbed(
    plant, server
):
    with Load(plant, machines=2, life=50, rounds_per_s=4) as load:
        with unable_to_write(plant.process("edge")):
            until(lambda: "disk" in str(plant.get("/edges")["items"][0]["problems"]))
        load.await_confirmed(2)
        faults.crash_database(load, server, records=2)
        faults.kill(load, ["broker", *faults.SERVICES], random.Random(0))
        until(lambda: load.made > 50)
    found = load.compare()
    assert (found["stored"], found["missing"]) == (found["records"], 0)
    assert found["alarms"] > 0
    assert [found[f"{what}_changed"] for what in ("results", "baselines", "alarms")] == [0, 0, 0]


@pytest.mark.parametrize("kind", ["signed", "mapped"])
def test_a_record_passes_a_flood_that_was_queued_before_it_and_the_flood_loses_nothing(plant, kind):
    flooder, quiet = Sender(plant, kind, 0.002), Sensor.register(plant, f"beside-{kind}")
    quiet.publish(noise())
    edge = plant.process("edge")
    edge.suspend()
    send([flooder], 500)
    quiet.send(frames(noise()))
    edge.resume()
    plant.health(flooder.did, 500)
    passed_at, flood = quiet.health(2)["received_at"], history(plant, flooder.did)
    assert sorted(result["seq"] for result in flood) == list(range(500))
    assert sum(result["received_at"] > passed_at for result in flood) > 250


@pytest.fixture(scope="module")
def capped(plant):
    for service in faults.SERVICES:
        cap_memory(plant.process(service))
    return plant


@pytest.mark.parametrize(
    ("path", "limit"),
    [
        ("devices", MIB // 16),
        ("registrations", 4 * MIB),
        ("models/large", 96 * MIB),
        ("analyze", 256 * MIB),
        ("datasets", 1024 * MIB),
    ],
)
def test_a_body_past_its_limit_is_refused_before_it_is_sent(capped, path, limit):
    headers = {**capped.api.headers, "Content-Length": str(limit + 1)}
    with closing(http.client.HTTPConnection("127.0.0.1", capped.port, timeout=60)) as connection:
        connection.request("POST", f"/api/v1/{path}", headers=headers)
        assert connection.getresponse().status == 413


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("devices", lambda: iter([bytes(MIB)] * 4), "Too Large"),
        ("models/large", lambda: iter([bytes(MIB)] * 97), "Too Large"),
        ("devices", lambda: b"[" * 60_000, "body"),
        ("sensors", lambda: b'{"mapping":' + b"[" * 900 + b"]" * 900 + b"}", "profile"),
        ("registrations", lambda: b'{"items":[' + b"{}," * 1_300_000 + b"{}]}", "1000"),
        ("models/bomb", lambda: zipped(["a"], 1 << 30), "96 MiB"),
        ("datasets", lambda: zipped("abcde", 1 << 30), "4096 MiB"),
    ],
)
def test_a_body_that_hides_its_size_or_depth_is_refused_under_a_memory_cap(
    capped, path, body, words
):
    answer = capped.api.post(path, content=body(), headers={"Content-Type": "application/json"})
    assert answer.is_client_error
    assert words in answer.text


def test_frames_past_their_limits_are_counted_under_a_memory_cap_and_the_edge_goes_on(capped):
    sensor = Sensor.register(capped, "limits")
    sensor.publish(noise())
    send_raw(capped, sensor.signer.scid, [bytes(15 * MIB)] * 4 + [b"\x81" * MIB])
    sensor.publish(noise())
    until(lambda: sensor.counts()["refused"] == {"oversized": 4, "malformed": 1})
    assert sensor.health(2)["records"] == 2
