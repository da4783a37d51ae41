import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftwatch.condition.readings import judge_reading
from shaftwatch.errors import InputError
from shaftwatch.inference.model import Reading, Step, WaveformModel
from shaftwatch.inference.scale import Scale, scale_for
from shaftwatch.simulation.machine import Machine
from tests.bundles import variant

ERROR = Scale(step=0.5, unit="µm")


@pytest.mark.parametrize("label", ["7.5 µm", "7,5 \u03bcm", "7.43um", "7.25 UM", "7.7_microns"])
def test_micrometres_are_classes_of_a_half_however_they_are_typed(label):
    assert scale_for([label, "9 um"], None) == ERROR
    assert ERROR.class_of(label) == "7.5 µm"


@pytest.mark.parametrize("labels", [["0", "1", "2"], ["800rpm", "900rpm"], ["5 um", "healthy"]])
def test_other_labels_stay_names_unless_a_step_is_given(labels):
    assert scale_for(labels, None) is None


def test_a_step_takes_its_unit_from_the_labels_or_gives_them_one():
    assert scale_for(["812rpm", "900rpm"], "50").class_of("812rpm") == "800 rpm"
    assert scale_for(["0.31", "1"], "0.1 mm").class_of("0.31") == "0.3 mm"


@given(st.floats(-1e4, 1e4), st.sampled_from([0.01, 0.25, 0.5, 3, 50]))
def test_a_class_lies_within_half_a_step_and_is_its_own_class(value, step):
    scale = Scale(step=step, unit=None)
    label = scale.class_of(f"{value:.6f}")
    assert abs(scale.value_of(label) - value) <= step / 2 + 1e-6
    assert scale.class_of(label) == label


@pytest.mark.parametrize("label", ["worn", "7.5 mm", "1e400", ""])
def test_a_label_that_is_no_such_measurement_is_refused(label):
    with pytest.raises(InputError, match="is not a number in µm"):
        ERROR.class_of(label)


@pytest.mark.parametrize("step", ["0", "-1", "half"])
def test_a_step_must_be_a_width(step):
    with pytest.raises(InputError, match="not a width"):
        scale_for(["1", "2"], step)


@pytest.mark.parametrize(
    ("label", "healthy", "status"),
    [("7 µm", ["7 µm"], "healthy"), ("7.5 µm", ["7 µm"], "warning"), ("7.5 µm", [], "learning")],
)
def test_a_measurement_is_judged_by_its_limit_even_when_neighbours_share_the_probability(
    label, healthy, status
):
    opinion = judge_reading(
        Reading(label, 0.4, 9, (Step(label, 0.3, 0.1, 0.9),), 0.9, ERROR), healthy
    )
    assert (opinion.status, opinion.forecast[0].status) == (status, status)
    for state in (opinion.state, opinion.forecast[0]):
        assert f"{state.value:g} {state.unit}" == label


def test_unknown_has_no_value():
    state = judge_reading(Reading("unknown", 1, 9, (), 1, ERROR), []).state
    assert state.model_dump() == {"label": "unknown", "probability": 1}


def test_numbers_as_people_type_them():
    assert scale_for([".5 um", "8"], None) == ERROR
    assert scale_for(["178um", "356um"], "none") is None
    assert scale_for(["31 °C"], "5").class_of("31 °C") == "30 °C"
    with pytest.raises(InputError, match="decimal mark or group thousands"):
        scale_for(["1,200 rpm"], "100").class_of("1,200 rpm")


def test_a_record_that_is_mostly_over_the_limit_is_not_healthy_for_its_commonest_class(starter):
    labels = tuple(
        f"{5 if old == 'healthy' else 11 + n} µm" for n, old in enumerate(starter.states[:-1])
    )
    model = WaveformModel(variant(labels=labels, healthy_labels=("5 µm",), scale=ERROR))
    parts = [Machine(5, fault).record(s) for fault, s in (("none", 1.2), ("gear", 1), ("ball", 1))]
    (reading,) = model.read([np.hstack([model.prepare(part) for part in parts])], 0)
    assert (reading.label, judge_reading(reading, ["5 µm"]).status) == ("5 µm", "watch")
