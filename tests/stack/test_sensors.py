"""Other vendors' sensors on a real stack, published to by mosquitto_pub."""

import json
import shutil
import subprocess
import time
from contextlib import closing

import numpy as np
import pytest

from benchmarks.stack import Stack, free_ports, listening, until
from shaftwatch.client import Device
from shaftwatch.errors import InputError
from shaftwatch.identity.keys import to_pem
from shaftwatch.mapping.files import read_mapping
from shaftwatch.mqtt.address import BrokerAddress
from shaftwatch.mqtt.link import Link
from tests.certificates import issue
from tests.mapping.test_sparkplug import BIRTH, DATA
from tests.support import broker_of, require, vibration

READING = {"topic": "plant/{id}/#", "signals": {"level": {"path": "v", "unit": "mm/s"}}}


@pytest.fixture(autouse=True)
def clients(mosquitto):
    require(shutil.which("mosquitto_pub"), "mosquitto_pub")


def post(stack, name, mapping=READING, wait=True, **fields):
    body = {"profile": {"name": name}, "mapping": mapping | fields}
    return stack.api.post("/sensors", json=body, params={"wait": wait})


def add(stack, name, mapping=READING, **fields):
    return post(stack, name, mapping, **fields).raise_for_status().json()


def pub(access, topic, payload=b'{"v": 1}', *options, port=None):
    """What mosquitto_pub complains of. With MQTT 5, the broker says when it denies a message."""
    login = ["-u", access["username"], "-P", access["password"]] if access["username"] else []
    command = ["mosquitto_pub", "-h", "127.0.0.1", "-p", port or access["port"], *login, *options]
    command += ["-V", "5", "-q", "1", "-t", topic, "-s"]
    done = subprocess.run(list(map(str, command)), input=payload, capture_output=True, timeout=30)
    return done.stderr.decode().lower()


def link_of(access, topic):
    link = Link(
        BrokerAddress("127.0.0.1", access["port"], False, access["username"], access["password"])
    )
    link.subscribe(topic)
    until(lambda: link.poll(0.1) or link.listening)
    return link


def test_a_waveform_gets_the_diagnosis_of_its_file_and_a_receipt_that_says_who_vouches(
    stack, tmp_path
):
    recording, machine = vibration("outer_race"), ["--rpm", 1780, "--bearing", 6205]
    np.save(tmp_path / "pump.npy", recording.samples)
    expected = stack.cli("analyze", tmp_path / "pump.npy", "--rate", 25600, "--unit", "g", *machine)
    access = stack.cli("sensor", "add", "flow pump", "node-red", "--id", "p7", *machine)
    assert (access["topics"], access["listening"]) == (["node-red/p7/waveform"], True)
    for number in range(3):
        message = {"timestamp": 1000 * number, "sampleRate": 25600, "unit": "g"}
        message["samples"] = recording.samples[:, 0].tolist()
        assert not pub(access, access["topics"][0], json.dumps(message).encode())
    health = stack.health(access["did"], 3)
    assert (health["attested_by"], health["fault"]) == ("gateway", "outer_race")
    assert health["velocity_rms_mm_s"] == expected["velocity_rms_mm_s"]
    assert (health["fault"], health["channels"][0]["rms"]) == (expected["fault"], expected["rms"])
    assert health["link"]["status"] == "learning"
    assert health["clock_error_s"] == pytest.approx(-time.time(), abs=600)
    (tmp_path / "receipt").write_bytes(stack.api.get("/devices/flow pump/receipt").content)
    verified = stack.cli("verify", tmp_path / "receipt")
    assert verified["attested_by"] == "gateway"
    assert "the sensor signed nothing" in verified["notes"][0]


def test_summaries_in_zone_d_open_one_alarm_and_have_a_receipt(stack, tmp_path):
    access = add(stack, "levels")
    stack.cli("device", "set", "levels", "--iso-group", 2, "--support", "rigid")
    until(lambda: not pub(access, "plant/levels") and stack.health("levels")["iso_zone"])
    for number in range(6):
        assert not pub(access, "plant/levels", json.dumps({"v": 9 + number / 10}).encode())
    [alarm] = until(lambda: stack.get("/alarms", device="levels")["items"])
    assert (alarm["kind"], alarm["severity"]) == ("machine", "critical")
    (tmp_path / "receipt").write_bytes(stack.api.get("/devices/levels/receipt").content)
    assert stack.cli("verify", tmp_path / "receipt")["attested_by"] == "gateway"


