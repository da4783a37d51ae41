"""The tables and plots of a model card."""

from collections.abc import Iterator, Sequence
from html import escape

import numpy as np

from shaftwatch.inference.card import Details, ForecastExample, LearningCurves
from shaftwatch.inference.manifest import UNKNOWN, Manifest
from shaftwatch.report.plot import Axes, Figure

_KINDS = ("outer_race", "inner_race", "ball", "cage")
_SHARES = np.array([0.0, 1.0])


def label_tables(details: Details, manifest: Manifest) -> str:
    """Each label's scores, and the confusion matrix, whose columns go by the labels' numbers."""
    numbers = {label: number for number, label in enumerate(manifest.labels, 1)}
    names = [f"<th>{numbers.get(label, '')}. {escape(label)}</th>" for label in details.labels]
    scores = "".join(
        f"<tr>{name}<td>{each.windows}</td><td>{each.precision:.3f}</td><td>{each.recall:.3f}</td>"
        f"<td>{each.f1:.3f}</td><td>{'' if each.auc is None else f'{each.auc:.4f}'}</td></tr>"
        for name, each in zip(names, details.labels.values(), strict=True)
    )
    heads = "".join(
        f'<th title="{escape(label)}">{number}</th>' for label, number in numbers.items()
    )
    matrix = "".join(
        f"<tr>{name}{_counts(row, numbers.get(label, 0) - 1)}</tr>"
        for name, label, row in zip(names, details.labels, details.confusion, strict=False)
    )
    return (
        '<h3>By label</h3><div class="plot"><table><tr><th>Label</th><th>Windows</th>'
        f"<th>Precision</th><th>Recall</th><th>F1</th><th>AUC</th></tr>{scores}</table></div>"
        '<h3>Confusion matrix</h3><div class="plot"><table class="matrix">'
        f"<tr><th>True label, and what was named</th>{heads}<th>{UNKNOWN}</th></tr>{matrix}"
        "</table></div>"
    )


def _counts(row: Sequence[int], right: int) -> str:
    return "".join(
        f'<td class="{"right" if column == right else "wrong"}" '
        f'style="--share:{15 + 40 * count / sum(row):.0f}%">{count}</td>'
        if count
        else "<td></td>"
        for column, count in enumerate(row)
    )


def draw_details(details: Details, manifest: Manifest) -> Iterator[Figure]:
    yield from (_roc(details), _calibration(details), *_learning(details.learning))
    if details.noise:
        yield _noise(details)
    for example in details.forecasts:
        yield _forecast(example, manifest)


def _roc(details: Details) -> Figure:
    """The labels with the least area are coloured and named."""
    axes = Axes(1, _SHARES)
    ranked = sorted((s.auc or 0, label) for label, s in details.labels.items() if s.roc)
    kinds = {label: kind for (_, label), kind in zip(ranked, _KINDS, strict=False)}
    lines = []
    for _, label in reversed(ranked):
        false, true = np.array(details.labels[label].roc).T
        lines.append(axes.line(false, true, f"series {kinds.get(label, 'shaft')}"))
    svg = axes.draw(
        "False positive rate", "True positive rate", [axes.line(_SHARES, _SHARES, "guide"), *lines]
    )
    legend = tuple((kind, label) for label, kind in kinds.items())
    return Figure("ROC, each label against the rest; the worst are named", svg, legend)


def _calibration(details: Details) -> Figure:
    axes, bins = Axes(1, _SHARES), details.calibration
    points = [axes.point(b.confidence, b.accuracy, "cage", f"{b.windows}") for b in bins]
    svg = axes.draw(
        "Stated probability", "Share right", [axes.line(_SHARES, _SHARES, "guide"), *points]
    )
    title = f"Calibration: expected error {details.calibration_error:.1%}"
    return Figure(title, svg, (("cage", "bins, with their numbers of windows"),))


def _learning(curves: LearningCurves) -> Iterator[Figure]:
    def draw(label: str, *series: tuple[str, Sequence[float]]) -> str:
        axes = Axes(max(len(s) for _, s in series), np.concatenate([s for _, s in series]))
        marks = [axes.trace(np.array(s), 1, 1, f"series {kind}") for kind, s in series]
        if 1 <= curves.chosen_epoch <= len(last := series[-1][1]):
            marks.append(axes.point(curves.chosen_epoch, last[curves.chosen_epoch - 1], "cage", ""))
        return axes.draw("Epoch", label, marks)

    losses = ("outer_race", curves.training_loss), ("cage", curves.validation_loss)
    legend = ("outer_race", "training"), ("cage", "validation")
    title = f"Learning curves: validation chose epoch {curves.chosen_epoch}"
    yield Figure(title, draw("Loss", *losses), legend)
    title = "Validation accuracy, on windows with noise and other disturbances"
    yield Figure(title, draw("Accuracy", ("cage", curves.validation_accuracy)))


def _noise(details: Details) -> Figure:
    rows = [(each.snr_db, each.accuracy, each.logistic_accuracy) for each in details.noise]
    snrs_db, ours, theirs = np.array(sorted(rows)).T
    axes = Axes(snrs_db[-1] + 1, _SHARES, start=snrs_db[0] - 1)
    marks = [
        axes.line(snrs_db, theirs, "series outer_race"),
        axes.line(snrs_db, ours, "series cage"),
    ]
    marks += [axes.point(x, y, "cage", f"{y:.1%}") for x, y in zip(snrs_db, ours, strict=True)]
    legend = ("cage", "this model"), ("outer_race", "logistic regression, trained without noise")
    return Figure("Under white noise", axes.draw("Signal to noise, dB", "Accuracy", marks), legend)


def _forecast(example: ForecastExample, manifest: Manifest) -> Figure:
    real, predicted = np.array(example.real), np.array(example.predicted)
    step_ms = 1e3 / manifest.sample_rate_hz
    axes = Axes(len(real) * step_ms, np.concatenate([real, predicted]))
    marks = [axes.trace(real, step_ms), axes.trace(predicted, step_ms, 0, "series outer_race")]
    svg = axes.draw("Time ahead, ms", manifest.unit or "Amplitude", marks)
    return Figure(f"Forecast: {example.label}", svg, (("", "real"), ("outer_race", "predicted")))
