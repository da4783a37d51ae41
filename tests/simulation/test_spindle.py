from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shaftwatch.condition.labels import judge_label
from shaftwatch.datasets.duplicates import find_repeats
from shaftwatch.simulation.cases import simulate_case
from shaftwatch.simulation.machine import Machine
from shaftwatch.simulation.spindle import SpindleRun, radial_error_um

ANGLE = np.linspace(0, 8 * np.pi, 4800, endpoint=False)


@given(
    lobes=st.integers(2, 10), runout=st.floats(0, 20), centre=st.complex_numbers(max_magnitude=9)
)
def test_the_error_is_the_lobes_whatever_the_runout_and_centre(lobes, runout, centre):
    orbit = centre + (runout + 1.5 * np.cos(lobes * ANGLE)) * np.exp(1j * ANGLE)
    error = radial_error_um(orbit, np.exp(1j * ANGLE))
    np.testing.assert_allclose(error, 1.5 * np.cos(lobes * ANGLE), atol=1e-9)


@settings(max_examples=10)
@given(seed=st.integers(0, 2**32))
def test_the_error_grows_with_wear_and_spans_every_class(seed):
    errors = [SpindleRun(seed, 1000, 0.01).error_um(wear) for wear in (0, 0.3, 0.6, 1)]
    assert errors == sorted(errors)
    assert SpindleRun(seed, 4000, 0.01).error_um(0) < 4.75 < 14.75 < errors[-1]


def test_the_error_grows_with_speed():
    slow, fast = (
        np.mean([SpindleRun(0, rpm, 0.01, run).error_um(0.4) for run in range(8)])
        for rpm in (1000, 4000)
    )
    assert fast > 1.15 * slow


def test_wear_shakes_the_sensors_at_the_orders_of_the_orbit():
    run = SpindleRun(0, 3000, 1.0)
    added = run.record(0.5).samples - run.record(0).samples
    power = abs(np.fft.rfft(added * np.hanning(len(added))[:, None], axis=0)) ** 2
    at_orders = sum(power[50 * order - 2 : 50 * order + 3].sum(axis=0) for order in range(1, 18))
    # Those are 85 bins of 12,801.
    assert (at_orders > 0.1 * power.sum(axis=0)).all()


def test_the_spindle_case_has_twenty_classes_at_two_speeds_each():
    items = simulate_case("spindle", 1, 0.1)
    assert Counter(i.label for i in items) == {f"{n / 2} µm": 2 for n in range(10, 30)}
    assert len({(i.label, i.rpm) for i in items}) == len({i.file for i in items}) == 40
    assert all(1000 <= i.rpm <= 4000 and i.group is None for i in items)
    assert {(i.recording.channels, len(i.recording.samples)) for i in items} == {
        (("base", "bearing", "spindle"), 2560)
    }
    assert find_repeats([i.recording.samples for i in items]) == []


@pytest.mark.parametrize(("case", "classes"), [("bearings", 12), ("gears", 20)])
def test_a_case_has_one_recording_a_class_and_follows_its_seed(case, classes):
    first, again, other = (simulate_case(case, seed, 0.1) for seed in (0, 0, 1))
    assert len({item.label for item in first}) == len(first) == classes
    for one, same, different in zip(first, again, other, strict=True):
        np.testing.assert_array_equal(one.recording.samples, same.recording.samples)
        assert not np.array_equal(one.recording.samples, different.recording.samples)


def test_the_labels_of_tooth_faults_read_as_gear_faults():
    faults = Counter(judge_label(i.label, 1, ())[1] for i in simulate_case("gears", 0, 0.01)[2:10])
    assert faults == {"gear": 8}


def test_another_run_is_the_same_machine_with_other_noise():
    first, second = Machine(3), Machine(3, run=1)
    assert (first.nameplate_rpm, first.teeth) == (second.nameplate_rpm, second.teeth)
    one, other = (np.diff(machine.record(1).samples[:, 0]) for machine in (first, second))
    assert one.std() == pytest.approx(other.std(), rel=0.1)
    assert abs(np.corrcoef(one, other)[0, 1]) < 0.2
