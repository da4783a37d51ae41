"""The three plots of one channel in a report."""

from dataclasses import replace
from typing import cast

from shaftwatch.condition.bearing_faults import NAMES
from shaftwatch.condition.examination import Examination
from shaftwatch.condition.states import Fault
from shaftwatch.report import curves
from shaftwatch.report.curves import Curve, Mark
from shaftwatch.report.plot import Cursor, Figure, plot


def draw_channel(examination: Examination, index: int, fault: Fault | None) -> list[Figure]:
    wave, shaft = curves.waveform(examination, index), examination.shaft
    label = f"{wave.unit or 'Amplitude'}, about the mean"
    figures = [Figure(wave.title, plot(wave.values, wave.step, "Time (s)", label))]
    if lines := curves.velocity(examination, index) or curves.spectrum(examination, index):
        low = replace(lines, values=lines.values[: len(examination.channels[index].velocity)])
        legend = [("shaft", f"shaft orders, {shaft.hz:.2f} Hz")] if shaft else []
        figures.append(_spectrum(low, f"{lines.unit or 'Amplitude'} RMS", legend))
    if envelope := curves.envelope(examination, index, fault):
        legend = [(mark.kind, _meaning(mark)) for mark in envelope.cursors if mark.label]
        figures.append(_spectrum(envelope, "Depth of modulation", legend))
    return figures


def _meaning(mark: Mark) -> str:
    if mark.kind == "shaft":
        return f"shaft, {mark.hz:.2f} Hz"
    return f"{mark.label}, {NAMES[cast(Fault, mark.kind)]}, {mark.hz:.1f} Hz"


def _cursor(mark: Mark) -> Cursor:
    style = " sideband" if mark.sideband else " named" * mark.named
    return Cursor(mark.hz, mark.label, mark.kind + style, mark.kind in ("ball", "cage"))


def _spectrum(curve: Curve, label: str, legend: list[tuple[str, str]]) -> Figure:
    cursors = [_cursor(mark) for mark in curve.cursors]
    svg = plot(curve.values, curve.step, "Frequency (Hz)", label, cursors)
    return Figure(curve.title, svg, tuple(legend))
