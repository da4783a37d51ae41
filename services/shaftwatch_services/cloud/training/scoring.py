"""The scores of an exported model on its split, and what a reader should know beside them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from shaftwatch.inference.evaluation import evaluate
from shaftwatch.inference.model import WaveformModel
from shaftwatch.inference.options import TrainOptions
from shaftwatch_services.cloud.training.dataset import Clip
from shaftwatch_services.cloud.training.material import Material
from shaftwatch_services.cloud.training.sampling import Classes
from shaftwatch_services.cloud.training.splits import Split, windows_by_label

# A longer list would tell a reader nothing, and crowd the manifest.
_MAX_NAMED_GROUPS = 32
# With fewer test windows than this for a label, one window is more than a tenth of its score.
_FEW_WINDOWS = 10
# A few of the kept test windows may change sides by chance.
_FORGETTING = 0.03


def shortened(clips: Sequence[Clip], window: int, most: int) -> list[Clip]:
    """The start of every clip, with about `most` windows in all."""
    share = min(1, most / sum(clip.signal.shape[1] // window for clip in clips))
    ends = [max(window, round(share * clip.signal.shape[1])) for clip in clips]
    return [replace(c, signal=c.signal[:, :end]) for c, end in zip(clips, ends, strict=True)]


def classified(model: WaveformModel, clips: Sequence[Clip]) -> tuple[Classes, np.ndarray]:
    """Each window's true class, or -1 if the model has no such label, and its probabilities."""
    rows = model.classify([clip.signal for clip in clips])
    classes = [model.states.index(c.label) if c.label in model.states else -1 for c in clips]
    return np.repeat(classes, [len(each) for each in rows]), np.concatenate(rows)


def accuracy_on(model: WaveformModel, clips: Sequence[Clip]) -> float:
    truth, probabilities = classified(model, clips)
    return float(np.mean(probabilities.argmax(1) == truth))


def scored_sides(material: Material, most: int) -> Split:
    split, window = material.split, material.form.window
    validation, test = (shortened(side, window, most) for side in (split.validation, split.test))
    return replace(split, validation=validation, test=test)


def score(model: WaveformModel, split: Split) -> dict[str, Any]:
    scores = evaluate(model, [clip.as_recording(model.bundle.manifest) for clip in split.test])
    groups = sorted({str(clip.group) for clip in split.test})
    if split.name == "group" and len(groups) <= _MAX_NAMED_GROUPS:
        scores["test_groups"] = groups
    validation = accuracy_on(model, split.validation)
    return scores | {"split": split.name, "validation_accuracy": validation}


def cautions(material: Material, options: TrainOptions, scores: dict[str, Any]) -> list[str]:
    """The data report's warnings, then the scores' own."""
    split, tuning = material.split, scores.get("tuning", {})
    # Min-max scaling has answered that warning already, and tuning cannot change the scaling.
    answered = "level" if options.normalisation == "minmax" or tuning else None
    lines = [warning.text for warning in material.report.warnings if warning.kind != answered]
    before, after = tuning.get("kept_accuracy_before"), tuning.get("kept_accuracy")
    if before is not None and after < before - _FORGETTING:
        lines.append(f"Tuning has cost the old labels: {after:.1%} right, from {before:.1%}")
    if tuning.get("base_learnt_test_data"):
        lines.append("This is no test: the base model learnt from the test recordings")
    elif split.name == "group":
        lines.append(
            "This training never saw the test groups. `--split time` trains a model that knows "
            "them all, with a less telling score"
        )
    else:
        lines.append(
            "The test windows come from the runs that the model learnt from, so expect less on "
            "another speed, load or machine"
        )
        if options.split is None and len({clip.group for clip in split.test}) > 1:
            lines[-1] += ". The groups could not be used: every label needs two, and every file one"
    windows = windows_by_label(split.test, material.form.window)
    if windows[fewest := min(windows, key=windows.__getitem__)] < _FEW_WINDOWS:
        lines.append(f"The score of {fewest!r} rests on {windows[fewest]} test window(s)")
    logistic = scores["baselines"]["logistic_accuracy"]
    if logistic > scores["accuracy"] + 0.01:
        lines.append(f"Logistic regression does better on the clean test windows: {logistic:.1%}")
    if not material.healthy_labels:
        option = "--limit sets one" if material.scale else "--healthy names one"
        lines.append(f"No class means healthy, so the model will clear no device; {option}")
    return lines