def test_a_login_reaches_its_own_topics_alone_and_ends_with_its_sensor(stack):
    first, second = add(stack, "first", wait=False), add(stack, "second")
    publisher = first | {"username": "publisher", "password": broker_of(stack).password}
    for login, topic in (
        (first, "plant/second/x"),
        (first, "shaftwatch/v1/frames/x"),
        (first, "shaftwatch/v1/health/x"),
        (first, "$CONTROL/dynamic-security/v1"),
        (publisher, "plant/first/x"),
    ):
        assert "not authorized" in pub(login, topic), topic
    with closing(link_of(second, "#")) as link:
        assert not pub(first, "plant/first/x")
        assert stack.health("first")["signals"][0]["value"] == 1
        assert not link.poll(0.1)
    assert stack.get("/devices/second/health")["records"] == 0

    assert add(stack, "second", wait=False) == second | {"password": None, "listening": None}
    renewed = stack.api.post("/sensors/second/login").json()
    assert "not authori" in pub(second, "plant/second/x")
    moved = READING | {"id": "moved"}
    assert stack.api.put("/sensors/second/mapping", json=moved).json()["listening"]
    assert "not authorized" in pub(renewed, "plant/second/x")
    assert not pub(renewed, "plant/moved/x")
    stack.health("second")
    kept = stack.api.put("/sensors/second/mapping", json=READING, params={"wait": False})
    assert kept.json()["topics"] == ["plant/moved/#"]

    stack.api.post("/devices/first/revoke").raise_for_status()
    until(lambda: "connection error" in pub(first, "plant/first/x"), 10)
    assert add(stack, "successor", id="first", wait=False)["topics"] == ["plant/first/#"]


def test_no_route_gives_a_sensor_another_s_topics_or_a_keyed_device_a_mapping(stack):
    add(stack, "holder", wait=False)
    _, signer = stack.register("keyed")
    key = {"public_key": stack.get("/devices/keyed")["keys"][signer.key_id]}
    mapped = {"name": "both", "mapping": READING | {"topic": "both"}}
    for answer, cause in (
        (post(stack, "wide", READING | {"topic": "plant/+/x"}), "overlaps plant/"),
        (post(stack, "same", id="holder"), "belongs to 'holder'"),
        (post(stack, "ours", READING | {"topic": "{id}/v1/frames/+"}, id="shaftwatch"), "not for"),
        (post(stack, "+"), "cannot stand for {id}"),
        (post(stack, "keyed"), "already registered"),
        (stack.api.put("/sensors/keyed/mapping", json=READING), "its own key"),
        (stack.api.patch("/devices/keyed", json={"mapping": READING}), "sensor map"),
        (stack.api.post("/devices", json=key | {"profile": mapped}), "POST /sensors"),
        (stack.api.post("/devices/holder/rotate", json=key), "no key to rotate"),
    ):
        assert answer.is_client_error
        assert cause in answer.json()["detail"]
    changed = stack.api.patch("/devices/holder", json={"rpm": 900}).json()
    assert changed["profile"]["mapping"] == READING | {"topic": ["plant/holder/#"], "id": "holder"}


def test_a_sparkplug_node_whose_birth_was_missed_is_asked_for_it(stack):
    access = add(stack, "node", read_mapping("sparkplug").model_dump(mode="json"))
    data_topic, birth_topic = access["topics"][:2]
    with closing(link_of(access, "spBv1.0/plant/NCMD/node")) as link:
        pub(access, data_topic, DATA[:-1] + b"\x00")
        assert b"Node Control/Rebirth" in until(lambda: link.poll(0.1))[0].payload
    pub(access, birth_topic, BIRTH)
    pub(access, data_topic, DATA)
    assert stack.health("node")["channels"][0]["rms"] == pytest.approx(1.744, 1e-3)
    counts = until(lambda: (found := stack.get("/devices/node")["frames"]).get("ignored") and found)
    assert (counts["refused"], "alias 1" in counts["last_refusal"]) == ({"no_birth": 1}, True)


