"""A record's curves as JSON, for a chart to draw."""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field

from shaftwatch.condition.examination import Examination
from shaftwatch.condition.states import Fault
from shaftwatch.dsp.spectra import Values
from shaftwatch.report import curves
from shaftwatch.report.curves import Mark

# Beyond this, neighbouring points are joined so that no peak is lost.
MAX_POINTS = 1 << 16
MAX_WATERFALL_POINTS = 2048
_DIGITS = 5


class Curve(BaseModel):
    title: str
    unit: str = Field(description="Of the values. A spectrum holds RMS amplitudes.")
    step: float = Field(description="From one value to the next, in seconds or in Hz.")
    values: list[float]
    cursors: tuple[Mark, ...]


class Plots(BaseModel):
    channel: int
    channels: tuple[str, ...]
    shaft_hz: float | None
    waveform: Curve
    velocity: Curve | None
    spectrum: Curve | None
    envelope: Curve | None = Field(description="Its values are the depth of modulation.")


def _rounded(values: Values) -> list[float]:
    """To as many digits of the greatest as a screen can show, which halves the text."""
    top = float(np.abs(values).max(initial=0))
    places = _DIGITS - math.ceil(math.log10(top)) if 1e-30 < top < math.inf else 0
    rounded: list[float] = np.round(np.nan_to_num(values), places).tolist()
    return rounded


def _shown(curve: curves.Curve, *, signed: bool = False) -> Curve:
    values, step = curve.values, curve.step
    if (joined := math.ceil(len(values) / MAX_POINTS)) > 1:
        extremes = (np.minimum, np.maximum) if signed else (np.maximum,)
        starts = np.arange(0, len(values), joined * len(extremes))
        values = np.column_stack([each.reduceat(values, starts) for each in extremes]).ravel()
        step *= joined
    return Curve(
        title=curve.title,
        unit=curve.unit,
        step=step,
        values=_rounded(values),
        cursors=curve.cursors,
    )


def plots_of(examination: Examination, index: int, fault: Fault | None) -> Plots:
    velocity, spectrum = curves.velocity(examination, index), curves.spectrum(examination, index)
    envelope = curves.envelope(examination, index, fault)
    return Plots(
        channel=index,
        channels=examination.recording.channels,
        shaft_hz=examination.shaft.hz if examination.shaft else None,
        waveform=_shown(curves.waveform(examination, index), signed=True),
        velocity=velocity and _shown(velocity),
        spectrum=spectrum and _shown(spectrum),
        envelope=envelope and _shown(envelope),
    )


def on_one_grid(spectra: Sequence[curves.Curve]) -> tuple[float, list[list[float]]]:
    """The step, and each spectrum's highest line in each step. The last one sets the range."""
    top_hz = (len(spectra[-1].values) - 1) * spectra[-1].step
    step = max(top_hz / MAX_WATERFALL_POINTS, *(curve.step for curve in spectra))
    rows = np.zeros((len(spectra), round(top_hz / step) + 1))
    for row, curve in zip(rows, spectra, strict=True):
        places = np.rint(np.arange(len(curve.values)) * curve.step / step).astype(int)
        np.maximum.at(row, places[places < len(row)], curve.values[places < len(row)])
    return step, [_rounded(row) for row in rows]
