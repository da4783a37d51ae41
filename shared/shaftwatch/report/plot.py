"""Plots as SVG. Their colours come from the page's style sheet."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np

from shaftwatch.dsp.spectra import Values

WIDTH, HEIGHT = 960, 260
LEFT, RIGHT, TOP, BOTTOM = 64, 20, 32, 42
COLUMNS = WIDTH - LEFT - RIGHT
_ROWS = HEIGHT - TOP - BOTTOM
_TICKS = 8


@dataclass(frozen=True)
class Cursor:
    """`kind` is a CSS class. A `raised` label keeps clear of its neighbours."""

    x: float
    label: str
    kind: str
    raised: bool = False


@dataclass(frozen=True)
class Figure:
    """`legend` pairs a CSS class with its meaning."""

    title: str
    svg: str
    legend: tuple[tuple[str, str], ...] = ()


class Axes:
    """From `start` to `end`, and over `values` and y = 0. What lies above is drawn at the top."""

    def __init__(self, end: float, values: Values, start: float = 0) -> None:
        self._start, self._end = start, end
        self._low, high = float(values.min(initial=0)), float(values.max(initial=0))
        self._high = high + 0.05 * (high - self._low) if high > self._low + 1e-300 else 1.0

    def trace(self, values: Values, step: float, start: float = 0.0, kind: str = "") -> str:
        """`values` are `step` apart. A column shows its extremes, so no peak is lost."""
        indices = np.arange(len(values))
        if len(values) > 2 * COLUMNS:
            starts = np.arange(COLUMNS) * len(values) // COLUMNS
            ends = [np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)]
            indices, values = starts.repeat(2), np.stack(ends).T.ravel()
        return self.line(start + indices * step, values, kind)

    def line(self, xs: Values, ys: Values, kind: str) -> str:
        """It breaks where a value is NaN."""
        return "".join(
            f'<polyline class="{kind}" points="{self._points(xs[run], ys[run])}"/>'
            for run in _runs(ys)
        )

    def point(self, x: float, y: float, kind: str, label: str) -> str:
        across, up = self._across(x), self._up(y)
        return (
            f'<g class="point {kind}"><circle cx="{across}" cy="{up}" r="3.5"/>'
            f'<text x="{across}" y="{up - 8:.1f}">{escape(label)}</text></g>'
        )

    def band(self, xs: Values, lows: Values, highs: Values, kind: str) -> str:
        return "".join(
            f'<polygon class="{kind}" points="{self._points(xs[run], lows[run])} '
            f'{self._points(xs[run][::-1], highs[run][::-1])}"/>'
            for run in _runs(lows)
        )

    def strip(self, start: float, end: float, kind: str, label: str) -> str:
        """A stretch of a bar above the plot."""
        left, right = self._across(start), self._across(end)
        return (
            f'<rect class="strip {kind}" x="{left}" y="{TOP - 20}" height="12" '
            f'width="{max(right - left, 1):.1f}"><title>{escape(label)}</title></rect>'
        )

    def cursor(self, cursor: Cursor) -> str:
        if cursor.x > self._end:
            return ""
        x = self._across(cursor.x)
        return (
            f'<g class="cursor {cursor.kind}"><title>{cursor.x:.1f} Hz</title>'
            f'<path d="M{x},{TOP}v{_ROWS}"/>'
            f'<text x="{x}" y="{TOP - 5 - 13 * cursor.raised}">{escape(cursor.label)}</text></g>'
        )

    def draw(self, x_label: str, y_label: str, marks: Iterable[str]) -> str:
        base = TOP + _ROWS
        grid = [
            f'<path class="grid" d="M{LEFT},{self._up(y)}h{COLUMNS}"/>'
            f'<text x="{LEFT - 6}" y="{self._up(y) + 4}" text-anchor="end">{y:.6g}</text>'
            for y in _ticks(self._low, self._high, _TICKS // 2)
        ] + [
            f'<path class="grid" d="M{self._across(x)},{base}v5"/>'
            f'<text x="{self._across(x)}" y="{base + 18}">{x:.6g}</text>'
            for x in _ticks(self._start, self._end, _TICKS)
        ]
        return (
            f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" text-anchor="middle" '
            f'aria-label="{escape(y_label)} against {escape(x_label)}">'
            f"{''.join(grid)}{''.join(marks)}"
            f'<text x="{LEFT + COLUMNS // 2}" y="{HEIGHT - 6}">{escape(x_label)}</text>'
            f'<text transform="translate(12 {TOP + _ROWS // 2}) rotate(-90)">'
            f"{escape(y_label)}</text></svg>"
        )

    def _across(self, x: float) -> float:
        return round(LEFT + (x - self._start) / (self._end - self._start) * COLUMNS, 1)

    def _up(self, y: float) -> float:
        return round(TOP + min(max((self._high - y) / (self._high - self._low), 0), 1) * _ROWS, 1)

    def _points(self, xs: Values, ys: Values) -> str:
        pairs = zip(xs.tolist(), ys.tolist(), strict=True)
        return " ".join(f"{self._across(x)},{self._up(y)}" for x, y in pairs)


def plot(
    values: Values, step: float, x_label: str, y_label: str, cursors: Sequence[Cursor] = ()
) -> str:
    axes = Axes(max(len(values) - 1, 1) * step, values)
    return axes.draw(x_label, y_label, [*map(axes.cursor, cursors), axes.trace(values, step)])


def _runs(values: Values) -> list[slice]:
    edges = np.flatnonzero(np.diff(~np.isnan(values), prepend=False, append=False))
    return [slice(start, end) for start, end in edges.reshape(-1, 2).tolist()]


def _ticks(low: float, high: float, most: int) -> list[float]:
    rough = (high - low) / most
    decade = 10.0 ** math.floor(math.log10(rough))
    step = next(size * decade for size in (1, 2, 5, 10) if size * decade >= rough * 0.75)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