def test_the_python_client_publishes_a_signed_record(stack, tmp_path):
    did, signer = stack.register("scripted")
    (tmp_path / "key.pem").write_text(to_pem(signer.key))
    url = f"mqtt://publisher:{broker_of(stack).password}@127.0.0.1:{stack.mqtt_port}"
    with Device(did, tmp_path / "key.pem", url) as device:
        with pytest.raises(InputError, match=r"not \(2, 64\)"):
            device.send(np.ones((2, 64)), rate_hz=100, unit="g")
        device.send([1, -1] * 50, rate_hz=100, unit="G")
    health = stack.health(did)
    assert (health["attested_by"], health["unit"], health["channels"][0]["rms"]) == (
        "device",
        "g",
        1,
    )


def test_our_mosquitto_speaks_tls_and_keeps_logins_and_the_embedded_broker_is_refused(tmp_path):
    (ca_file, cert_file), tls_port = issue(tmp_path, "broker"), free_ports(1)
    with Stack(tmp_path, broker="embedded") as stack:
        # As a data directory from before there were sensors.
        stack.run("init")
        for name in ("broker/sensors.json", "broker/manager.password", "monitor/manager.password"):
            (stack.data_dir / name).unlink()
        stack.serve("broker", "registry", "monitor")
        refused = post(stack, "early")
        assert (refused.status_code, stack.get("/devices")["items"]) == (409, [])
        assert "apt install mosquitto" in refused.json()["detail"]
        stack.stop("broker")
        stack.env |= {
            "SHAFTWATCH_BROKER": "auto",
            "SHAFTWATCH_MQTT_TLS_PORT": str(tls_port),
            "SHAFTWATCH_MQTT_TLS_CERT_FILE": str(cert_file),
        }
        stack.serve("broker")
        kept, ended = add(stack, "kept"), add(stack, "ended")
        assert kept["listening"] is False
        stack.stop("broker")
        stack.api.post("/devices/ended/revoke").raise_for_status()
        stack.serve("broker")
        until(lambda: "connection error" in pub(ended, "plant/ended/x"), 20)
        assert not pub(kept, "plant/kept/x", b"1", "--cafile", ca_file, port=tls_port)


def test_the_plant_s_own_broker_works_over_tls_with_a_private_ca(tmp_path, mosquitto):
    (ca_file, cert_file), port = issue(tmp_path, "plant"), free_ports(1)
    (tmp_path / "plant.conf").write_text(
        f"user root\nlistener {port} 127.0.0.1\ncafile {ca_file}\ncertfile {cert_file}\n"
        f"keyfile {cert_file}\nrequire_certificate true\nuse_identity_as_username true\n"
    )
    url, files = (
        f"mqtts://127.0.0.1:{port}",
        {"mqtt_ca_file": ca_file, "mqtt_client_file": cert_file},
    )
    broker = subprocess.Popen([mosquitto, "-c", tmp_path / "plant.conf"], stderr=subprocess.DEVNULL)
    try:
        until(lambda: listening(port))
        stranger = Link(BrokerAddress.parse(url, issue(tmp_path, "other")[0], cert_file))
        stranger.poll(0)
        assert "CERTIFICATE_VERIFY_FAILED" in stranger.problem
        with Stack(tmp_path, mqtt_url=url, **files) as stack:
            stack.serve("registry", "monitor", "edge")
            stack.await_edge()
            access = add(stack, "theirs")
            assert (access["username"], access["tls_port"]) == (None, port)
            tls = ["--cafile", ca_file, "--cert", cert_file, "--key", cert_file]
            assert not pub(access, "plant/theirs/x", b'{"v": 2}', *tls)
            assert stack.health("theirs")["velocity_rms_mm_s"] == 2
    finally:
        broker.terminate()
        broker.wait()
