"""Two edges share a plant. Lines move between them under load, and one of them is killed."""

import json
import signal
import sqlite3
import threading
import time
from contextlib import closing, contextmanager

import pytest
from paho.mqtt.publish import single

from benchmarks.stack import Stack, until
from shaftwatch.mqtt.publisher import Publisher
from shaftwatch.simulation.machine import Machine
from tests.support import Sensor, broker_of, frames, noise

NAMEPLATE = {"site": "north", "rpm": 1780, "bearing": "6205", "learning_days": 0}
MAPPING = {"topic": "plant/{id}", "signals": {"level": {"path": "v", "unit": "mm/s"}}}


def other_edge(plant, folder, name, *options, **settings):
    urls = {"url": 0, "registry_url": 1, "cloud_url": 2}
    urls = {key: f"http://127.0.0.1:{plant.port + offset}" for key, offset in urls.items()}
    site = Stack(folder, state_every_s=1, **urls, **settings)
    site.did = plant.cli("edge", "enrol", name, "--out", site.data_dir, *options)["did"]
    return site


def edges(plant):
    return {edge["name"]: edge for edge in plant.get("/edges")["items"]}


def assign(plant, edge, line, **options):
    body = {"site": "north", "line": line, **options}
    plant.api.post(f"/edges/{edge}/lines", json=body).raise_for_status()
    until(lambda: not edges(plant)[edge]["moving"])


def history(plant, did):
    return plant.get(f"/devices/{did}/history", order="oldest", limit=1000)["items"]


def stored(site, query):
    with closing(sqlite3.connect(site.data_dir / "edge/edge.sqlite")) as database:
        return database.execute(query).fetchall()


def await_subscription(site, sensor):
    query = f"SELECT stage FROM edge_duties WHERE scid = '{sensor.signer.scid}'"
    until(lambda: stored(site, query) == [("serving",)])
    time.sleep(0.5)


@pytest.fixture(scope="module")
def plant(tmp_path_factory, mosquitto):
    with Stack(tmp_path_factory.mktemp("plant")) as stack:
        stack.serve("broker").serve("registry", "monitor", "edge")
        folder = tmp_path_factory.mktemp("second")
        with other_edge(stack, folder, "second", mqtt_port=stack.mqtt_port) as stack.second:
            stack.second.serve("edge")
            until(lambda: all(edge["online"] for edge in edges(stack).values()))
            yield stack


class Load:
    """The same records from each sensor, an hour apart, and a reading from each mapped one."""

    def __init__(self, plant, sensors, logins=()):
        self.plant, self.sensors, self.logins = plant, sensors, logins
        self.machine, self.sent, self.stopping = Machine(7, "none", rpm=1780), 0, False

    def run(self):
        with closing(Publisher(broker_of(self.plant))) as publisher:
            streams = [publisher.open(sensor.signer) for sensor in self.sensors]
            while not self.stopping:
                recording = self.machine.record(0.25)
                for stream in streams:
                    time_us = (1_700_000_000 + 3600 * self.sent) * 10**6
                    stream.add(recording, time_us, frame_values=4096)
                for login in self.logins:
                    auth = {key: login[key] for key in ("username", "password")}
                    reading, port = json.dumps({"v": 1 + self.sent / 1000}), login["port"]
                    single(login["topics"][0], reading, 1, False, "127.0.0.1", port, auth=auth)
                self.sent, pause = self.sent + 1, time.monotonic() + 0.1
                while time.monotonic() < pause:
                    publisher.pump(0.02)
            publisher.flush(60)

    @contextmanager
    def running(self):
        thread = threading.Thread(target=self.run)
        thread.start()
        try:
            yield self
        finally:
            self.stopping = True
            thread.join()


