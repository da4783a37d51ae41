import json
from dataclasses import replace

import numpy as np
import pytest

from shaftwatch.errors import InputError
from shaftwatch.inference.evaluation import evaluate
from shaftwatch.recordings.manifest import LabelledRecording
from shaftwatch.simulation.machine import Machine

WINDOW = 2048
WORN = Machine(1, "outer_race").record(12 * WINDOW / 25_600)


def labelled(recording, label):
    return LabelledRecording(recording, label, f"{label}.npy", None, None)


def test_wrong_foreign_and_unknown_windows_all_count_against_accuracy(starter):
    silent = replace(WORN, samples=0 * WORN.samples)
    items = [(WORN, "outer_race"), (WORN, "ball"), (WORN, "rust"), (silent, "outer_race")]
    scores = evaluate(starter, [labelled(*item) for item in items], steps=2)
    assert (scores["windows"], scores["accuracy"], scores["unknown_share"]) == (48, 0.25, 0.25)
    assert scores["rollforward_accuracy"] == pytest.approx([0.25, 0.25], abs=0.03)
    assert scores["labels_not_in_model"] == ["rust"]
    assert scores["baselines"]["majority_accuracy"] == 0.5
    assert json.loads(json.dumps(scores, allow_nan=False)) == scores


def test_a_fault_that_is_forecast_as_healthy_is_counted(starter):
    healthy = Machine(1).record(WORN.duration_s)
    scores = evaluate(starter, [labelled(healthy, "ball"), labelled(WORN, "outer_race")], steps=1)
    assert scores["faulty_to_healthy"] == pytest.approx([0.5], abs=0.1)


def test_on_white_noise_the_errors_are_those_of_a_gaussian(starter):
    samples = np.random.default_rng(0).standard_normal((40 * WINDOW, 1), np.float32)
    scores = evaluate(starter, [labelled(replace(WORN, samples=samples), "outer_race")])
    mean_absolute = np.sqrt(2 / np.pi)
    assert scores["baselines"]["zeros_mae"] == pytest.approx(mean_absolute, rel=0.01)
    assert scores["baselines"]["repeat_window_mae"] == pytest.approx(
        2**0.5 * mean_absolute, rel=0.01
    )
    # Only a look at the future could beat zeros here.
    assert 1 <= scores["forecast_mae"] / scores["baselines"]["zeros_mae"] < 1.05


def test_a_file_of_one_window_has_no_forecast_error(starter):
    short = replace(WORN, samples=WORN.samples[:WINDOW])
    assert evaluate(starter, [labelled(short, "outer_race")])["forecast_mae"] is None


def test_a_refusal_names_the_file(starter):
    with pytest.raises(InputError, match=r"race\.npy: 1000 Hz is too slow"):
        evaluate(starter, [labelled(replace(WORN, sample_rate_hz=1000), "outer_race")])


def test_unknown_is_no_true_label(starter):
    with pytest.raises(InputError, match="'unknown' is kept"):
        evaluate(starter, [labelled(WORN, "Unknown")])
