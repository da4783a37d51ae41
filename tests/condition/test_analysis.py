import json
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shaftwatch.condition.analysis import analyze
from shaftwatch.condition.nameplate import Nameplate
from shaftwatch.errors import InputError
from shaftwatch.recordings.recording import Recording
from tests.condition.rig import Rig, verdict

NAMEPLATE = Nameplate(rpm=1480, bearing="6205")
SHAPES = [
    lambda n: np.random.default_rng(0).standard_normal(len(n)),
    lambda n: np.sin(0.3 * n),
    lambda n: n % 7 == 0,
    lambda n: n == len(n) // 2,
    lambda n: n / len(n),
    lambda n: (-1.0) ** n,
]


def powers_of_ten(low, high):
    return st.floats(low, high).map(lambda exponent: 10**exponent)


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
@settings(max_examples=300)
@given(
    shape=st.sampled_from(SHAPES),
    samples=st.integers(1, 70) | st.integers(1, 5000),
    size=powers_of_ten(-44, 37),
    rate_hz=powers_of_ten(-3, 7),
    unit=st.sampled_from([None, "g", "mm/s", "um", "V", "degC"]),
    nameplate=st.builds(
        Nameplate,
        rpm=st.none() | powers_of_ten(-6, 6),
        bearing=st.sampled_from([None, "6205"]),
        teeth=st.sampled_from([None, 5, 23, 1000]),
        velocity_limits_mm_s=st.sampled_from([None, (1, 2, 3)]),
    ),
)
def test_any_record_gets_an_answer_with_finite_numbers(
    shape, samples, size, rate_hz, unit, nameplate
):
    values = (size * shape(np.arange(samples))).astype(np.float32)
    found = analyze("a", Recording(values[:, None], rate_hz, unit, ("x",)), nameplate)
    assert not re.search(r"\b(nan|inf|infinity)\b", json.dumps(found.model_dump()), re.IGNORECASE)
    assert samples >= 64 or found.status != "healthy"


@settings(max_examples=25)
@given(st.sampled_from(["outer_race", "inner_race", "ball"]), powers_of_ten(-20, 20))
def test_a_bearings_fault_does_not_depend_on_the_sensors_gain(fault, gain):
    rig = Rig(rate_hz=12_800, seconds=1)
    signal = rig.bearing(fault)
    found = analyze("a", rig.record(gain * signal, unit=None), NAMEPLATE)
    assert verdict(found) == ("warning", fault)
    assert found.rms / gain == pytest.approx(signal.std(), rel=1e-4)


def test_a_baseline_is_matched_by_channel_name_and_converted_to_the_records_unit():
    rig = Rig()
    record = rig.record(rig.healthy(), 5 * rig.healthy())
    baseline = rig.record(5000 * rig.healthy(), 1000 * rig.healthy(), unit="mg")
    named = replace(baseline, channels=("y", "x"))
    assert analyze("a", record, NAMEPLATE, named).status == "healthy"
    assert analyze("a", record, NAMEPLATE, baseline).status == "warning"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sample_rate_hz": 12_800}, "sampled at 12800 Hz"),
        ({"unit": None}, "--unit"),
        ({"unit": "A"}, "baseline.* A.* g"),
        ({"samples": np.ones((9000, 2), np.float32), "channels": ("a", "b")}, "channels a, b"),
        ({"samples": np.ones((9000, 1), np.float32)}, "baseline cannot be used: flat line"),
        ({"samples": Rig().white(0.001).astype(np.float32)[:, None]}, "no line of a turning"),
    ],
)
def test_a_baseline_that_cannot_serve_is_refused_with_the_cause(change, cause):
    rig = Rig()
    record = rig.record(rig.healthy())
    with pytest.raises(InputError, match=cause):
        analyze("a", record, NAMEPLATE, replace(record, **change))
