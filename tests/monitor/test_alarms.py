"""Episodes and their work orders, against the real monitor."""

import csv
import io
from datetime import timedelta

import pytest

from benchmarks.stack import until
from tests.monitor.plant import START, Machine


def trail(plant, alarm):
    return [event["action"] for event in plant.stack.get(f"/alarms/{alarm['id']}")["events"]]


def test_one_degradation_is_one_alarm_that_escalates(plant):
    machine = Machine(plant, "escalating")
    assert machine.reads("learning healthy watch watch watch warning") == []
    [alarm] = machine.reads("warning watch warning warning", fault="unclear")
    assert (alarm["state"], alarm["severity"]) == ("unacknowledged", "warning")
    assert alarm["raised_at"] == f"{START + timedelta(minutes=6):%FT%T}Z"
    seen = plant.act(f"/alarms/{alarm['id']}/acknowledge", note="on it")
    assert (seen["state"], seen["acknowledged_by"]) == ("acknowledged", "administrator")
    [alarm] = machine.reads("warning stopped warning", fault="outer_race")
    assert (alarm["state"], alarm["fault"]) == ("acknowledged", "outer_race")
    [alarm] = machine.reads("critical warning critical", fault="outer_race")
    assert (alarm["state"], alarm["severity"]) == ("unacknowledged", "critical")
    steps = [step for step in trail(plant, alarm) if not step.startswith("advisory")]
    assert steps == ["raised", "acknowledged", "named", "escalated"]
    [order] = plant.stack.get("/work-orders", device=machine.name)["items"]
    assert plant.act(f"/alarms/{alarm['id']}/work-order") == order


def test_only_a_lasting_healthy_returns_an_alarm_and_a_relapse_is_the_same_episode(plant):
    machine = Machine(plant, "deadband")
    [alarm] = machine.reads("warning warning" + " watch" * 9 + " healthy healthy watch healthy")
    assert alarm["active"]
    [alarm] = machine.reads("healthy healthy")
    assert alarm["state"] == "returned_unacknowledged"
    assert plant.act(f"/alarms/{alarm['id']}/acknowledge")["state"] == "normal"
    [alarm] = machine.reads("warning warning")
    assert (alarm["state"], alarm["returned_at"]) == ("unacknowledged", None)


def test_a_repeated_or_overtaken_result_moves_no_alarm(plant):
    machine = Machine(plant, "overtaken")
    late, *others = machine.results("critical healthy warning")
    for batch in (others, others, [late]):
        plant.deliver(*batch).raise_for_status()
    assert machine.alarms() == []


def test_a_shelf_ends_with_its_time_or_when_things_get_worse(plant):
    machine = Machine(plant, "shelved")
    [alarm] = machine.reads("warning warning")
    path = f"/alarms/{alarm['id']}"
    plant.act(f"{path}/acknowledge")
    assert plant.act(f"{path}/shelve", duration_s=0.2)["state"] == "shelved"
    until(lambda: plant.stack.get(path)["state"] == "unacknowledged")
    plant.act(f"{path}/shelve", duration_s=3600, note="known")
    assert machine.reads("warning warning")[0]["state"] == "shelved"
    assert machine.reads("critical")[0]["state"] == "unacknowledged"
    assert plant.post(f"{path}/unshelve").status_code == 409
    assert plant.post(f"{path}/shelve", duration_s=1e9).status_code == 422


def test_a_repair_starts_a_new_life_and_the_old_ones_results_raise_nothing(plant):
    machine = Machine(plant, "repaired")
    [alarm] = machine.reads("critical", fault="ball")
    path = f"/work-orders/{alarm['id']}/close"
    order = plant.act(path, finding=" Outer-Race ", repaired=True)
    assert (order["state"], order["finding"], order["fault"]) == ("closed", "outer_race", "ball")
    assert plant.post(path, finding="ball", repaired=True).status_code == 409
    [alarm] = machine.reads("critical critical")
    assert (alarm["state"], machine.health()["status"]) == ("normal", "learning")
    life = plant.stack.get("/devices/repaired")["profile"]["relearn_at"]
    assert len(machine.reads("learning healthy", relearn_at=life)) == 1
    assert machine.health()["status"] == "healthy"
    assert len(machine.reads("critical", relearn_at=life)) == 2
    assert len(plant.stack.get("/devices/repaired/trend")["repairs_s"]) == 1


@pytest.mark.parametrize("then", ["critical", "healthy healthy healthy warning warning"])
def test_after_nothing_found_only_something_new_alarms_again(plant, then):
    machine = Machine(plant, f"dismissed {then}")
    [alarm] = machine.reads("warning warning")
    plant.act(f"/work-orders/{alarm['id']}/close", finding="Nothing found", repaired=False)
    assert len(machine.reads("warning watch warning warning")) == 1
    assert machine.health()["status"] == "warning"
    assert [each["state"] for each in machine.reads(then)] == ["normal", "unacknowledged"]


def test_what_was_dismissed_hides_neither_a_later_failure_nor_another_fault(plant):
    machine = Machine(plant, "dismissed spike")
    for statuses, fault in (
        ("critical watch watch watch", "unbalance"),
        ("warning warning warning critical", "unbalance"),
        ("warning warning warning", "outer_race"),
    ):
        *_, alarm = machine.reads(statuses, fault=fault)
        assert (alarm["state"], alarm["fault"]) == ("unacknowledged", fault)
        plant.act(f"/work-orders/{alarm['id']}/close", finding="nothing_found", repaired=False)
    assert len(machine.reads("warning warning", fault="outer_race")) == 3


