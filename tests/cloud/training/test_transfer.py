"""Tuning the bundled starter on a few new recordings."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from shaftwatch.errors import InputError
from shaftwatch.inference.bundle import build_bundle, starter_bundle
from shaftwatch.inference.features import extract_features
from shaftwatch.inference.model import WaveformModel
from shaftwatch.inference.network import Network
from shaftwatch.inference.options import TrainOptions
from shaftwatch.recordings.manifest import LabelledRecording
from shaftwatch.simulation.machine import FAULTS, Machine
from shaftwatch_services.cloud.training.classifiers import Classifier
from shaftwatch_services.cloud.training.pipeline import train
from shaftwatch_services.cloud.training.rehearsal import recall
from shaftwatch_services.cloud.training.transfer import WEIGHTS_FILE, Base

STARTER = starter_bundle()


def whining(seed, label="whine", run=0):
    recording = Machine(seed, run=run).record(2)
    tone = np.sin(1.9 * np.arange(len(recording.samples), dtype=np.float32))[:, None]
    recording = replace(recording, samples=recording.samples + 3 * recording.samples.std() * tone)
    return LabelledRecording(recording, label, f"{label}{seed}", None, None)


def tune(recordings, base=STARTER, **options):
    return train(recordings, TrainOptions(**options), lambda *_: None, base)


def names(bundle, recordings):
    model = WaveformModel(bundle)
    return [reading.label for reading in model.read(list(map(model.prepare, recordings)), 0)]


def test_the_kept_weights_are_the_exported_networks_whatever_the_order_of_the_labels():
    base, labels = Base(STARTER, TrainOptions()), STARTER.manifest.labels
    windows = np.stack([Machine(1, fault).record(0.08).samples.T for fault in FAULTS])
    inputs = extract_features(windows, base.options.input).inputs
    network = Classifier(torch.from_numpy(inputs), len(labels), base.options).eval()
    base.start(labels[::-1], network)
    ours = network(torch.from_numpy(inputs)).softmax(-1).detach().numpy()
    theirs = Network("sam", STARTER.file("sam.onnx"))(inputs)
    np.testing.assert_allclose(ours[:, -2::-1], theirs[:, :-1], atol=0.01)


def test_two_recordings_add_a_label_and_the_old_ones_stay():
    tuned = tune([whining(1), whining(2)], epochs=2)
    assert set(tuned.manifest.labels) == {*STARTER.manifest.labels, "whine"}
    assert tuned.manifest.healthy_labels == ("healthy",)
    unseen = [whining(2, run=1).recording, *(Machine(9, f).record(1) for f in ("none", *FAULTS))]
    assert names(tuned, unseen) == ["whine", "healthy", *FAULTS]
    scores = tuned.manifest.scores
    assert scores["tuning"]["base_accuracy"] == 0 and scores["accuracy"] > 0.9
    assert scores["tuning"]["kept_accuracy"] > 0.9
    assert {clip.label for clip in recall(tuned).test} == set(tuned.manifest.labels)


def test_forgetting_takes_the_new_recordings_labels_and_rate(briefly):
    plain = LabelledRecording(Machine(1).record(2), "ok", "ok", None, None)
    slow = [
        replace(i, recording=replace(i.recording, sample_rate_hz=5e3)) for i in (plain, whining(2))
    ]
    manifest = tune(slow, forget=True, epochs=2).manifest
    assert (manifest.labels, manifest.sample_rate_hz, manifest.window) == (
        ("ok", "whine"),
        5e3,
        2048,
    )
    assert manifest.scores["accuracy"] > 0.9


def test_a_label_in_another_letter_case_is_the_bases_own():
    material = Base(STARTER, TrainOptions()).material([whining(1, "Outer_Race")])
    assert material.labels == STARTER.manifest.labels


def without(*names):
    return build_bundle(
        STARTER.manifest, {k: v for k, v in STARTER.files.items() if k not in names}
    )


@pytest.mark.parametrize(
    ("base", "options", "cause"),
    [
        (STARTER, {"network": "cnn"}, "keeps its base's network"),
        (STARTER, {"window": 512}, "keeps its base's window"),
        (STARTER, {"step": "1"}, "keeps its base's classes"),
        (without(WEIGHTS_FILE), {}, "cannot be tuned"),
        (without("kept_waves.npy"), {}, "add recordings of 'ball'"),
        (None, {"forget": True}, "goes with a base"),
    ],
    ids=range(6),
)
def test_what_cannot_be_tuned_is_refused_with_the_cause(base, options, cause):
    with pytest.raises(InputError, match=cause):
        tune([whining(1)], base, **options)
