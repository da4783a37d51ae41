import json
import math
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shaftwatch.condition.assessment import Subject, assess
from shaftwatch.condition.memory import Memory
from shaftwatch.condition.nameplate import Nameplate
from shaftwatch.condition.states import Assessment
from shaftwatch.summaries.summary import MAX_SIGNALS, Signal
from tests.summaries.pump import DAY, STEP_S, UNITS, Pump, reading, statuses, times
from tests.support import vibration

GROUP_2 = {"iso_group": 2, "support": "rigid"}
ALARMS = {"warning", "critical"}


@pytest.fixture(scope="module")
def learnt():
    pump = Pump()
    pump.run(2 * DAY + 30)
    return pump


@pytest.fixture
def pump(learnt):
    return deepcopy(learnt)


def test_a_new_machine_is_learning_for_twenty_summaries_and_then_healthy():
    results = Pump().run(3 * DAY)
    assert statuses(results[:20]) == {"learning"}
    assert statuses(results[20:]) == {"healthy"}
    assert reading(results[-1], "current").baseline == pytest.approx(20, rel=0.01)


@pytest.mark.parametrize("seed", range(2))
def test_a_machine_with_two_loads_and_nightly_stops_stays_quiet_yet_shows_a_fault(seed):
    pump = Pump(learning_days=4, seed=seed)
    shifts = [(1.0, 24), (0.5, 20), (1.0, 20), (0.0, 32)]
    days = [[r for load, count in shifts for r in pump.run(count, load)] for _ in range(7)]
    assert not any(statuses(day) & ALARMS for day in days)
    assert all(statuses(day) == {"healthy", "stopped"} for day in days[3:])
    pump.run(10)
    # This is well within the range of its two loads.
    faulty = pump.run(20, 0.5, current=times(1.3))[-1]
    assert faulty.status == "warning"
    assert reading(faulty, "current").share > 0.8


def test_a_far_heavier_load_that_shows_only_on_the_second_day_is_learnt():
    pump = Pump(learning_days=6)
    pump.run(DAY, 0.3)
    days = [pump.run(40, 1.2) + pump.run(56, 0.3) for _ in range(7)]
    assert all(statuses(day) == {"healthy"} for day in days[4:])


def test_signals_that_part_from_each_other_are_an_anomaly_though_each_is_in_range():
    pump = Pump(learning_days=4)
    for step in range(5 * DAY):
        result = pump.run(1, 1 + 0.1 * math.sin(step / 5))[0]
    assert result.status == "healthy"
    parted = pump.run(25, 1.09, flow=times(0.91 / 1.09))[-1]
    assert parted.status == "watch"
    assert max(parted.signals, key=lambda each: each.share).name == "flow"


@pytest.mark.parametrize(
    ("name", "change", "status"),
    [
        ("flow", times(0.95), "watch"),
        ("flow", times(0.7), "warning"),
        ("current", times(1.4), "warning"),
        ("temperature", lambda value: value + 45, "warning"),
        ("rms", times(1.5), "watch"),
        ("rms", times(3), "warning"),
        ("rms", times(14), "critical"),
        ("rms", times(0.2), "watch"),
    ],
)
def test_a_change_gets_a_status_by_its_size_names_its_signal_and_clears(pump, name, change, status):
    result = pump.run(25, **{name: change})[-1]
    assert result.status == status
    assert reading(result, name).share > 0.7
    assert name in result.evidence[0]
    assert pump.run(30)[-1].status == "healthy"


def test_a_fault_that_stays_is_never_learnt():
    pump = Pump(learning_days=14)
    pump.run(DAY)
    assert statuses(pump.run(4 * DAY, rms=times(3.5))[5:]) == {"warning"}


def test_a_level_that_creeps_up_while_the_baseline_is_learnt_still_alarms():
    pump = Pump(learning_days=14)
    results = [pump.run(1, rms=times(10 ** (step / 1000)))[0] for step in range(500)]
    assert results[-1].status == "warning"


def test_overheating_alarms_while_the_baseline_is_learnt():
    pump = Pump(learning_days=14)
    pump.run(DAY)
    assert pump.run(20, temperature=lambda value: value + 50)[-1].status == "warning"


def test_heat_that_climbs_after_four_steady_hours_is_not_learnt_as_a_warm_up():
    pump, climb = Pump(learning_days=14), [50] * 240 + list(range(50, 90))
    noise = pump.rng.normal(0, 0.2, len(climb))
    results = [pump.send({"temperature": value}, step_s=60) for value in (climb + noise).tolist()]
    assert statuses(results[:240]) == {"learning", "healthy"}
    assert statuses(results[-20:]) == {"warning"}