def test_an_acknowledged_spike_does_not_hide_the_real_failure(plant):
    machine = Machine(plant, "spike")
    [alarm] = machine.reads("critical")
    plant.act(f"/alarms/{alarm['id']}/acknowledge")
    assert machine.reads("watch " * 5 + "warning " * 5)[0]["state"] == "acknowledged"
    assert machine.reads("critical")[0]["state"] == "unacknowledged"


def test_a_sensor_that_fails_after_its_machine_recovered_has_its_own_alarm(plant):
    alarms = Machine(plant, "then blind").reads("critical" + " healthy" * 3 + " sensor_fault" * 2)
    assert [alarm["kind"] for alarm in alarms] == ["machine", "sensor"]


def test_a_repair_ends_a_slowdown_from_an_earlier_episode(plant):
    machine = Machine(plant, "slowed")
    for statuses, repaired, state in (
        ("warning " * 2, False, "approved"),
        ("critical", True, "withdrawn"),
    ):
        *_, alarm = machine.reads(statuses)
        if not repaired:
            slow = plant.act("/devices/slowed/advisories", action="slow_down")["id"]
            plant.act(f"/advisories/{slow}/approve")
        plant.act(f"/work-orders/{alarm['id']}/close", finding="ball", repaired=repaired)
        [found] = plant.stack.get("/advisories", device="slowed", cursor=slow + 1, limit=1)["items"]
        assert found["state"] == state


def test_a_sensors_alarm_ends_once_it_has_returned_and_been_seen(plant):
    machine = Machine(plant, "flat line")
    assert machine.reads("sensor_fault healthy") == []
    [alarm] = machine.reads("sensor_fault sensor_fault healthy healthy healthy " * 3)
    assert (alarm["kind"], alarm["work_order"]) == ("sensor", None)
    assert plant.act(f"/alarms/{alarm['id']}/acknowledge")["closed_at"]
    assert plant.post(f"/alarms/{alarm['id']}/acknowledge").status_code == 409


def test_a_failing_machine_that_takes_its_sensor_with_it_is_still_one_episode(plant):
    machine = Machine(plant, "wrecked")
    [alarm] = machine.reads("critical")
    plant.act(f"/alarms/{alarm['id']}/acknowledge")
    [alarm] = machine.reads("sensor_fault sensor_fault")
    assert (alarm["state"], trail(plant, alarm)[-1]) == ("unacknowledged", "sensor")
    plant.act(f"/work-orders/{alarm['id']}/close", finding="cage", repaired=False)
    assert machine.reads("sensor_fault sensor_fault")[-1]["kind"] == "sensor"


def test_a_device_out_of_service_raises_nothing_until_it_is_back(plant):
    machine, path = Machine(plant, "overhaul"), "/devices/overhaul/out-of-service"
    machine.reads("warning warning")
    plant.stack.api.put(path).raise_for_status()
    [alarm] = machine.reads("critical sensor_fault sensor_fault")
    assert (alarm["state"], alarm["severity"]) == ("out_of_service", "warning")
    assert machine.health()["out_of_service"]
    plant.stack.api.delete(path).raise_for_status()
    [alarm] = machine.reads("critical")
    assert (alarm["state"], alarm["severity"]) == ("unacknowledged", "critical")


def test_the_policy_sets_the_level_and_the_delay(plant):
    machine = Machine(plant, "policy")
    plant.stack.api.put("/alarm-policy", json={"level": "watch", "delay_s": 180}).raise_for_status()
    try:
        assert machine.reads("watch watch watch") == []
        assert machine.reads("watch")[0]["severity"] == "watch"
    finally:
        plant.stack.api.put("/alarm-policy", json={})


def test_users_text_stays_text_in_a_spreadsheet(plant):
    name = '=HYPERLINK("x"),ü'
    machine = Machine(plant, name, site="a;+1", line="@x")
    machine.reads("critical", evidence=["-2+3\n=4"], unit="g", channels=[{"name": "x", "rms": 2}])
    for path, cells in {
        "/alarms.csv": {"site": "a;'+1", "line": "'@x", "severity": "critical"},
        f"/devices/{machine.sensor.did}/history.csv": {"rms:x (g)": "2.0", "status": "critical"},
    }.items():
        text = plant.stack.api.get(path, params={"device": name}).content.decode("utf-8-sig")
        [row] = csv.DictReader(io.StringIO(text, newline=""))
        assert row.items() >= ({"name": f"'{name}", "evidence": "'-2+3\n'=4"} | cells).items()


def test_alarms_come_in_pages_and_the_fleet_shows_the_worst_first(plant):
    lives = {"p1": None, "p2": {"low": 1, "median": 2, "high": 3}, "p3": None}
    for (name, life), status in zip(lives.items(), ["critical", "critical", "watch"], strict=True):
        Machine(plant, name, site="paged").reads(status, remaining_life_s=life)
    first = plant.stack.get("/alarms", limit=1, open=True)
    second = plant.stack.get("/alarms", limit=1, open=True, cursor=first["next"])
    assert [page["items"][0]["name"] for page in (first, second)] == ["p2", "p1"]
    machines = plant.stack.get("/fleet/machines", search="PAGED p")["items"]
    assert [(m["name"], bool(m["alarm"])) for m in machines] == [
        *(("p2", True), ("p1", True), ("p3", False))
    ]
