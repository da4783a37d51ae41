import math
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from shaftwatch.errors import InputError
from shaftwatch.inference.model import UNKNOWN
from shaftwatch.simulation.floor import demo_floor
from shaftwatch.simulation.machine import FAULTS, Duty, Machine

RECORD = Machine(11, "outer_race").record(1)
NOISE = np.random.default_rng(0).standard_normal(RECORD.samples.shape, np.float32)


def read(model, recording, steps=4):
    return model.read([model.prepare(recording)], steps)[0]


def states(reading):
    return [state.label for state in (reading, *reading.forecast)]


@pytest.mark.parametrize("fault", FAULTS)
def test_the_starter_names_and_forecasts_the_fault_of_an_unseen_machine(starter, fault):
    assert states(read(starter, Machine(5, fault).record(1))) == [fault] * 5


def test_the_starter_reads_every_record_of_the_demo_floor_rightly(starter):
    for place in demo_floor(24, 3):
        records = [starter.prepare(place.machine.record(1)) for _ in range(5)]
        assert {r.label for r in starter.read(records, 0)} == {place.machine.label}, place.name


def test_a_machine_at_rest_reads_as_stopped(starter):
    machine = Machine(2, duty=Duty(run_s=2, stop_s=9))
    machine.record(3)
    assert read(starter, machine.record(1)).label == "stopped"


def test_each_step_looks_one_window_further_and_the_last_still_holds_the_state(starter):
    reading, window = read(starter, RECORD, 32), starter.bundle.manifest.window
    assert reading.windows == 25_600 // window
    assert [s.ahead_s for s in reading.forecast] == pytest.approx(
        np.arange(1, 33) * window / 25_600
    )
    assert reading.forecast[-1].label == "outer_race"


def test_the_rollforward_starts_from_the_records_end(starter):
    samples = np.concatenate([Machine(11).record(3).samples, RECORD.samples])
    assert (
        states(read(starter, replace(RECORD, samples=samples))) == ["healthy"] + ["outer_race"] * 4
    )


def test_a_forecast_does_not_depend_on_what_follows_its_origin(starter):
    signal = starter.prepare(RECORD)
    other = np.concatenate([signal[:, :20_000], 50 * NOISE.T], axis=1)
    ((ours, _),), ((theirs, _),) = (starter.roll_forward([(s, 20_000)], 4) for s in (signal, other))
    assert ours.any()
    np.testing.assert_array_equal(ours, theirs)


def test_a_forecast_of_unbalance_beats_zeros(starter):
    signal = starter.prepare(Machine(3, "unbalance").record(1))
    ((waves, _),) = starter.roll_forward([(signal, 20_000)], 1)
    actual = signal[:, 20_000 : 20_000 + waves.shape[-1]]
    assert np.abs(waves[0, 0] - actual).mean() < 0.6 * np.abs(actual).mean()


def test_a_batch_reads_as_its_records_do_alone(starter):
    records = [Machine(i, fault).record(0.08 + i * 0.9) for i, fault in enumerate(FAULTS)]
    batch = starter.read([starter.prepare(record) for record in records], 4)
    for together, alone in zip(batch, (read(starter, r) for r in records), strict=True):
        assert (states(together), together.windows) == (states(alone), alone.windows)
        assert together.probability == pytest.approx(alone.probability, abs=1e-4)
    assert starter.read([], 4) == []


def test_reading_a_huge_record_takes_less_memory_than_the_record(starter):
    signal = np.tile(starter.prepare(RECORD), 160)
    tracemalloc.start()
    (reading,) = starter.read([signal], 4)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert reading.label == "outer_race"
    assert peak < signal.nbytes / 2


@pytest.mark.parametrize(
    "samples",
    [0 * NOISE, 0.3 * NOISE, np.sin(np.arange(25_600, dtype="f4"))[:, None], 1e30 * NOISE],
    ids=["silence", "hiss", "tone", "overflow"],
)
@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
def test_what_is_no_machine_reads_as_unknown_now_and_ahead(starter, samples):
    reading = read(starter, replace(RECORD, samples=samples))
    assert states(reading) == [UNKNOWN] * 5
    assert all(math.isfinite(state.probability) for state in (reading, *reading.forecast))


@pytest.mark.parametrize("changes", [{"unit": "m/s2", "gain": 9.80665}, {"unit": "g", "gain": 1}])
def test_another_unit_and_gravity_do_not_change_the_samples_read(starter, changes):
    moved = replace(RECORD, samples=(RECORD.samples + 1) * changes["gain"], unit=changes["unit"])
    np.testing.assert_allclose(starter.prepare(moved), starter.prepare(RECORD), atol=1e-5)


@pytest.mark.parametrize("rate_hz", [24_000, 25_641.03, 48_000, 100_000])
@pytest.mark.parametrize("fault", ["none", "misalignment", "inner_race"])
def test_a_machine_heard_at_another_rate_reads_the_same(starter, rate_hz, fault):
    machine = Machine(4, fault, sample_rate_hz=rate_hz)
    assert read(starter, machine.record(1)).label == machine.label


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"samples": np.tile(NOISE, 2)}, "this has 2"),
        ({"samples": NOISE[:100]}, "at least 2048 samples"),
        ({"samples": NOISE * np.nan}, "not finite"),
        ({"unit": None}, "unit is not known"),
        ({"unit": "mm/s"}, "cannot convert"),
        ({"sample_rate_hz": 12_000}, "too slow"),
        ({"sample_rate_hz": 1e12}, "too fast"),
    ],
)
def test_a_record_that_cannot_be_converted_is_refused_with_the_cause(starter, changes, cause):
    with pytest.raises(InputError, match=cause):
        starter.prepare(replace(RECORD, **changes))


@pytest.mark.parametrize("steps", [-1, 33])
def test_steps_out_of_range_are_refused(starter, steps):
    with pytest.raises(InputError, match="0 to 32"):
        read(starter, RECORD, steps)
