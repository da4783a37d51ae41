"""Shadow, promotion and rollback on a running stack, by the commands that a user types."""

import shlex
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import groupby

from benchmarks.stack import Stack, until
from shaftwatch.inference.bundle import bundled_path
from shaftwatch.mqtt.publisher import Publisher
from tests.bundles import confused, variant
from tests.support import Sensor, broker_of, vibration

# What each version calls a gear fault.
LABELS = {1: "gear", 2: "cage"}


def stream(stack, sensors, stop):
    """Send a gear fault from each sensor until told to stop, and return how many each sent."""
    record, sent = vibration("gear", 0.5), 0
    with closing(Publisher(broker_of(stack))) as publisher:
        streams = [publisher.open(sensor.signer) for sensor in sensors]
        while not stop.wait(0.05):
            for each in streams:
                each.add(record, time.time_ns() // 1000)
            publisher.flush(90)
            sent += 1
    return sent


def history(sensor):
    items, query = [], {"order": "oldest", "limit": 1000}
    while query.get("cursor", "") is not None:
        page = sensor.stack.get(f"/devices/{sensor.did}/history", **query)
        items, query["cursor"] = items + page["items"], page["next"]
    return items


def stage(result):
    return result["model"]["version"], [shadow["model"]["version"] for shadow in result["shadows"]]


def test_every_record_gets_one_result_through_shadow_promotion_and_rollback(stack, tmp_path):
    bundle, stop = tmp_path / "fans.bundle", threading.Event()
    bundle.write_bytes(confused(scores={"accuracy": 0.8, "split": "time"}).to_bytes())
    stack.api.post("/models/fans", content=variant().to_bytes()).raise_for_status()
    follower = Sensor.register(stack, "[b]fan 1", site="rollout", model="fans")
    pinned = Sensor.register(stack, "fan 2", site="rollout", model="fans@1")

    def reach(*wanted):
        path = f"/devices/{follower.did}/history"
        until(lambda: [stage(r) for r in stack.get(path, limit=1)["items"]] == [wanted])

    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(stream, stack, [follower, pinned], stop)
        try:
            reach(1, [])
            assert stack.cli("model", "push", bundle)["role"] == "candidate"
            reach(1, [2])
            shown = stack.run("model", "compare", "fans").stdout
            assert stack.cli("model", "promote", "fans")["current"] == 2
            reach(2, [])
            assert stack.cli("model", "rollback", "fans")["current"] == 1
            reach(1, [])
        finally:
            stop.set()
    sent = sending.result()

    for sensor in (follower, pinned):
        assert sensor.health(sent)["records"] == sent
        results = history(sensor)
        assert [result["seq"] for result in results] == list(range(sent))
        assert all(r["state"]["label"] == LABELS[r["model"]["version"]] for r in results)
    assert all(stage(result) == (1, []) for result in history(pinned))
    stages = [key for key, _ in groupby(history(follower), stage)]
    assert stages == [(1, []), (1, [2]), (2, []), (1, [])]

    found = stack.get("/models/fans@2/comparison")
    shadowed = [r["measured_at"] for r in history(follower) if r["shadows"]]
    assert found["compared"] + found["skipped"] == len(shadowed)
    [pair] = found["disagreements"]
    assert (pair["current"], pair["candidate"], found["agreement"]) == ("gear", "cage", 0)
    assert {example["measured_at"] for example in pair["examples"]} <= set(shadowed)
    assert all(text in shown for text in ("80.00%", "gear -> cage", "[b]fan 1"))
    look_up = shlex.split(shown.splitlines()[-1].partition("shaftwatch")[2])
    assert stack.cli(*look_up)["items"][0]["measured_at"] in shown

    assert stack.cli("model", "shadow", "fans@2")["candidate"] == 2
    assert stack.cli("model", "shadow", "fans", "--stop")["candidate"] is None
    assert "no candidate" in stack.api.get("/models/fans/comparison").json()["detail"]
    assert "not run in shadow" in stack.api.get("/models/fans@1/comparison").json()["detail"]


def test_a_model_is_assigned_by_place_and_a_mistake_changes_no_device(stack):
    dids = [stack.register(f"placed {n}", site="quarry", line=n[0])[0] for n in ("a1", "a2", "b1")]

    def models():
        return [d["profile"]["model"] for d in stack.get("/devices", site="quarry")["items"]]

    for cause, body in {
        "either name": {},
        "or choose them": {"devices": ["placed a1"], "all": True},
        "no device is called": {"devices": ["placed a1", "absent"]},
        "site 'quarry' and line 'c'": {"site": "quarry", "line": "c"},
    }.items():
        assert cause in stack.api.post("/models/starter/assign", json=body).json()["detail"]
    assert models() == [None] * 3
    done = stack.cli("model", "assign", "starter", "--all", "--site", "quarry", "--line", "a")
    assert (done["devices"], models()) == (dids[:2], ["starter", "starter", None])


def test_a_card_comes_from_the_store_or_from_a_file_with_no_server(stack, tmp_path):
    stored, page = stack.get("/models/starter"), stack.api.get("/models/starter/card.html")
    assert stack.get("/models/starter/card")["scores"] == stored["manifest"]["scores"]
    assert page.headers["content-type"].startswith("text/html")
    assert stored["hash"] in page.text
    assert stack.cli("model", "card", "starter@1")["hash"] == stored["hash"]

    out, alone = tmp_path / "card.html", Stack(tmp_path)
    card = alone.cli("model", "card", bundled_path("trend-starter"), "--out", out)
    assert (card["kind"], card["hash"] in out.read_text()) == ("trend", True)