@pytest.mark.parametrize("first", [True, False])
def test_one_wild_summary_neither_alarms_nor_spoils_the_baseline(first):
    pump = Pump()
    pump.run(5 if first else 50)
    results = [pump.send(dict.fromkeys(UNITS, 65535.0)), *pump.run(2 * DAY + 30)]
    assert statuses(results) <= {"learning", "healthy"}
    assert pump.run(25, flow=times(0.93))[-1].status == "watch"


def test_summer_raises_no_flag(pump):
    for day in range(100):
        for _ in range(4):
            values = pump.values()
            values["temperature"] += day / 5
            assert pump.send(values, step_s=21_600).status == "healthy"


def test_a_constant_signal_may_move_by_its_last_digit_but_not_far():
    pump = Pump(learning_days=0.2)
    results = [pump.send({"level": value}) for value in [4] * 80 + [5] * 30 + [4] * 5 + [9] * 10]
    assert statuses(results[20:115]) == {"healthy"}
    assert results[-1].status == "warning"


def test_signals_in_separate_messages_are_judged_together():
    pump = Pump()

    def one_by_one(values):
        return [pump.send({name: value}, step_s=STEP_S / 5) for name, value in values.items()]

    results = [each for _ in range(2 * DAY + 30) for each in one_by_one(pump.values())]
    assert statuses(results[100:]) == {"healthy"}
    assert statuses(one_by_one(pump.values() | {"velocity": 50})) == {"healthy"}
    for _ in range(10):
        last = one_by_one(pump.values() | {"velocity": 5})
    assert statuses(last) == {"warning"}
    assert reading(last[-1], "velocity").age_s == 4 * STEP_S / 5


def test_a_signal_that_is_added_later_gets_its_own_baseline(pump):
    results = [pump.send(pump.values() | {"oil": pump.rng.normal(3, 0.03)}) for _ in range(230)]
    assert statuses(results) == {"healthy"}
    assert [pump.send(pump.values() | {"oil": 1.5}) for _ in range(9)][-1].status == "warning"


def test_each_speed_has_its_own_baseline():
    pump = Pump()
    pump.run(40, 0.3, rpm=450)
    faster = pump.run(40, rpm=1500)
    assert [each.status for each in faster] == ["learning"] * 20 + ["healthy"] * 20
    assert pump.run(1, rpm=0)[0].status == "stopped"
    assert statuses(pump.run(10, 0.3, rpm=455)) == {"healthy"}


@pytest.mark.parametrize(
    ("value", "unit", "zone", "status"),
    [
        (2.8, "mm/s", "B", "learning"),
        (0.0028, "m/s", "B", "learning"),
        (0.12, "in/s", "C", "warning"),
        (4.6, "mm/sec", "D", "critical"),
    ],
)
def test_rms_velocity_has_its_iso_zone_from_the_first_summary(value, unit, zone, status):
    result = Pump(**GROUP_2).send_signals(Signal("v", value, unit))
    assert (result.iso_zone, result.status) == (zone, status)
    assert (result.signals[0].value, result.signals[0].unit) == (value, unit)


@pytest.mark.parametrize("statistic", ["peak", "other"])
def test_only_an_rms_velocity_is_graded(statistic):
    result = Pump(**GROUP_2).send_signals(Signal("v", 9, "mm/s", statistic))
    assert (result.iso_zone, result.velocity_rms_mm_s, result.status) == (None, None, "learning")


def test_another_unit_of_the_same_quantity_changes_nothing(pump):
    other, values = deepcopy(pump), pump.values()
    changed = values | {
        "rms": values["rms"] * 1000,
        "temperature": values["temperature"] * 1.8 + 32,
    }
    first = pump.send(values)
    second = other.send(changed, UNITS | {"rms": "mg", "temperature": "°F"})
    assert (second.status, second.indicators_db) == ("healthy", first.indicators_db)
    celsius, fahrenheit = (reading(each, "temperature").baseline for each in (first, second))
    assert fahrenheit == pytest.approx(celsius * 1.8 + 32, abs=0.01)


def test_a_machine_at_rest_is_stopped_and_teaches_nothing():
    pump = Pump(**GROUP_2)
    assert {(each.status, each.iso_zone) for each in pump.run(60, 0.0)} == {("stopped", None)}
    assert statuses(pump.run(60)) == {"learning", "healthy"}


def test_without_vibration_the_current_tells_a_stop():
    pump = Pump()
    pump.run(30, velocity=None, rms=None)
    assert pump.run(1, 0.02, velocity=None, rms=None)[0].status == "stopped"


