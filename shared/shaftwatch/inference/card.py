"""What training measured and learnt from, as a bundle keeps it beside the manifest's scores."""

import hashlib
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from shaftwatch.errors import InputError, describe
from shaftwatch.inference.bundle import Bundle
from shaftwatch.recordings.manifest import LabelledRecording
from shaftwatch.recordings.recording import Recording

CARD_FILE = "card.json"
SEEN_FILE = "seen.txt"
_MAX_CARD_BYTES = 8 * 2**20

Share = Annotated[float, Field(ge=0, le=1)]
Curve = Annotated[list[Annotated[float, Field(ge=-1e30, le=1e30)]], Field(min_length=1)]


class _Part(BaseModel, frozen=True, allow_inf_nan=False):
    pass


class Rates(_Part, frozen=True):
    precision: Share
    recall: Share
    f1: Share
    auc: Share | None


class LabelScores(Rates, frozen=True):
    """One label against the rest. `roc` is pairs of false and true positive rates."""

    windows: int
    roc: list[tuple[Share, Share]]


class CalibrationBin(_Part, frozen=True):
    confidence: Share
    accuracy: Share
    windows: int


class NoiseScore(_Part, frozen=True):
    snr_db: float = Field(ge=-100, le=100)
    accuracy: Share
    logistic_accuracy: Share


class LearningCurves(_Part, frozen=True):
    """By epoch, on examples with noise and other disturbances."""

    training_loss: Curve
    validation_loss: Curve
    validation_accuracy: Curve
    chosen_epoch: int


class ForecastExample(_Part, frozen=True):
    """One window of the first channel."""

    label: str
    real: Curve
    predicted: Curve


class Details(_Part, frozen=True):
    """On the test windows. `confusion` has a row for each of `labels`, a column for each state."""

    macro: Rates
    labels: dict[str, LabelScores]
    confusion: list[list[Annotated[int, Field(ge=0, lt=2**53)]]]
    calibration: list[CalibrationBin]
    calibration_error: Share
    noise: list[NoiseScore]
    learning: LearningCurves
    forecasts: list[ForecastExample]
    data: dict[str, Any]


def details_of(bundle: Bundle) -> Details | None:
    if CARD_FILE not in bundle.files:
        return None
    if len(bundle.files[CARD_FILE]) > _MAX_CARD_BYTES:
        raise InputError(f"the bundle's {CARD_FILE} is larger than {_MAX_CARD_BYTES} bytes")
    try:
        return Details.model_validate_json(bundle.files[CARD_FILE])
    except ValidationError as error:
        raise InputError(f"the bundle's {CARD_FILE} is bad: {describe(error.errors())}") from None


def fingerprint(recording: Recording) -> str:
    return hashlib.sha256(np.ascontiguousarray(recording.samples).data).hexdigest()[:16]


def fingerprints_of(bundle: Bundle) -> set[str]:
    return set(bundle.files.get(SEEN_FILE, b"").decode(errors="replace").split())


def seen_among(bundle: Bundle, recordings: Sequence[LabelledRecording]) -> list[str]:
    """The files whose very samples the model learnt from, wholly or in part."""
    seen = fingerprints_of(bundle)
    return [item.file for item in recordings if fingerprint(item.recording) in seen]
