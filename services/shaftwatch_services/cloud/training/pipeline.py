"""From labelled recordings to a scored bundle."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from shaftwatch.errors import InputError
from shaftwatch.inference.bundle import MAX_BUNDLE_BYTES, Bundle, build_bundle
from shaftwatch.inference.card import CARD_FILE, SEEN_FILE
from shaftwatch.inference.manifest import Manifest, Preprocessing
from shaftwatch.inference.model import WaveformModel
from shaftwatch.inference.options import TrainOptions
from shaftwatch.inference.parts import Parts, pack_parts
from shaftwatch.recordings.manifest import LabelledRecording
from shaftwatch_services.cloud.training import card, rehearsal
from shaftwatch_services.cloud.training.export import PARITY_TOLERANCE
from shaftwatch_services.cloud.training.material import Material, prepare
from shaftwatch_services.cloud.training.sam import TrainedSam, train_sam
from shaftwatch_services.cloud.training.scoring import accuracy_on, cautions, score, scored_sides
from shaftwatch_services.cloud.training.splits import Split
from shaftwatch_services.cloud.training.spm import TrainedSpm, train_spm
from shaftwatch_services.cloud.training.transfer import Base, pack_weights

Progress = Callable[[float, str], None]


def stage(progress: Progress, start: float, end: float, words: str) -> Callable[[float], None]:
    """Reports the fraction done of one stretch of the whole."""
    progress(start, words)
    return lambda done: progress(start + done * (end - start), words)


def train(
    recordings: Sequence[LabelledRecording],
    options: TrainOptions,
    progress: Progress,
    tuned_from: Bundle | None = None,
) -> Bundle:
    """Train SPM, then the state model on its forecasts, and score the exported pair.

    `progress` gets the fraction done and the stage. It may raise, to cancel.
    """
    progress(0.0, "preparing the data")
    base, start = Base(tuned_from, options) if tuned_from else None, None
    if base:
        options, material = base.options, base.material(recordings)
        spm, start = base.spm(material), partial(base.start, material.labels)
    elif options.forget:
        raise InputError("forget goes with a base model to tune")
    else:
        material = prepare(recordings, options)
        spm = train_spm(material, options, stage(progress, 0.02, 0.2, "training the forecaster"))
    report = stage(progress, 0.05 if base else 0.22, 0.9, "training the state model")
    sam = train_sam(material, options, spm.forecaster(), report, start)

    progress(0.95, "scoring")
    model = assemble(material, options, spm, base.widen(sam) if base else sam)
    split = scored_sides(material, sam.effort.scored)
    logistic = card.fit_logistic(material, options.normalisation)
    details = card.measure(model, material, split.test, sam.history, logistic)
    scores = score(model, split) | details.macro.model_dump()
    scores["baselines"]["logistic_accuracy"] = logistic(split.test)
    scores["parity"] = {
        "sam_max_error": sam.exported.parity_error,
        "spm_max_error": spm.parity_error,
        "tolerance": PARITY_TOLERANCE,
    }
    scores["int8"] = sam.int8
    if base:
        scores["tuning"] = _tuning_scores(base, model, material, split)
        scores["tuning"]["base_learnt_test_data"] = base.has_learnt(split, recordings)
    scores["warnings"] = cautions(material, options, scores)

    files = {
        **model.bundle.files,
        **pack_weights(sam),
        **rehearsal.keep(material.whole, material.labels, material.form, np.random.default_rng(0)),
        CARD_FILE: details.model_dump_json().encode(),
        SEEN_FILE: "\n".join(sorted(material.seen)).encode(),
    }
    bundle = build_bundle(model.bundle.manifest.model_copy(update={"scores": scores}), files)
    if len(bundle.to_bytes()) > MAX_BUNDLE_BYTES:
        raise InputError("the model is too large for a bundle: use a lower width, or fewer labels")
    progress(1.0, "done")
    return bundle


def assemble(
    material: Material, options: TrainOptions, spm: TrainedSpm, sam: TrainedSam
) -> WaveformModel:
    """The model as an edge would run it, as yet unscored."""
    work = {
        "examples_per_epoch": sam.effort.batch * sam.effort.batches,
        "device": sam.effort.device,
    }
    manifest = Manifest(
        **material.form.model_dump(),
        labels=material.labels,
        healthy_labels=material.healthy_labels,
        scale=material.scale,
        preprocessing=Preprocessing(
            sam_input=options.input, normalise=options.normalisation, history=spm.bank.history
        ),
        training=options.model_dump(exclude={"healthy_labels", "test_groups"}, exclude_none=True)
        | {"epochs": material.epochs, **work},
    )
    parts = Parts(sam.exported.onnx, spm.onnx, spm.bank, sam.measured, sam.forecast)
    return WaveformModel(build_bundle(manifest, pack_parts(parts)))


def _tuning_scores(
    base: Base, model: WaveformModel, material: Material, split: Split
) -> dict[str, Any]:
    """Before and after, on the new test windows and on those that the base kept of its own."""
    kept = material.rehearsed.test if material.rehearsed else None
    return {
        "base": base.model.bundle.digest,
        "base_accuracy": None if base.options.forget else accuracy_on(base.model, split.test),
        "kept_accuracy_before": accuracy_on(base.model, kept) if kept else None,
        "kept_accuracy": accuracy_on(model, kept) if kept else None,
    }
