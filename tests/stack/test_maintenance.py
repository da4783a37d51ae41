"""From a wearing bearing to an advisory, a finding and a model, through the whole stack."""

import json
from contextlib import closing
from itertools import count

import numpy as np
import pytest

from benchmarks.stack import until
from shaftwatch.messages import topics
from shaftwatch.mqtt.link import Link
from shaftwatch.simulation.machine import Machine
from tests.support import Sensor, broker_of, frames, vibration

MACHINE = {"rpm": 1780, "bearing": "6205"}


def retained(stack, topic):
    """What a system that subscribes now is given, by the last level of its topic."""
    with closing(Link(broker_of(stack))) as link:
        link.subscribe(topic)
        messages = []
        while link.problem:
            messages += link.poll(0.1)
        messages += link.poll(0.3)
    return {each.topic.rpartition("/")[2]: json.loads(each.payload) for each in messages}


def feed(sensor, records):
    """A record a minute, after those that it has had."""
    done = sensor.health(0)["records"]
    dated = ((seq, (1_700_000_000 + 60 * seq) * 10**6) for seq in count(done))
    numbered = zip(records, dated, strict=False)
    sensor.send([frames(record, seq, time_us=time_us)[0] for record, (seq, time_us) in numbered])
    return sensor.health(done + len(records))


def waveforms_of(stack, name):
    return stack.get(f"/devices/{name}/waveforms")


@pytest.fixture(scope="module")
def worn(stack):
    sensor = Sensor.register(stack, "worn pump", site="maintained", **MACHINE)
    well, damaged = Machine(7, "none", rpm=1780), Machine(7, "outer_race", rpm=1780)
    feed(sensor, [well.record(1) for _ in range(32)] + [damaged.record(1) for _ in range(12)])
    until(lambda: stack.get("/work-orders", device="worn pump")["items"][0]["waveforms"] >= 5)
    return sensor


def test_the_plots_show_the_fault_where_the_bearings_geometry_puts_it(stack, worn, tmp_path):
    stored = waveforms_of(stack, "worn pump")["items"]
    assert len(stored) < worn.health()["records"] / 2
    plots = stack.get(f"/waveforms/{stored[0]['id']}/plots")
    envelope, bpfo_hz = plots["envelope"], 3.5848 * 1780 / 60
    [cursor] = [each for each in envelope["cursors"] if each["named"] and each["label"]]
    assert (cursor["label"], cursor["hz"]) == ("BPFO", pytest.approx(bpfo_hz, rel=0.02))
    depths = envelope["values"]
    assert depths[round(cursor["hz"] / envelope["step"])] > 10 * np.median(depths)
    rows = stack.get("/devices/worn pump/waterfall", kind="spectrum")["rows"]
    assert [row["id"] for row in rows] == [each["id"] for each in reversed(stored)]
    (tmp_path / "a.csv").write_bytes(stack.api.get(f"/waveforms/{stored[0]['id']}.csv").content)
    analysis = stack.cli("analyze", tmp_path / "a.csv", "--rpm", 1780, "--bearing", 6205)
    assert (analysis["fault"], analysis["unit"]) == ("outer_race", "g")
    assert analysis["sample_rate_hz"] == pytest.approx(25_600)


def test_nothing_reaches_the_machine_until_a_person_approves(stack, worn):
    topic = f"{topics.ADVISORY}{worn.signer.scid}/+"
    proposed = stack.get("/advisories", device="worn pump", state="proposed")["items"]
    assert proposed[-1]["action"] == "inspect"
    path = "/devices/worn pump/advisories"
    assert "give value and unit" in stack.api.post(path, json={"action": "compensate"}).text
    slow = stack.api.post(path, json={"action": "slow_down", "value": 80}).json()
    assert retained(stack, topic) == {}
    stack.api.post(f"/advisories/{slow['id']}/approve").raise_for_status()
    stack.api.post(f"/advisories/{proposed[-1]['id']}/approve", json={"duration_s": 0.1})
    until(lambda: stack.get("/advisories", device="worn pump", state="sent")["items"])
    said = until(lambda: not (r := retained(stack, topic)).get("inspect", r).get("active", 1) and r)
    expected = {"active": True, "value": 80, "unit": "%", "approved_by": "administrator"}
    assert said["slow_down"].items() >= expected.items()
    stack.api.post(f"/advisories/{slow['id']}/withdraw").raise_for_status()
    until(lambda: not retained(stack, topic)["slow_down"]["active"])


def test_a_finding_labels_the_episode_and_one_command_trains_on_it(stack, worn, tmp_path):
    assert (
        "closing a work order" in stack.run("findings", "train", "x", "--site", "maintained").stderr
    )
    [alarm] = stack.cli("alarm", "list", "--device", "worn pump")["items"]
    order = stack.cli("alarm", "close", alarm["id"], "Spalled, outer", "--repaired")
    labels = stack.get("/findings", site="maintained")["labels"]
    assert (labels.keys(), labels["spalled, outer"]) == (
        {"healthy", order["finding"]},
        order["waveforms"],
    )
    stack.api.patch(f"/work-orders/{alarm['id']}", json={"finding": "Outer race"})
    trained = stack.cli("findings", "train", "found", "--site", "maintained", "--epochs", 1)
    assert stack.get("/models/found")["manifest"]["labels"] == ["healthy", "outer_race"]
    assert trained["accuracy"] > 0.9
    stack.cli("findings", "export", tmp_path / "out", "--device", "worn pump")
    assert len(list(tmp_path.glob("out/*/*.npy"))) == sum(labels.values())
    until(lambda: "learning the baseline" in " ".join(feed(worn, [vibration()])["evidence"]))
    assert len(stack.get("/alarms", device="worn pump")["items"]) == 1


def test_a_requested_waveform_comes_with_the_next_record(stack):
    sensor = Sensor.register(stack, "asked")
    stack.api.post("/devices/asked/waveforms").raise_for_status()
    assert waveforms_of(stack, "asked")["requested"]
    until(lambda: feed(sensor, [vibration()]) and not waveforms_of(stack, "asked")["requested"])
    assert "request" in [each["reason"] for each in waveforms_of(stack, "asked")["items"]]


def test_the_retained_health_of_a_silent_sensor_goes_stale(stack):
    sensor = Sensor.register(stack, "fallen off", stale_after_s=0.5)
    sensor.publish(vibration())
    scid = sensor.signer.scid
    until(lambda: retained(stack, topics.HEALTH + scid).get(scid, {}).get("status") == "stale")
    assert retained(stack, topics.HEALTH + scid)[scid]["did"] == sensor.did