@pytest.mark.parametrize(
    ("name", "change", "count", "cause"),
    [
        ("flow", lambda _: math.nan, 1, "flow is not a number"),
        ("flow", lambda _: math.inf, 1, "flow cannot be inf"),
        ("rms", times(-1), 1, "rms cannot be -0."),
        ("temperature", lambda _: -127, 1, "temperature cannot be -127"),
        ("velocity", None, 5, "velocity is missing from the last 5 messages"),
        ("current", lambda _: 20.01, 21, "current is stuck at 20.01"),
    ],
)
def test_bad_data_never_reads_as_healthy(pump, name, change, count, cause):
    results = pump.run(count + 40, **{name: change})[count - 1 :]
    assert statuses(results) == {"sensor_fault"}
    assert cause in results[0].evidence[0]
    assert statuses(pump.run(5)) == {"healthy"}


def test_a_unit_of_another_quantity_or_no_signal_at_all_is_a_sensor_fault(pump):
    result = pump.send(pump.values(), UNITS | {"velocity": "g"})
    assert result.status == "sensor_fault"
    assert result.evidence[0] == "velocity was in mm/s and is now in g"
    assert pump.send({}).status == "sensor_fault"


def test_bad_data_does_not_clear_an_alarm(pump):
    pump.run(10, rms=times(4))
    assert statuses(pump.run(20, rms=lambda _: math.nan)) == {"warning"}


def test_neither_a_waveform_nor_a_summary_clears_the_alarm_of_the_other(pump):
    def burst(fault):
        plate = Nameplate(rpm=1780, bearing="6205")
        return assess([Subject(vibration(fault), nameplate=plate, memory=pump.memory)])[0]

    pump.run(10, current=times(1.5))
    waveform = burst("none")
    assert waveform.status == "warning"
    assert waveform.evidence[0].startswith("in the last summary, out of the usual pattern: current")
    assert "signals" not in waveform.model_dump()
    assert pump.run(30)[-1].status == "healthy"
    found = [burst("outer_race") for _ in range(3)][-1]
    summary = pump.run(1)[0]
    assert (summary.status, summary.fault) == (found.status, "outer_race")


def test_a_memory_of_waveforms_is_stored_without_summaries_and_can_take_them():
    pump = Pump()
    assess([Subject(vibration(), memory=pump.memory)])
    stored = pump.memory.to_json()
    assert b"summaries" not in stored
    pump.memory = Memory.from_json(stored)
    assert pump.run(25)[-1].status == "healthy"


def test_a_steady_rise_is_projected_to_the_zone_that_it_will_reach():
    pump = Pump(**GROUP_2)
    assert not any(s.projection for each in pump.run(3 * DAY) for s in each.signals)
    for step in range(150):
        result = pump.send(pump.values() | {"velocity": 1.28 * 1.004**step})
    projection = reading(result, "velocity").projection
    assert (projection.status, projection.limit) == ("warning", 2.8)
    steps = math.log(2.8 / 1.28, 1.004) - step
    assert projection.ahead_s == pytest.approx(steps * STEP_S, rel=0.15)
    assert result.remaining_life_s is None


def test_a_step_is_not_projected(pump):
    results = pump.run(60, velocity=times(1.8))
    assert not any(reading(each, "velocity").projection for each in results)


def test_a_memory_stored_after_every_summary_gives_the_same_results():
    kept, stored = Pump(0.5), Pump(0.5)
    for load, changes in [(1, {}), (0.5, {}), (1, {}), (0, {}), (1, {"rms": times(4)})]:
        for _ in range(25):
            assert stored.run(1, load, **changes) == kept.run(1, load, **changes)
            stored.memory = Memory.from_json(stored.memory.to_json())


def test_the_memory_is_bounded_whatever_is_sent():
    pump = Pump(learning_days=14)
    for step in range(200):
        result = pump.send({f"signal {step}": 1.0, "load": 1.3 ** (step // 3)}, rpm=1.2**step)
    assert result.status == "sensor_fault"
    assert len(result.signals) == MAX_SIGNALS
    assert len(pump.memory.to_json()) < 30_000


_SIGNALS = st.builds(
    Signal,
    st.sampled_from([*UNITS, "", "\x1b[2J"]),
    st.floats(),
    st.sampled_from([*UNITS.values(), None, "K", "um"]),
    st.sampled_from(["rms", "peak", "other"]),
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.lists(_SIGNALS, max_size=5), st.floats(-1e9, 1e9)), max_size=12))
def test_any_summaries_give_results_and_a_memory_that_survive_json(learnt, messages):
    pump = deepcopy(learnt)
    for signals, step_s in messages:
        result = pump.send_signals(*signals, step_s=step_s)
        json.dumps(result.model_dump(), allow_nan=False)
        assert Assessment.model_validate_json(result.model_dump_json()) == result
        pump.memory = Memory.from_json(pump.memory.to_json())
