"""The third paper's networks: their shapes, and each one from training to the rollforward."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from shaftwatch.condition.assessment import Subject, assess
from shaftwatch.inference.bundle import read_bundle
from shaftwatch.inference.features import extract_features
from shaftwatch.inference.model import WaveformModel
from shaftwatch.inference.options import NETWORKS, TRANSFORMS, Architecture, TrainOptions
from shaftwatch.recordings.manifest import LabelledRecording
from shaftwatch.recordings.recording import Recording
from shaftwatch_services.cloud.training import sam
from shaftwatch_services.cloud.training.classifiers import Classifier
from shaftwatch_services.cloud.training.effort import effort_for
from shaftwatch_services.cloud.training.image_networks import image_network
from shaftwatch_services.cloud.training.material import prepare
from shaftwatch_services.cloud.training.pipeline import assemble
from shaftwatch_services.cloud.training.spm import train_spm


def classifier(network, transform, window=1024, width=0.125):
    form = Architecture(
        network=network, transform=transform, width=1 if network == "sam" else width
    )
    windows = np.random.default_rng(0).standard_normal((3, 2, window), np.float32)
    inputs = torch.from_numpy(extract_features(windows, transform, "minmax").inputs)
    return Classifier(inputs, 4, form), inputs


@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("cnn", [(8, 62), (16, 60), (32, 58), (32, 29), (64, 27), (128, 25), (128, 6)]),
        ("lenet", [(6, 60), (6, 30), (64, 26), (64, 5)]),
        ("mscnn", [(16, 62), (32, 60), (32, 30), (192, 30), (768, 30), (768, 4)]),
    ],
)
def test_channels_and_sizes_on_wpd_are_those_of_the_papers_table(name, shapes):
    images, found = torch.zeros(1, 1, 64, 64, device="meta"), []
    for layer in image_network(name, 1, 1).to("meta")[:-1]:
        images = layer(images)
        found.append(images.shape[1:3])
    assert found == shapes


def test_resnet18_has_the_published_number_of_weights():
    # 11,689,512 with the 1000-class layer of 513,000.
    assert sum(p.numel() for p in image_network("resnet18", 3, 1).parameters()) == 11_176_512


@pytest.mark.parametrize("window", [256, 768, 4096])
@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("network", NETWORKS)
def test_every_network_reads_every_transform_at_every_length(network, transform, window):
    model, inputs = classifier(network, transform, window)
    logits = model.eval()(inputs)
    assert logits.shape == (3, 5) and logits.isfinite().all()


@pytest.mark.parametrize("network", NETWORKS)
def test_no_network_keeps_a_tensor_behind_when_it_moves_to_another_device(network):
    model, inputs = classifier(network, "stft")
    model.to("meta").train()(inputs.to("meta")).sum().backward()
    assert {parameter.grad.device.type for parameter in model.parameters()} == {"meta"}


def test_a_costly_network_gets_shorter_epochs_except_on_cuda(monkeypatch):
    def effort(network, cuda):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
        model, inputs = classifier(network, "stft", width=1)
        found = effort_for(model, inputs[0], 1000)
        return found.device, found.batch * found.batches

    assert effort("lenet", False) == ("cpu", 25_600)
    assert effort("resnet18", False)[1] < 3000
    assert effort("resnet18", True) == ("cuda", 25_600)


def hum(label, seed=0):
    """Two sensors, of which only the second tells the labels apart."""
    rng, steps = np.random.default_rng([seed, len(label)]), np.arange(16_384)[:, None]
    cycles = [0.25, 1 / 32 if label == "healthy" else 13 / 32]
    samples = np.sin(2 * np.pi * steps * cycles) + 0.2 * rng.standard_normal((len(steps), 2))
    recording = Recording(samples.astype(np.float32), 10_000.0, "g", ("x", "y"))
    return LabelledRecording(recording, label, label, None, None)


@pytest.fixture(scope="module")
def trainer(briefly):
    material = prepare([hum("healthy"), hum("ball")], TrainOptions(window=256, epochs=1))
    spm = train_spm(material, TrainOptions(window=256), lambda _: None)

    def train(**chosen):
        options = TrainOptions(window=256, **chosen)
        trained = sam.train_sam(
            replace(material, epochs=3), options, spm.forecaster(), lambda _: None
        )
        bundle = assemble(material, options, spm, trained).bundle
        return trained, WaveformModel(read_bundle(bundle.to_bytes()))

    return train


def states(model, label, gain=1):
    recording = hum(label, seed=1).recording
    (result,) = assess([Subject(replace(recording, samples=gain * recording.samples), model)])
    return [state.label for state in (result.state, *result.forecast)]


@pytest.mark.parametrize(
    ("network", "transform"),
    [
        pytest.param(network, transform, marks=[pytest.mark.slow] * (network in ("lstm", "bilstm")))
        for network, transform in zip(
            NETWORKS,
            ["dmt", "wpd", "dmt", "stft", "dmt", "wpd", "stft", "stft", "stft"],
            strict=True,
        )
    ],
)
def test_each_network_exports_with_parity_and_is_assessed_with_at_any_gain(
    trainer, network, transform
):
    trained, model = trainer(
        network=network, transform=transform, width=1 if network == "sam" else 0.125
    )
    assert trained.exported.parity_error < 1e-4
    assert states(model, "healthy") == ["healthy"] * 5
    assert states(model, "ball", gain=1000) == ["ball"] * 5


@pytest.mark.parametrize("allowed_loss", [0.05, -1])
def test_int8_is_kept_only_when_validation_accuracy_holds(trainer, monkeypatch, allowed_loss):
    monkeypatch.setattr(sam, "_INT8_LOSS", allowed_loss)
    trained, model = trainer(network="lenet", int8=True)
    outcome, size = trained.int8, len(model.bundle.file("sam.onnx"))
    assert outcome["kept"] == (allowed_loss > 0)
    assert size == outcome["int8_bytes" if outcome["kept"] else "float_bytes"]
    assert outcome["int8_bytes"] < outcome["float_bytes"] / 2
    assert states(model, "ball") == ["ball"] * 5
