"""Frames through real Mosquitto to real services, with parts of the stack taken away."""

import json
import signal
import sqlite3
import time
from contextlib import closing
from dataclasses import replace

import pytest

from benchmarks.stack import Stack, until
from shaftwatch.identity.keys import PrivateKey
from shaftwatch.inference.bundle import starter_bundle
from shaftwatch.messages import topics
from shaftwatch.messages.releases import ModelVersion, Release
from shaftwatch.mqtt.link import Link
from shaftwatch.mqtt.publisher import Publisher
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.settings import Settings
from tests.bundles import confused, variant
from tests.support import Sensor, broker_of, frames, noise, send_raw, vibration


@pytest.fixture(scope="module")
def plant(tmp_path_factory, mosquitto):
    """Each service by itself, on a broker that lets one unacknowledged message out at a time."""
    with Stack(tmp_path_factory.mktemp("delivery")) as stack:
        (stack.data_dir / "broker/conf.d").mkdir(parents=True)
        (stack.data_dir / "broker/conf.d/test.conf").write_text("max_inflight_messages 1\n")
        stack.serve("broker", "registry", "cloud", "monitor").serve("edge")
        stack.await_edge()
        yield stack


def history(sensor):
    return sensor.stack.get(f"/devices/{sensor.did}/history", order="oldest", limit=1000)["items"]


def received(link, seconds):
    deadline, messages = time.monotonic() + seconds, []
    while time.monotonic() < deadline:
        messages += link.poll(0.05)
    return messages


def test_the_broker_really_holds_back_all_but_one_unacknowledged_message(plant):
    login = Credentials(Settings(data_dir=plant.data_dir, mqtt_port=plant.mqtt_port), "edge")
    with closing(Link(login.broker("edge"))) as link:
        link.subscribe(topics.FRAMES + "probe")
        until(lambda: link.poll(0.1) or link.problem is None)
        send_raw(plant, "probe", [b"1", b"2", b"3"])
        assert len(until(lambda: link.poll(0.1)) + received(link, 0.5)) == 1


def test_a_record_of_many_frames_is_assessed_and_tagged_under_an_in_flight_limit_of_one(plant):
    sensor = Sensor.register(plant, "parts", model="starter")
    sensor.publish(vibration("outer_race"), frame_values=1024)
    health = sensor.health()
    assert (health["status"], health["fault"], health["records"]) == ("warning", "outer_race", 1)
    assert len(health["forecast"]) == 4
    assert health["model"] == {"name": "starter", "version": 1, "hash": starter_bundle().digest}
    assert health["edge_did"] == plant.get("/edges")["items"][0]["did"]
    with closing(Link(broker_of(plant))) as link:
        link.subscribe(topics.HEALTH + sensor.signer.scid)
        assert json.loads(until(lambda: link.poll(0.1))[0].payload)["did"] == sensor.did


def test_a_revoked_devices_retained_health_no_longer_shows_its_last_status(plant):
    def retained():
        with closing(Link(broker_of(plant))) as link:
            link.subscribe(topics.HEALTH + sensor.signer.scid)
            return json.loads(until(lambda: link.poll(0.1))[0].payload)

    sensor = Sensor.register(plant, "ended")
    sensor.publish(noise())
    assert retained()["status"] != "stale"
    plant.api.post("/devices/ended/revoke").raise_for_status()
    until(lambda: "revoked" in retained())
    assert retained() == {"did": sensor.did, "status": "stale", "revoked": "deactivated"}


def test_bad_frames_are_counted_where_the_user_sees_them_and_stall_nothing(plant):
    sensor, frame = Sensor.register(plant, "noisy"), frames(noise())[0]
    forger = replace(sensor.signer, key=PrivateKey.generate())
    stranger = replace(forger, scid="Qm" + "1" * 44)
    sensor.publish(noise())
    send_raw(plant, stranger.scid, [frame.sign(stranger)])
    send_raw(plant, sensor.signer.scid, [b"junk", bytes(2 << 20), frame.sign(forger)])
    sensor.send([frame, frame])
    refused = {"malformed": 1, "oversized": 1, "bad_signature": 1}
    assert until(lambda: sensor.counts() == {"refused": refused, "duplicates": 1, "missing": 0})
    assert until(lambda: plant.get("/fleet")["refused"].get("unknown_device")) == 1
    assert sensor.health(2)["records"] == 2
    assert "bad_signature 1" in plant.run("status").stdout


def test_the_broker_wants_a_password_and_lets_no_publisher_confirm_or_listen_in(plant):
    with closing(Link(replace(broker_of(plant), password="wrong"))) as link:
        assert until(lambda: link.poll(0.1) or "refused the login" in link.problem) is True
    with closing(Link(broker_of(plant))) as link:
        for topic in (topics.CONFIRMED, topics.FRAMES):
            link.subscribe(topic + "mine")
        until(lambda: link.poll(0.1) or link.problem is None)
        for topic in (topics.CONFIRMED, topics.FRAMES):
            link.publish(topic + "mine", b"{}", qos=1)
        assert received(link, 0.5) == []