def test_a_line_moves_there_and_back_under_load_and_reads_as_its_undisturbed_twin(plant):
    moved = Sensor.register(plant, "moved", line="a", **NAMEPLATE)
    twin = Sensor.register(plant, "twin", line="b", **NAMEPLATE)
    body = {"profile": {"name": "mapped", "site": "north", "line": "a"}, "mapping": MAPPING}
    mapped = plant.api.post("/sensors", json=body).raise_for_status().json()
    [frame] = frames(noise(), time_us=1_600_000_000 * 10**6)
    for sensor in (moved, twin):
        sensor.send([frame])
    first, second = edges(plant)["first"]["did"], plant.second.did

    with Load(plant, [moved, twin], [mapped]).running() as load:
        moved.health(12)
        load.machine = Machine(7, "outer_race", rpm=1780)
        served = plant.cli("edge", "assign", "second", "--site", "north", "--line", "a")
        assert served["lines"] == [{"site": "north", "line": "a", "devices": 2}]
        until(lambda: moved.health()["edge_did"] == second)
        until(lambda: stored(plant, "SELECT scid FROM edge_memories") == [(twin.signer.scid,)])
        moved.send([frame])
        plant.api.patch("/devices/moved", json={"line": "b"}).raise_for_status()
        until(lambda: moved.health()["edge_did"] == first)

    for did, count in ((moved.did, load.sent + 1), (twin.did, load.sent + 1)):
        assert plant.health(did, count)["records"] == count
    assert plant.health(mapped["did"], load.sent)["records"] == load.sent
    assert plant.health(mapped["did"])["edge_did"] == second
    said = [
        [(r["status"], r["fault"], r["evidence"], r["remaining_life_s"]) for r in history(plant, d)]
        for d in (moved.did, twin.did)
    ]
    assert said[0] == said[1]
    assert len({status for status, *_ in said[0]}) >= 3
    assert {result["edge_did"] for result in history(plant, twin.did)} == {first}
    assert (moved.counts()["missing"], moved.counts()["refused"]) == (0, {})


def test_a_killed_edges_line_goes_on_from_its_last_state_and_its_return_does_no_harm(plant):
    assign(plant, "second", "c")
    sensor = Sensor.register(plant, "orphan", line="c", **NAMEPLATE)
    with Load(plant, [sensor]).running() as load:
        until(lambda: sensor.health()["status"] == "healthy")
        time.sleep(2.5)
        plant.second.stop("edge", how=signal.SIGKILL)
        assign(plant, "first", "c", force=True)
        until(lambda: sensor.health()["edge_did"] != plant.second.did)
        plant.second.serve("edge")
        own = f"SELECT * FROM edge_memories WHERE scid = '{sensor.signer.scid}'"
        until(lambda: not stored(plant.second, own))

    until(lambda: sensor.health()["last_frame"]["seq"] == 2 * load.sent - 1)
    # A record is lost if the edge died between its two frames.
    results = until(lambda: len(found := history(plant, sensor.did)) >= load.sent - 1 and found)
    assert len({result["measured_at"] for result in results}) == len(results) <= load.sent
    by_first = [result for result in results if result["edge_did"] != plant.second.did]
    assert by_first == results[-len(by_first) :]
    assert {result["status"] for result in by_first} == {"healthy"}


def test_a_site_with_its_own_broker_gets_a_device_and_retiring_waits_for_it_to_leave(
    plant, tmp_path
):
    sensor = Sensor.register(plant, "far", line="d", **NAMEPLATE)
    [frame], [later] = frames(noise()), frames(noise(), seq=1)
    await_subscription(plant, sensor)
    sensor.send([frame])
    sensor.health()
    with other_edge(plant, tmp_path, "far-site", "--own-broker") as site:
        site.serve("broker", "edge")
        assign(plant, "far-site", "d")
        (site.data_dir / "monitor").symlink_to(site.data_dir / "broker")
        Sensor(site, sensor.did, sensor.signer).send([frame, later])
        assert sensor.health(2)["edge_did"] == site.did
        until(lambda: sensor.counts()["duplicates"] == 1)
        assert "still has devices" in plant.api.post("/edges/far-site/retire").json()["detail"]
        assign(plant, "first", "d")
        assert plant.cli("edge", "retire", "far-site")["retired"]
    assert plant.api.post("/edges/far-site/lines", json={"site": "north"}).status_code == 409


def test_only_an_administrator_enrols_an_edge_and_a_name_is_given_once(plant):
    body = {"name": "second", "public_key": "z6MkrJVnaZkeFzdQyMZu1cgjg7k1pZZ6pvBQ7XJPt4swbTQ2"}
    as_edge = {"Authorization": f"Bearer {plant.secret('edge/service.token')}"}
    assert plant.api.post("/edges", json=body, headers=as_edge).status_code == 401
    registry = f"http://127.0.0.1:{plant.port + 1}/api/v1/edges"
    assert plant.api.post(registry, json=body, headers=as_edge).status_code == 401
    for name, status in (("second", 409), ("first", 409), ("a:b", 422)):
        assert plant.api.post("/edges", json=body | {"name": name}).status_code == status
    refused = plant.run("edge", "enrol", "third")
    assert (refused.returncode, "holds another edge" in refused.stderr) == (2, True)
    assert "third" not in edges(plant)
