"""Training a state model, SAM or another, on varied windows, on forecasts and on foreign ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from shaftwatch.inference.features import Features, extract_features
from shaftwatch.inference.forecaster import Forecaster
from shaftwatch.inference.network import Network
from shaftwatch.inference.novelty import Prototypes
from shaftwatch.inference.options import SPECTRAL, TrainOptions
from shaftwatch.recordings.recording import Samples
from shaftwatch_services.cloud.training.classifiers import (
    Classifier,
    state_loss,
    wanted_probabilities,
)
from shaftwatch_services.cloud.training.disturbances import add_noise, draw_snrs_db
from shaftwatch_services.cloud.training.effort import Effort, effort_for
from shaftwatch_services.cloud.training.export import Exported, export
from shaftwatch_services.cloud.training.foreign import Foreigners
from shaftwatch_services.cloud.training.loop import Course, Epoch, fit, seeded_torch
from shaftwatch_services.cloud.training.material import Material
from shaftwatch_services.cloud.training.prototypes import fit_prototypes
from shaftwatch_services.cloud.training.quantisation import quantise
from shaftwatch_services.cloud.training.sampling import Classes, Sampler
from shaftwatch_services.cloud.training.spm import HISTORY_WINDOWS
from shaftwatch_services.cloud.training.weights import flatten

_SPECTRAL_LEARNING_RATE, _LEARNING_RATE = 4e-3, 2e-3
# Tuning starts near the answer, and must not lose it.
_TUNING_RATE_SHARE = 0.25
# The shares of a batch that are forecasts and foreign. Forecasts change little after four steps.
_FORECAST_SHARE = 0.16
_TRAINED_STEPS = 4
_FOREIGN_SHARE = 0.11
# Examples are made in parts of this many, to bound memory.
_PART = 128
_SCALING_PARTS = 8
_PROTOTYPE_PARTS, _RADIUS_PARTS = 96, 16
# A measured window with no more noise than this is quiet.
_QUIET_SNR_DB = 10
# The validation accuracy that 8 bits may cost.
_INT8_LOSS = 0.005

Source = Callable[[Sampler, int], tuple[Samples, Classes]]


@dataclass(frozen=True)
class TrainedSam:
    """`int8` says how quantisation fared, if it was asked for."""

    exported: Exported
    weights: Samples
    scale: Samples
    measured: Prototypes
    forecast: Prototypes
    history: list[Epoch]
    effort: Effort
    int8: dict[str, Any] | None


def train_sam(
    material: Material,
    options: TrainOptions,
    forecaster: Forecaster,
    progress: Callable[[float], None],
    start: Callable[[Classifier], None] | None = None,
) -> TrainedSam:
    """Train and export the network, and learn what is familiar. `start` sets its first weights."""
    train, validation = material.samplers(np.random.default_rng([options.seed, 1]))
    labels, foreigners = len(material.labels), Foreigners(train)
    forecasts = partial(_forecasts, forecaster)

    def features(windows: Samples) -> Features:
        return extract_features(windows, options.input, options.normalisation)

    def examples(sampler: Sampler, count: int) -> tuple[Samples, Classes]:
        ahead, states_ahead = forecasts(sampler, round(_FORECAST_SHARE * count))
        foreign = foreigners.windows(round(_FOREIGN_SHARE * count))
        measured, states = sampler.varied(count - len(ahead) - len(foreign), sampler.window)
        snrs_db = draw_snrs_db(len(measured), sampler.rng)
        windows = np.concatenate([add_noise(measured, snrs_db, sampler.rng), ahead, foreign])
        targets = np.zeros((len(windows), 2), np.int64)
        targets[:, 0] = np.concatenate([states, states_ahead, np.full(len(foreign), labels)])
        targets[: len(measured), 1] = snrs_db.ravel() >= _QUIET_SNR_DB
        return features(windows).inputs, targets

    def many(sampler: Sampler, parts: int) -> tuple[Samples, Classes]:
        inputs, classes = zip(*(examples(sampler, _PART) for _ in range(parts)), strict=True)
        return np.concatenate(inputs), np.concatenate(classes)

    def levels_db(source: Source, sampler: Sampler, parts: int) -> Samples:
        drawn = (source(sampler, _PART)[0] for _ in range(parts))
        read = (extract_features(part, "spectra", options.normalisation) for part in drawn)
        return np.concatenate([part.levels_db for part in read])

    def prototypes(source: Source) -> Prototypes:
        seen = levels_db(source, train, _PROTOTYPE_PARTS)
        return fit_prototypes(seen, levels_db(source, validation, _RADIUS_PARTS), train.rng)

    typical, _ = many(train, _SCALING_PARTS)
    with seeded_torch(options.seed):
        network = Classifier(torch.from_numpy(typical), labels, options)
        effort = effort_for(network, torch.from_numpy(typical[0]), train.window_count)
    rate = _SPECTRAL_LEARNING_RATE if options.input == SPECTRAL else _LEARNING_RATE
    if start:
        start(network)
    held = many(validation, effort.validation // _PART)
    course = Course(
        draw=partial(examples, train),
        validation=held,
        loss=partial(state_loss, wanted_probabilities(labels, material.scale is not None)),
        accuracy=lambda logits, targets: (logits.argmax(1) == targets[:, 0]).float().mean().item(),
        epochs=material.epochs,
        batches=effort.batches,
        learning_rate=rate * (_TUNING_RATE_SHARE if start else 1),
        batch=effort.batch,
        device=effort.device,
    )
    with seeded_torch(options.seed, effort.one_thread):
        history = fit(network, course, progress)
        exported, int8 = export(nn.Sequential(network, nn.Softmax(-1)), held[:1]), None
    familiar = prototypes(_measured), prototypes(forecasts)
    if options.int8:
        exported, int8 = _try_int8(exported, typical[: 2 * _PART], *many(validation, _RADIUS_PARTS))
    scale = torch.stack([network.mean, network.log_scale]).numpy()
    return TrainedSam(exported, flatten(network), scale, *familiar, history, effort, int8)


def _measured(sampler: Sampler, count: int, windows: int = 1) -> tuple[Samples, Classes]:
    signals, classes = sampler.varied(count, windows * sampler.window)
    return add_noise(signals, draw_snrs_db(count, sampler.rng), sampler.rng), classes


def _forecasts(forecaster: Forecaster, sampler: Sampler, count: int) -> tuple[Samples, Classes]:
    """Every step of some rollforwards, each labelled with the state that it started from."""
    histories, classes = _measured(sampler, count // _TRAINED_STEPS, HISTORY_WINDOWS)
    rolled = forecaster.roll(sampler.shorten(histories), _TRAINED_STEPS)
    return np.concatenate(list(rolled)), np.tile(classes, _TRAINED_STEPS)


def _try_int8(
    exported: Exported, typical: Samples, inputs: Samples, targets: Classes
) -> tuple[Exported, dict[str, Any]]:
    def accuracy(onnx: bytes) -> float:
        network, parts = Network("export", onnx), np.split(inputs, len(inputs) // 8)
        return float(
            np.mean(np.concatenate([network(p) for p in parts]).argmax(1) == targets[:, 0])
        )

    small = quantise(exported.onnx, typical)
    before, after = accuracy(exported.onnx), accuracy(small)
    kept = after >= before - _INT8_LOSS and len(small) < len(exported.onnx)
    outcome = {
        "kept": kept,
        "float_accuracy": before,
        "int8_accuracy": after,
        "float_bytes": len(exported.onnx),
        "int8_bytes": len(small),
    }
    return Exported(small, exported.parity_error) if kept else exported, outcome
