"""Every transform with every network, and every length of window, on one split of one dataset."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shaftwatch.errors import InputError
from shaftwatch.inference.latency import measure_latency
from shaftwatch.inference.options import TrainOptions
from shaftwatch.recordings.manifest import LabelledRecording
from shaftwatch_services.cloud.training.card import fit_logistic
from shaftwatch_services.cloud.training.material import Material, prepare
from shaftwatch_services.cloud.training.pipeline import Progress, assemble, stage
from shaftwatch_services.cloud.training.sam import train_sam
from shaftwatch_services.cloud.training.scoring import accuracy_on, scored_sides
from shaftwatch_services.cloud.training.spm import TrainedSpm, train_spm


@dataclass(frozen=True)
class Trial:
    """`examples` is how many it was trained on. `error` says why it has no scores."""

    network: str
    transform: str | None
    window: int
    split: str | None = None
    validation_accuracy: float | None = None
    test_accuracy: float | None = None
    logistic_accuracy: float | None = None
    examples: int | None = None
    training_s: float | None = None
    window_us: float | None = None
    error: str | None = None


def run_trials(
    recordings: Sequence[LabelledRecording], trials: Sequence[TrainOptions], progress: Progress
) -> Iterator[Trial]:
    """Each trial is the model that `train` would make. Those of one window share their SPM."""
    shared: dict[int, tuple[Material, TrainedSpm]] = {}
    baselines: dict[tuple[int, str], float] = {}
    for number, options in enumerate(trials):
        name = options.network, options.transform, options.window
        words = f"{options.network} on {options.input}, {options.window} samples"
        report = stage(progress, number / len(trials), (number + 1) / len(trials), words)
        if options.window not in shared:
            try:
                material = prepare(recordings, options)
            except InputError as error:
                # A window can be too long for the data. Nothing else differs between trials.
                if not shared:
                    raise
                yield Trial(*name, error=str(error))
                continue
            shared[options.window] = material, train_spm(material, options, lambda _: None)
        material, spm = shared[options.window]
        if (baseline := (options.window, options.normalisation)) not in baselines:
            baselines[baseline] = fit_logistic(material, options.normalisation)(material.split.test)
        started = time.monotonic()
        sam = train_sam(material, options, spm.forecaster(), report)
        training_s = time.monotonic() - started
        model = assemble(material, options, spm, sam)
        split = scored_sides(material, sam.effort.scored)
        yield Trial(
            *name,
            split.name,
            accuracy_on(model, split.validation),
            accuracy_on(model, split.test),
            baselines[baseline],
            material.epochs * sam.effort.batches * sam.effort.batch,
            round(training_s, 1),
            measure_latency(model)["window_us"],
        )
