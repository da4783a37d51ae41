"""What a waveform model's reading adds to an assessment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from shaftwatch.condition.findings import Finding, Level
from shaftwatch.condition.labels import judge_label
from shaftwatch.condition.states import Fault, ForecastStep, NamedState, Status
from shaftwatch.inference.manifest import UNKNOWN

if TYPE_CHECKING:
    from shaftwatch.inference.model import Reading, Step

# A model was trained on this kind of machine, so its name for a fault ranks first.
_STRENGTH = 10.0
_NO_HEALTHY_LABEL = "healthy label, and this label names no fault"
_LEVELS: dict[Status, Level] = {"watch": Level.WATCH, "warning": Level.WARNING}


@dataclass(frozen=True)
class Opinion:
    """`status` is what the model alone would say."""

    status: Status
    finding: Finding
    state: NamedState | None = None
    forecast: tuple[ForecastStep, ...] = ()


def judge_reading(reading: Reading, healthy_labels: Sequence[str]) -> Opinion:
    scale = reading.scale

    def condition(state: Reading | Step) -> tuple[Status, Fault | None]:
        if state.label == UNKNOWN:
            return "watch", None
        return judge_label(state.label, state.certainty, healthy_labels)

    def named(state: Reading | Step) -> dict[str, Any]:
        own = None if state.label == UNKNOWN else scale
        return {
            "label": state.label,
            "probability": round(state.probability, 4),
            "value": own.value_of(state.label) if own else None,
            "unit": own.unit if own else None,
        }

    status, fault = condition(reading)
    text = f"SAM reads {reading.label} ({reading.probability:.0%}, over {reading.windows} windows)"
    if reading.label == UNKNOWN:
        text += ": the signal is unlike the model's training data"
    elif status == "learning":
        text += ": the model has no " + ("limit" if scale else _NO_HEALTHY_LABEL)
    elif scale and scale.limit is not None and status == "warning":
        text += f": over the limit of {scale.limit:g}"
    level = _LEVELS.get(status, Level.NOTE)
    return Opinion(
        status,
        Finding(text, level, fault if level else None, _STRENGTH),
        NamedState(**named(reading)),
        tuple(
            ForecastStep(
                **named(step),
                ahead_s=round(step.ahead_s, 6),
                status=condition(step)[0],
            )
            for step in reading.forecast
        ),
    )
