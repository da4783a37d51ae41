"""The short forms of benchmarks/faults.py, on Mosquitto and PostgreSQL."""

import random
import resource
from contextlib import contextmanager

import pytest

from benchmarks import faults
from benchmarks.floods import Sender, send
from benchmarks.postgres import Postgres, find_initdb
from benchmarks.stack import Stack, until
from benchmarks.wear import Load, history
from tests.support import Sensor, frames, noise, require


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