def test_the_session_keeps_frames_for_a_killed_edge_which_finishes_its_half_record(plant):
    sensor = Sensor.register(plant, "halves")
    parts = frames(noise(40), seq=1, frame_values=10)
    sensor.send([*parts[:2], *frames(noise())])
    sensor.health()
    plant.stop("edge", how=signal.SIGKILL)
    sensor.send(parts[2:])
    plant.serve("edge")
    assert sensor.health(2)["records"] == 2


def test_killing_the_edge_and_the_broker_mid_stream_loses_and_doubles_nothing(plant):
    sensor = Sensor.register(plant, "crashes")
    with closing(Publisher(broker_of(plant))) as publisher:
        stream = publisher.open(sensor.signer)
        for number in range(100):
            stream.add(noise(30, seed=number), number * 10**6, frame_values=10)
        for left, service in ((250, "edge"), (150, "broker"), (70, "edge")):
            while len(stream.unconfirmed) > left:
                publisher.pump(0.1)
            plant.stop(service, how=signal.SIGKILL if service == "edge" else signal.SIGTERM)
            plant.serve(service)
        publisher.flush(90)
    assert sensor.health(100)["records"] == 100
    assert [result["seq"] for result in history(sensor)] == list(range(0, 300, 3))


def test_an_edge_restarted_while_cut_off_keeps_assessing_and_then_drains(plant):
    for bundle in (starter_bundle(), confused()):
        plant.api.post("/models/remote", content=bundle.to_bytes()).raise_for_status()
    sensor = Sensor.register(plant, "alone", model="remote")
    sensor.publish(vibration())
    plant.stop("registry", "cloud", "monitor", "edge")
    plant.serve("edge")
    sensor.publish(vibration("gear"), vibration("unbalance"))
    plant.serve("registry", "cloud", "monitor")
    sensor.health(3)
    assert [r["state"]["label"] for r in history(sensor)] == ["healthy", "gear", "unbalance"]
    shadowed = [r["shadows"][0]["state"]["label"] for r in history(sensor)]
    assert shadowed == ["healthy", "cage", "unbalance"]


def test_while_the_cloud_is_away_a_new_device_gets_a_model_that_the_edge_has(plant):
    Sensor.register(plant, "first", model="starter").publish(vibration())
    sensor = Sensor.register(plant, "second")
    plant.stop("cloud")
    registry = f"http://127.0.0.1:{plant.port + 1}/api/v1/devices/{sensor.signer.scid}"
    plant.api.patch(registry, json={"model": "starter"}).raise_for_status()
    assert until(lambda: sensor.publish(vibration("gear")) or sensor.health()["fault"]) == "gear"
    plant.serve("cloud")


def test_a_bundle_that_the_cloud_did_not_sign_is_refused_and_the_old_model_keeps_running(plant):
    def push(seed):
        bundle = variant(training={"seed": seed})
        plant.api.post("/models/pumps", content=bundle.to_bytes()).raise_for_status()
        return bundle

    def change_store(statement, *values):
        with closing(sqlite3.connect(plant.data_dir / "cloud/cloud.sqlite")) as database, database:
            database.execute(statement, values)

    def steer(version, action, cause):
        plant.api.post(f"/models/pumps@{version}/{action}").raise_for_status()
        until(lambda: cause in str(plant.get("/edges")["items"][0]["problems"]))

    bundles = [push(seed) for seed in range(4)]
    plant.api.delete("/models/pumps/shadow").raise_for_status()
    sensor = Sensor.register(plant, "guarded", model="pumps")
    sensor.publish(vibration())
    cloud = Credentials(Settings(data_dir=plant.data_dir), "cloud").signer()
    forgeries = [
        (replace(cloud, key=sensor.signer.key), 2, "does not hold"),
        (sensor.signer, 3, "cloud role"),
        (cloud, 1, "another bundle or version"),
    ]
    for version, (signer, claimed, cause) in enumerate(forgeries, 2):
        bundle = bundles[version - 1]
        release = Release(model=ModelVersion(name="pumps", version=claimed, hash=bundle.digest))
        data = replace(bundle, signature=release.sign(signer)).to_bytes()
        change_store("UPDATE cloud_models SET bundle = ? WHERE hash = ?", data, bundle.digest)
        # The last is left as the candidate of a current version that is refused too.
        steer(version, "shadow" if version == 4 else "promote", cause)
    assert "candidate pumps@4 is refused" in str(plant.get("/models/pumps/comparison"))
    unsigned = bundles[0].to_bytes()
    change_store("INSERT INTO cloud_models VALUES ('pumps', 5, ?, 0, '{}', ?)", "0" * 64, unsigned)
    steer(5, "promote", "pumps@5 waits for the cloud to enter it")
    sensor.publish(vibration("gear"))
    health = sensor.health(2)
    assert (health["state"]["label"], health["model"]["version"]) == ("gear", 1)
    assert history(sensor)[-1]["shadows"] == []
