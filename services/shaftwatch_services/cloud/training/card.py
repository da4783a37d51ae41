"""The measurements of a model card, from the exported model and its test windows."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from sklearn import metrics
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from shaftwatch.dsp.spectra import decibels, power_spectrum, rms
from shaftwatch.dsp.windows import cut_windows
from shaftwatch.inference.card import (
    CalibrationBin,
    Details,
    ForecastExample,
    LabelScores,
    LearningCurves,
    NoiseScore,
    Rates,
)
from shaftwatch.inference.model import WaveformModel
from shaftwatch.inference.options import Normalisation
from shaftwatch.recordings.recording import Samples
from shaftwatch_services.cloud.training.dataset import Clip
from shaftwatch_services.cloud.training.disturbances import add_noise
from shaftwatch_services.cloud.training.loop import Epoch
from shaftwatch_services.cloud.training.material import Material
from shaftwatch_services.cloud.training.sampling import Classes
from shaftwatch_services.cloud.training.scoring import accuracy_on, classified, shortened

Scorer = Callable[[Sequence[Clip]], float]

NOISE_SNRS_DB = (-8, -4, 0, 4, 10, 20)
_MAX_NOISY_WINDOWS = 2000
# Bounds the regression's time.
_MAX_LOGISTIC_SAMPLES = 2**23
_ROC_POINTS = 64
_CALIBRATION_BINS = 10
_FORECAST_EXAMPLES = 4
_SHOWN_SAMPLES = 512


def fit_logistic(material: Material, normalisation: Normalisation) -> Scorer:
    """Logistic regression on the log spectra of clean training windows. It gives its accuracy.

    Beside a model that is blind to level, it gets each window at one RMS.
    """
    form = material.form

    def table(clips: Sequence[Clip]) -> tuple[Samples, np.ndarray]:
        stacks = [cut_windows(clip.signal, form.window) for clip in clips]
        labels = np.repeat([clip.label for clip in clips], [len(stack) for stack in stacks])
        windows = np.concatenate(stacks)
        power = power_spectrum(windows / rms(windows) if normalisation == "minmax" else windows)
        return decibels(power, 0).reshape(len(labels), -1), labels

    most = _MAX_LOGISTIC_SAMPLES // (form.window * form.channels)
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=300))
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        threadpool_limits(1),
    ):
        model.fit(*table(shortened(material.whole.train, form.window, most)))
    return lambda clips: float(model.score(*table(clips)))


def measure(
    model: WaveformModel,
    material: Material,
    test: Sequence[Clip],
    history: Sequence[Epoch],
    logistic: Scorer,
) -> Details:
    truth, probabilities = classified(model, test)
    states = np.arange(len(model.states))
    labels = _label_scores(model.states, truth, probabilities)
    aucs = [scores.auc for scores in labels.values() if scores.auc is not None]
    bins = _calibration(truth, probabilities)
    gaps = [each.windows * abs(each.accuracy - each.confidence) for each in bins]
    return Details(
        macro=Rates(
            **{
                name: float(np.mean([getattr(scores, name) for scores in labels.values()]))
                for name in ("precision", "recall", "f1")
            },
            auc=float(np.mean(aucs)) if aucs else None,
        ),
        labels=labels,
        confusion=metrics.confusion_matrix(truth, probabilities.argmax(1), labels=states)[
            np.unique(truth)
        ].tolist(),
        calibration=bins,
        calibration_error=sum(gaps) / len(truth),
        noise=_noise_sweep(
            model, shortened(test, material.form.window, _MAX_NOISY_WINDOWS), logistic
        ),
        learning=_curves(history),
        forecasts=_forecasts(model, test),
        data=material.report.model_dump(exclude={"repeats"}),
    )


def _label_scores(
    states: Sequence[str], truth: Classes, probabilities: Samples
) -> dict[str, LabelScores]:
    tested = np.unique(truth)
    rates = metrics.precision_recall_fscore_support(
        truth, probabilities.argmax(1), labels=tested, average=None, zero_division=0
    )
    scores = {}
    for index, precision, recall, f1, windows in zip(tested, *rates, strict=True):
        roc, auc = [], None
        if len(tested) > 1:
            false, true, _ = metrics.roc_curve(truth == index, probabilities[:, index])
            shown = np.unique(np.linspace(0, len(true) - 1, _ROC_POINTS).round().astype(int))
            roc = np.column_stack([false, true])[shown].round(4).tolist()
            auc = min(float(metrics.auc(false, true)), 1)
        scores[states[index]] = LabelScores(
            precision=precision, recall=recall, f1=f1, auc=auc, windows=windows, roc=roc
        )
    return scores


def _calibration(truth: Classes, probabilities: Samples) -> list[CalibrationBin]:
    confidence, right = probabilities.max(1).astype(float), probabilities.argmax(1) == truth
    bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return [
        CalibrationBin(
            confidence=confidence[inside].mean(),
            accuracy=right[inside].mean(),
            windows=inside.sum(),
        )
        for inside in (bins == number for number in np.unique(bins))
    ]


def _noise_sweep(model: WaveformModel, test: Sequence[Clip], logistic: Scorer) -> list[NoiseScore]:
    rng, scores = np.random.default_rng(0), []
    for snr_db in NOISE_SNRS_DB:
        noisy = [replace(clip, signal=add_noise(clip.signal, snr_db, rng)) for clip in test]
        ours, theirs = accuracy_on(model, noisy), logistic(noisy)
        scores.append(NoiseScore(snr_db=snr_db, accuracy=ours, logistic_accuracy=theirs))
    return scores


def _curves(history: Sequence[Epoch]) -> LearningCurves:
    rows = [(e.training_loss, e.validation_loss, e.accuracy or 0.0) for e in history]
    training, validation, accuracy = np.nan_to_num(rows, posinf=0).round(5).T.tolist()
    return LearningCurves(
        training_loss=training,
        validation_loss=validation,
        validation_accuracy=accuracy,
        chosen_epoch=max(number for number, epoch in enumerate(history, 1) if epoch.chosen),
    )


def _forecasts(model: WaveformModel, test: Sequence[Clip]) -> list[ForecastExample]:
    """The last window of a clip, for labels spread over the list. None is picked for its looks."""
    window = model.bundle.manifest.window
    clips = list({c.label: c for c in test if c.signal.shape[1] >= 2 * window}.values())
    examples = []
    for clip in clips[:: max(1, -(-len(clips) // _FORECAST_EXAMPLES))]:
        ((waves, _),) = model.roll_forward([(clip.signal, clip.signal.shape[1] - window)], 1)
        real, predicted = (
            [float(f"{value:.4g}") for value in wave[:_SHOWN_SAMPLES].tolist()]
            for wave in (clip.signal[0, -window:], waves[0, 0, 0])
        )
        examples.append(ForecastExample(label=clip.label, real=real, predicted=predicted))
    return examples
