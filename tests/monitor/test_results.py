"""Batches, history and the fleet, against the real monitor on SQLite and on PostgreSQL."""

import pytest

from shaftwatch.messages.releases import ListedVersion
from shaftwatch_services.monitor.comparison import compare
from tests.monitor.plant import START
from tests.support import Sensor


def test_a_batch_taken_twice_has_no_further_effect(plant):
    sensor = Sensor.register(plant.stack, "twice")
    a, b, c = (plant.result(sensor, seq) for seq in range(3))
    stored = [plant.deliver(*batch).json()["stored"] for batch in ([a, b], [a, b], [b, c, c])]
    assert (stored, sensor.health()["records"]) == ([2, 0, 1], 3)


def test_each_result_is_tallied_once_by_pair_of_labels_and_by_device(plant):
    a, b = (Sensor.register(plant.stack, name) for name in ("tally a", "tally b"))
    listed = [
        ListedVersion(name="pumps", version=version, hash="0" * 64, role=role)
        for version, role in ((1, None), (2, "current"), (3, "candidate"))
    ]

    def shadowed(sensor, seq, label, current_version=2):
        said = {"outcome": "compared", "state": {"label": label, "probability": 1}}
        if label in ("skipped", "failed"):
            said = {"outcome": label, "problem": "it broke" if label == "failed" else None}
        current = {"current_version": current_version, "current_label": "ok"}
        return plant.result(sensor, seq, shadows=[{"model": dict(listed[2]), **current, **said}])

    labels = ["ok", "worn", "worn", "odd\0", "worn", "worn", "skipped"]
    first = [shadowed(b, seq, label) for seq, label in enumerate(labels)]
    others = [shadowed(a, 9, "worn"), shadowed(a, 1, "failed"), shadowed(a, 0, "worn", 1)]
    for batch in (first[3:], first, others + others + first):
        plant.deliver(*batch).raise_for_status()
    with plant.database.read() as connection:
        found = compare(connection, plant.view(), listed, "pumps", limit=1)
    assert (found.compared, found.agreement, found.skipped, found.failed) == (7, 1 / 7, 1, 1)
    worn, odd = found.disagreements
    assert (worn.candidate, worn.records, worn.devices, odd.candidate) == ("worn", 5, 2, "odd\0")
    examples = [(each.device, each.measured_at.minute) for each in worn.examples]
    assert examples == [("tally a", 9), ("tally b", 5), ("tally b", 4)]
    assert ([device.name for device in found.devices], found.device_count) == (["tally b"], 2)


def test_only_an_enrolled_edges_own_unchanged_results_are_stored(plant):
    sensor = Sensor.register(plant.stack, "forged")
    result = plant.result(sensor, 0, "warning")
    answers = [
        plant.deliver(plant.result(sensor, 0, edge_did=sensor.did), signer=sensor.signer),
        plant.deliver(result.replace("warning", "healthy"), sealed=[result]),
        plant.deliver(plant.result(sensor, 0, edge_did=sensor.did)),
        plant.deliver(plant.result(sensor, 0, id="0" * 32)),
        plant.deliver("{}"),
    ]
    assert [answer.status_code for answer in answers] == [422] * 5
    assert "edge role" in answers[0].json()["detail"]
    assert sensor.health(0)["records"] == 0


def test_a_late_record_joins_the_history_but_does_not_become_the_health(plant):
    sensor = Sensor.register(plant.stack, "late")
    plant.deliver(plant.result(sensor, 5, "warning", epoch=2))
    plant.deliver(plant.result(sensor, 4, epoch=2), plant.result(sensor, 3, epoch=1))
    assert (sensor.health()["status"], sensor.health()["records"]) == ("warning", 3)


def test_a_clock_that_was_once_far_ahead_does_not_pin_the_health(plant):
    sensor = Sensor.register(plant.stack, "clock")
    plant.deliver(plant.result(sensor, 0, measured_at=START.replace(year=2099)))
    plant.deliver(plant.result(sensor, 0, "warning", epoch=2))
    assert sensor.health()["status"] == "warning"


@pytest.mark.parametrize("order", ["oldest", "newest"])
def test_history_pages_cover_a_time_range_exactly_once(plant, order):
    sensor = Sensor.register(plant.stack, f"history-{order}")
    plant.deliver(*(plant.result(sensor, seq, epoch=e) for seq in range(10) for e in (1, 2)))
    query = {"start": "2026-03-01T01:02:00+01:00", "end": "20260301T000800", "order": order}
    pages = [plant.stack.get(f"/devices/{sensor.did}/history", limit=5, **query)]
    while cursor := pages[-1]["next"]:
        pages.append(
            plant.stack.get(f"/devices/{sensor.did}/history", limit=5, cursor=cursor, **query)
        )
    seen = [item["seq"] for page in pages for item in page["items"]]
    assert seen == sorted([*range(2, 8)] * 2, reverse=order == "newest")


def test_the_fleet_counts_by_site_and_line_and_silence_is_never_healthy(plant):
    def device(name, line, *result, **options):
        sensor = Sensor.register(plant.stack, name, site="mill", line=line, stale_after_s=3600)
        if result:
            plant.deliver(plant.result(sensor, 0, *result, **options))

    device("a-silent", "east", "healthy", silent_s=3601)
    device("b-quiet", "east", "healthy", silent_s=3000)
    device("c-never", "west")
    device("d-worn", "west", "warning")
    fleet = plant.stack.get("/fleet")
    mill = next(site for site in fleet["sites"] if site["site"] == "mill")
    counts = [{s: n for s, n in group["counts"].items() if n} for group in (mill, *mill["lines"])]
    assert counts == [
        {"warning": 1, "stale": 2, "healthy": 1},
        {"stale": 1, "healthy": 1},
        {"warning": 1, "stale": 1},
    ]
    attention = [item["name"] for item in fleet["attention"] if item["site"] == "mill"]
    assert attention == ["d-worn", "a-silent", "c-never"]
    first = plant.stack.get("/devices", site="mill", status="stale", limit=1)
    second = plant.stack.get("/devices", site="mill", status="stale", cursor=first["next"])
    assert [d["name"] for d in first["items"] + second["items"]] == ["a-silent", "c-never"]
