"""Scoring a model on labelled recordings, with a trivial baseline beside each figure."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shaftwatch.dsp.windows import cut_windows
from shaftwatch.errors import InputError
from shaftwatch.inference.manifest import Manifest
from shaftwatch.inference.model import MAX_STEPS, UNKNOWN, WaveformModel
from shaftwatch.inference.scale import Scale
from shaftwatch.recordings.files import blaming
from shaftwatch.recordings.manifest import LabelledRecording, folded
from shaftwatch.recordings.recording import Samples

Names = NDArray[np.str_]


def evaluate(
    model: WaveformModel, recordings: Sequence[LabelledRecording], steps: int = 4
) -> dict[str, Any]:
    """Score every window, and the rollforward from the end of every window.

    `unknown` counts as wrong. Errors are in the model's unit, over the windows that have a
    successor. A figure that these recordings cannot give is None.
    """
    if not 1 <= steps <= MAX_STEPS:
        raise InputError(f"scoring takes 1 to {MAX_STEPS} rollforward steps, not {steps}")
    if not recordings:
        raise InputError("there are no recordings to score")
    manifest = model.bundle.manifest
    errors = _Errors()
    runs = [_run(model, item, steps, errors) for item in recordings]
    named = np.concatenate(runs)
    given = np.repeat([item.label for item in recordings], [len(run) for run in runs])
    truth, now, ahead = named[:, 0], named[:, 1], named[:, 2:]
    faulty = ~np.isin(truth, manifest.healthy_labels)
    can_miss = bool(manifest.healthy_labels) and faulty.any()
    missed = np.isin(ahead[faulty], manifest.healthy_labels)
    return {
        "accuracy": float(np.mean(now == truth)),
        "forecast_mae": errors.mean("model"),
        "forecast_rmse": errors.rms("model"),
        "rollforward_accuracy": np.mean(ahead == truth[:, None], axis=0).tolist(),
        "faulty_to_healthy": missed.mean(0).tolist() if can_miss else None,
        "unknown_share": float(np.mean(now == UNKNOWN)),
        "accuracy_by_label": {
            str(label): float(np.mean(now[truth == label] == label)) for label in np.unique(truth)
        },
        **(_measurement_errors(manifest.scale, given, now) if manifest.scale else {}),
        "labels_not_in_model": sorted(set(truth.tolist()) - set(manifest.labels)),
        "windows": len(truth),
        "unit": manifest.unit,
        "baselines": {
            "majority_accuracy": max(Counter(truth.tolist()).values()) / len(truth),
            "zeros_mae": errors.mean("zeros"),
            "zeros_rmse": errors.rms("zeros"),
            "repeat_window_mae": errors.mean("repeat"),
            # A recording has one label, so repeating SAM's state is as right as SAM is.
            "repeat_state_accuracy": float(np.mean(now == truth)),
        },
    }


def label_in(manifest: Manifest, label: str) -> str:
    """The model's own spelling of a label, or its class for a measurement."""
    if folded(label) == UNKNOWN:
        raise InputError(f"the label '{UNKNOWN}' is kept for input unlike the training data")
    if manifest.scale:
        return manifest.scale.class_of(label)
    alike = (own for own in manifest.labels if folded(own) == folded(label))
    return label if label in manifest.labels else next(alike, label)


def _measurement_errors(scale: Scale, truth: Names, named: Names) -> dict[str, Any]:
    """`unknown` has no value: it is left out of the mean error, and is never within one class."""
    values = np.vectorize(scale.value_of, [float])
    actual, known = values(truth), named != UNKNOWN
    errors = np.abs(values(named[known]) - actual[known])
    return {
        "value_unit": scale.unit,
        "value_mae": float(errors.mean()) if known.any() else None,
        "value_mae_of_median": float(np.abs(actual - np.median(actual)).mean()),
        "within_one_class": float(np.sum(errors <= 1.5 * scale.step) / len(truth)),
    }


class _Errors:
    """Running sums of absolute and of squared errors, and their counts, by forecaster."""

    def __init__(self) -> None:
        self._sums: dict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros(3))

    def add(self, name: str, differences: Samples) -> None:
        sizes = np.abs(differences, dtype=float).ravel()
        self._sums[name] += sizes.sum(), np.square(sizes).sum(), sizes.size

    def mean(self, name: str) -> float | None:
        return self._moment(name, 1)

    def rms(self, name: str) -> float | None:
        return self._moment(name, 2)

    def _moment(self, name: str, power: int) -> float | None:
        total, count = self._sums[name][[power - 1, 2]].tolist()
        return float((total / count) ** (1 / power)) if count and np.isfinite(total) else None


def _run(model: WaveformModel, item: LabelledRecording, steps: int, errors: _Errors) -> Names:
    """A row for each window: its true label, SAM's, and SAM's at each step ahead."""
    with blaming(item.file):
        signal = model.prepare(item.recording)
        label = label_in(model.bundle.manifest, item.label)
    window = model.bundle.manifest.window
    windows = cut_windows(signal, window)
    errors.add("zeros", windows[1:])
    errors.add("repeat", windows[1:] - windows[:-1])

    origins = [(signal, window * count) for count in range(1, len(windows) + 1)]
    following, batches = windows[1:], []
    for waves, probabilities in model.roll_forward(origins, steps):
        actual, following = following[: len(waves)], following[len(waves) :]
        errors.add("model", waves[: len(actual), 0] - actual)
        batches.append(probabilities.argmax(-1))

    states = np.array(model.states)
    now, ahead = states[model.classify([signal])[0].argmax(-1)], states[np.concatenate(batches)]
    ahead[now == UNKNOWN] = UNKNOWN
    return np.column_stack([np.full(len(now), label), now, ahead])
