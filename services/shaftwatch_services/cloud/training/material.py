"""Recordings made ready to learn from: checked, converted, labelled and split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shaftwatch.datasets.report import DataReport, report_on
from shaftwatch.errors import InputError
from shaftwatch.inference.card import fingerprint
from shaftwatch.inference.evaluation import label_in
from shaftwatch.inference.manifest import Manifest, Signal
from shaftwatch.inference.options import TrainOptions
from shaftwatch.inference.scale import Scale, scale_for
from shaftwatch.recordings.files import blaming
from shaftwatch.recordings.manifest import LabelledRecording
from shaftwatch_services.cloud.training.dataset import (
    clip_of,
    common_form,
    healthy_among,
    labels_of,
)
from shaftwatch_services.cloud.training.sampling import Sampler
from shaftwatch_services.cloud.training.splits import Split, split_clips

DEFAULT_EPOCHS = 30


@dataclass(frozen=True)
class Material:
    """`rehearsed` is what a base model kept of its own data. `seen` are fingerprints."""

    form: Signal
    labels: tuple[str, ...]
    healthy_labels: tuple[str, ...]
    scale: Scale | None
    split: Split
    report: DataReport
    seen: frozenset[str]
    epochs: int
    rehearsed: Split | None = None

    @property
    def whole(self) -> Split:
        return self.split + self.rehearsed if self.rehearsed else self.split

    def samplers(self, rng: np.random.Generator) -> tuple[Sampler, Sampler]:
        """Of the training side, and of the validation side."""
        train, validation = (
            Sampler(side, self.labels, self.form.window, rng, self.scale is not None)
            for side in (self.whole.train, self.whole.validation)
        )
        return train, validation


def prepare(
    recordings: Sequence[LabelledRecording], options: TrainOptions, base: Manifest | None = None
) -> Material:
    """With a `base`, the recordings take its form, and its labels stay."""
    scale = base.scale if base else scale_for([item.label for item in recordings], options.step)
    if options.limit is not None:
        if scale is None:
            raise InputError("a limit is for labels that are measurements: give their --step")
        scale = scale.model_copy(update={"limit": options.limit})
    given = {item.file: item.label for item in recordings} if scale else {}
    recordings = [replace(item, label=_class_of(item, scale, base)) for item in recordings]
    report = report_on(recordings)
    distinct = _without_repeats(recordings, report)
    labels = labels_of([*(item.label for item in distinct), *(base.labels if base else ())])
    if scale:
        labels = tuple(sorted(labels, key=scale.value_of))
    form = Signal(**dict(base)) if base else common_form(distinct, options.window)
    clips = [replace(clip_of(i, form), measurement=given.get(i.file)) for i in distinct]
    split = split_clips(clips, form.window, options.seed, options.split, options.test_groups)
    learnt = {clip.file for clip in (*split.train, *split.validation)}
    return Material(
        form=form,
        labels=labels,
        healthy_labels=_healthy(labels, scale, options, base),
        scale=scale,
        split=split,
        report=report,
        seen=frozenset(fingerprint(item.recording) for item in distinct if item.file in learnt),
        epochs=options.epochs or DEFAULT_EPOCHS,
    )


def _class_of(item: LabelledRecording, scale: Scale | None, base: Manifest | None) -> str:
    with blaming(item.file):
        if base:
            return label_in(base, item.label)
        return scale.class_of(item.label) if scale else item.label


def _without_repeats(
    recordings: Sequence[LabelledRecording], report: DataReport
) -> list[LabelledRecording]:
    """A copy on each side of the split would score as a perfect answer."""
    repeats = set(report.repeats)
    distinct = [item for index, item in enumerate(recordings) if index not in repeats]
    if lost := report.labels.keys() - {item.label for item in distinct}:
        raise InputError(
            f"every recording of {min(lost)!r} is a duplicate of one with another label; "
            "`shaftwatch dataset report` names them"
        )
    return distinct


def _healthy(
    labels: Sequence[str], scale: Scale | None, options: TrainOptions, base: Manifest | None
) -> tuple[str, ...]:
    if scale is None:
        if base is None or options.healthy_labels is not None:
            return healthy_among(labels, options.healthy_labels)
        new = [label for label in labels if label not in base.labels]
        return healthy_among(labels, [*base.healthy_labels, *healthy_among(new, None)])
    if options.healthy_labels is not None:
        raise InputError("the labels are measurements: give a --limit, and not healthy labels")
    limit = scale.limit
    if limit is not None and limit < scale.value_of(labels[0]):
        raise InputError(f"the limit {limit:g} is under the lowest class, {labels[0]}")
    return tuple(label for label in labels if limit is not None and scale.value_of(label) <= limit)
