"""A model card: all that is known of a bundle, as data and as a page."""

from functools import partial
from html import escape
from typing import Any

from shaftwatch.inference.bundle import Bundle
from shaftwatch.inference.card import details_of
from shaftwatch.inference.latency import measure_latency
from shaftwatch.inference.model import WaveformModel
from shaftwatch.report.card_figures import draw_details, label_tables
from shaftwatch.report.page import describe_facts, describe_figure, write_page

Card = dict[str, Any]


def card_of(bundle: Bundle) -> Card:
    """The latency is measured now, here. Only waveform models have it, and `details`."""
    details, waveform = details_of(bundle), bundle.header.kind == "waveform"
    return {
        "hash": bundle.digest,
        **bundle.header.model_dump(mode="json", exclude={"files"}),
        "size_bytes": len(bundle.to_bytes()),
        "onnx_bytes": sum(len(d) for name, d in bundle.files.items() if name.endswith(".onnx")),
        "latency": measure_latency(WaveformModel(bundle)) if waveform else None,
        "details": details.model_dump(mode="json") if details else None,
    }


def card_page(bundle: Bundle, card: Card | None = None) -> str:
    """`card` is the bundle's, where it has been made already."""
    card, details = card or card_of(bundle), details_of(bundle)
    scores = card["scores"]
    parts = [f"<h2>Model {card['hash'][:12]}</h2>", describe_facts(headline(card))]
    if warnings := warnings_of(scores):
        items = "".join(f"<li>{escape(line)}</li>" for line in warnings)
        parts.append(f"<h3>Before you trust these scores</h3><ul>{items}</ul>")
    if details and bundle.header.kind == "waveform":
        parts.append(label_tables(details, bundle.manifest))
        parts += map(describe_figure, draw_details(details, bundle.manifest))
    else:
        parts += ["<h3>Scores</h3>", describe_facts(_flat(scores))]
    about = {key: card.get(key) for key in ("sample_rate_hz", "unit", "channels", "healthy_labels")}
    about |= card.get("limits", {})
    about |= card.get("preprocessing", {}) | card["training"] | {"hash": card["hash"]}
    parts += ["<h3>How it was made</h3>", describe_facts(_flat(about))]
    return write_page([f"<section>{''.join(parts)}</section>"], "Model card")


def warnings_of(scores: dict[str, Any]) -> list[str]:
    warnings = scores.get("warnings")
    return [_printable(str(line)) for line in warnings] if isinstance(warnings, list) else []


def headline(card: Card) -> dict[str, str | None]:
    latency = card["latency"]
    describe = describe_link_scores if card["kind"] == "link" else describe_scores
    return describe({} if card["kind"] == "trend" else card["scores"]) | {
        "Latency": latency
        and f"{latency['window_us']:,.0f} µs a window; {latency['record_ms']:,.1f} ms for a record "
        "of 32,768 samples with its rollforward",
        "Size": f"{card['size_bytes'] / 1e6:.1f} MB; networks {card['onnx_bytes'] / 1e6:.1f} MB",
    }


def describe_link_scores(scores: dict[str, Any]) -> dict[str, str | None]:
    line = partial(_line, scores)
    return {
        "Split": line("by {split}"),
        "Moments": line("{moments:,}; the link held after {held_share:.1%} of them"),
        "Brier score": line("{brier:.4f}"),
        "Baselines": line(
            "logistic regression {brier_logistic:.4f}; base rate {brier_base_rate:.4f}"
        ),
        "Confident": line("at {confident:,} moments, and right at {confident_right:.1%} of them")
        or line("at {confident:,} moments"),
        "int8": line(
            "Brier score {int8[int8_brier]:.4f} against {int8[float_brier]:.4f}; "
            "{int8[int8_bytes]:,} bytes against {int8[float_bytes]:,}"
        ),
    }


def describe_scores(scores: dict[str, Any]) -> dict[str, str | None]:
    """A waveform model's scores in words. A line is None unless all of its figures are there."""

    def line(text: str) -> str | None:
        return _line(scores, text)

    steps, groups = scores.get("rollforward_accuracy"), scores.get("test_groups")
    scores = scores | {
        "unit": f" {scores['unit']}" if scores.get("unit") else "",
        "value_unit": f" {scores['value_unit']}" if scores.get("value_unit") else "",
        "groups": f", testing {', '.join(map(str, groups))}" if isinstance(groups, list) else "",
    }
    ahead = [
        line(f"{{rollforward_accuracy[{n}]:.1%}}")
        for n in range(32)
        if isinstance(steps, list) and n < len(steps)
    ]
    int8 = scores.get("int8")
    return {
        "Split": line("by {split}{groups}"),
        "Validation": line("{validation_accuracy:.2%}; choose among models by this"),
        "Accuracy": line("{accuracy:.2%} of {windows} windows; {unknown_share:.1%} unknown"),
        "Baselines": line(
            "logistic regression {baselines[logistic_accuracy]:.2%}; "
            "commonest label {baselines[majority_accuracy]:.1%}"
        )
        or line("commonest label {baselines[majority_accuracy]:.1%}"),
        "Macro means": line(
            "precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f}, AUC {auc:.3f}"
        ),
        "Measurement": line(
            "mean error {value_mae:.3f}{value_unit}; always the median {value_mae_of_median:.3f}; "
            "{within_one_class:.1%} within one class"
        ),
        "Forecast MAE": line("{forecast_mae:.3g}{unit}; zeros {baselines[zeros_mae]:.3g}"),
        "Forecast RMSE": line("{forecast_rmse:.3g}{unit}; zeros {baselines[zeros_rmse]:.3g}"),
        "Rollforward": ", ".join(filter(None, ahead)),
        "Before tuning": line("{tuning[base_accuracy]:.2%} on the same windows"),
        "Old labels": line(
            "{tuning[kept_accuracy]:.1%} on the base's kept test samples; "
            "{tuning[kept_accuracy_before]:.1%} before"
        ),
        "int8": line(
            ("kept" if isinstance(int8, dict) and int8.get("kept") else "NOT kept")
            + ": {int8[int8_accuracy]:.2%} against {int8[float_accuracy]:.2%} in validation; "
            "{int8[int8_bytes]:,} bytes against {int8[float_bytes]:,}"
        ),
    }


def _line(scores: dict[str, Any], text: str) -> str | None:
    try:
        return _printable(text.format_map(scores))
    except KeyError, OverflowError, TypeError, ValueError:
        return None


def _printable(text: str) -> str:
    """A bundle may come from anyone, and its words go to a terminal too."""
    return "".join(filter(str.isprintable, text))


def _flat(fields: dict[str, Any]) -> dict[str, str | None]:
    def text(value: object) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{name} {text(each)}" for name, each in value.items())
        if isinstance(value, list):
            return ", ".join(map(text, value))
        return f"{value:.6g}" if isinstance(value, float) else str(value)

    return {name.replace("_", " "): text(v) for name, v in fields.items() if v is not None}
