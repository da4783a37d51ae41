from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from shaftwatch.errors import InputError
from shaftwatch.inference.bundle import read_bundle
from shaftwatch.inference.model import UNKNOWN, WaveformModel
from shaftwatch.inference.options import TrainOptions
from shaftwatch.recordings.manifest import LabelledRecording
from shaftwatch.simulation.machine import FAULTS, Machine
from shaftwatch_services.cloud.training.dataset import healthy_among
from shaftwatch_services.cloud.training.pipeline import train
from shaftwatch_services.cloud.training.starter import simulated_recordings


def labelled(label, fault, seconds=1, rate_hz=25_600, **changes):
    """Two channels: the machine, and a healthy neighbour."""
    own, other = (Machine(1, f, sample_rate_hz=rate_hz).record(seconds) for f in (fault, "none"))
    samples = np.hstack([own.samples, other.samples[::-1]])
    recording = replace(own, **{"samples": samples, "channels": ("x", "y"), **changes})
    return LabelledRecording(recording, label, f"{label}.npy", None, None)


@pytest.mark.slow
def test_mixed_recordings_give_a_scored_bundle_that_reads_unseen_data(capfd):
    fast = labelled("worn", "outer_race", 3, 51_200).recording
    in_si = labelled("worn", "none", rate_hz=51_200, samples=fast.samples * 9.80665, unit="m/s2")
    recordings = [labelled("Normal", "none", 3), in_si, labelled("bent", "misalignment", 3)]
    reports = []
    bundle = train(recordings, TrainOptions(epochs=2), lambda done, _: reports.append(done))

    assert capfd.readouterr() == ("", "")
    assert reports == sorted(reports) and (reports[0], reports[-1]) == (0, 1)
    manifest, scores = bundle.manifest, bundle.manifest.scores
    assert (manifest.sample_rate_hz, manifest.unit, manifest.channels) == (25_600, "g", 2)
    assert manifest.healthy_labels == ("Normal",)
    assert (scores["split"], scores["windows"]) == ("time", 3 * 15)
    assert scores["accuracy"] > 0.95 and min(scores["rollforward_accuracy"]) > 0.85
    assert scores["forecast_mae"] < scores["baselines"]["zeros_mae"]
    assert max(scores["parity"]["sam_max_error"], scores["parity"]["spm_max_error"]) < 1e-4

    model = WaveformModel(read_bundle(bundle.to_bytes()))
    later = labelled("worn", "outer_race", 4).recording
    later = replace(later, samples=later.samples[-25_600:])
    foreign = replace(later, samples=np.cumsum(later.samples, axis=0))
    readings = model.read([model.prepare(later), model.prepare(foreign)], 4)
    assert [reading.label for reading in readings] == ["worn", UNKNOWN]


@pytest.mark.parametrize(
    ("second", "options", "cause"),
    [
        (labelled("ok", "none"), {}, "the data has 1"),
        (labelled("Unknown", "ball"), {}, "'unknown' is kept"),
        (labelled("ball", "ball"), {"healthy_labels": ["fine"]}, "'fine' is not among ball, ok"),
        (labelled("ball", "ball", 0.2), {}, "too little data for 'ball'"),
        (labelled("ball", "ball", unit=None), {}, "ball.npy: .* unit is not known"),
        (labelled("ball", "ball", unit="V"), {}, "ball.npy: cannot convert"),
        (
            labelled("ball", "ball", samples=np.ones((9999, 1), "f4"), channels=("x",)),
            {},
            "ball.npy: .* has 1",
        ),
        (labelled("ball", "ball", samples=np.ones((9999, 2), "f4")), {}, "ball.npy: .* flat"),
    ],
)
def test_data_that_cannot_be_learnt_from_is_refused_with_the_cause(second, options, cause):
    with pytest.raises(InputError, match=cause):
        train([labelled("ok", "none"), second], TrainOptions(**options), lambda *_: None)


def test_healthy_labels_are_found_by_their_whole_name_or_else_given():
    healthy = ("OK", "Normal_0hp", "baseline-2", "no_fault", "healthy")
    faulty = ("not_ok", "abnormal", "unhealthy", "broken", "good_shaft_bad_ball")
    assert healthy_among(healthy + faulty, None) == healthy
    assert healthy_among(healthy + faulty, ["broken"]) == ("broken",)


@pytest.mark.parametrize("options", [{"window": 1000}, {"epochs": 0}, {"seed": -1}, {"rate": 1}])
def test_options_out_of_bounds_are_refused(options):
    with pytest.raises(ValidationError):
        TrainOptions(**options)


def test_the_starters_data_has_every_state_and_a_group_for_each_machine():
    recordings = simulated_recordings(1, 0)
    assert {item.label for item in recordings} == {"healthy", "stopped", *FAULTS}
    assert len({item.group for item in recordings}) == len(recordings)
