"""The lines that stand out of a Hann spectrum."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shaftwatch.dsp.spectra import SILENCE_POWER, Values

Indices = NDArray[np.intp]
_Power = NDArray[np.floating[Any]]

# One bin of noise in 50 reaches this, so what lies under it tells nothing.
MIN_HEIGHT = 4.0
# Fewer bins would let a line lift its own floor.
MIN_FLOOR_BINS = 24
# 100 dB under the highest bin, float32 rounding has lines of its own.
_DEPTH = 1e-10
# Rows are searched end to end, so far apart that none reaches into the next.
_ROW_STRIDE_HZ = 1e9
_NOTHING = np.zeros(1)
_SIDES = np.array([[-1], [0], [1]])


@dataclass(frozen=True, eq=False)
class Lines:
    """Sorted by row, then by frequency.

    `power` is a line's mean square, and `height` is its highest bin over the floor around it.
    """

    row: Indices
    hz: Values
    power: Values
    height: Values

    def __getitem__(self, chosen: NDArray[np.bool_] | Indices) -> Lines:
        return Lines(self.row[chosen], self.hz[chosen], self.power[chosen], self.height[chosen])

    def __len__(self) -> int:
        return len(self.hz)

    def nearest(self, hz: Values, within_hz: Values | float, row: Indices | int = 0) -> Indices:
        """For each frequency, the index of the nearest line in that row, or -1."""
        if not len(self):
            return np.full(np.shape(hz), -1)
        (places, borders), wanted = self._places, row * _ROW_STRIDE_HZ + hz
        index = borders.searchsorted(wanted)
        return np.where(np.abs(places[index] - wanted) <= within_hz, index, -1)

    @cached_property
    def _places(self) -> tuple[Values, Values]:
        """With the rows end to end: where the lines lie, and the middles between them."""
        places = self.row * _ROW_STRIDE_HZ + self.hz
        return places, (places[1:] + places[:-1]) / 2


def pick(values: Values, index: Indices) -> Values:
    """The values of the lines that `Lines.nearest` found, and 0 where it found none."""
    padded: Values = np.concatenate((values, _NOTHING))
    return padded[index]


def find_lines(power: _Power, bin_hz: float, averages: int, floor_hz: float) -> Lines:
    """The peaks of each row of `power`, against the median of about `floor_hz` around them."""
    power = power if power.ndim == 2 else power[None]
    floor = _floor(power, max(round(floor_hz / bin_hz), MIN_FLOOR_BINS), averages)
    high = power > MIN_HEIGHT * floor
    high[:, :2] = high[:, -1:] = False
    places = high.ravel().nonzero()[0]
    bins = power.take(places + _SIDES)
    top = (bins[1] > bins[0]) & (bins[1] >= bins[2])
    row, index = np.divmod(places[top], power.shape[1])
    bins = bins.compress(top, 1).astype(np.float64)
    # Exact for a lone sine under a Hann window.
    left, centre, right = np.sqrt(bins)
    offset = 2 * (right - left) / (left + 2 * centre + right)
    return Lines(row, (index + offset) * bin_hz, bins.sum(0), bins[1] / floor[row, index])


def _floor(power: _Power, width: int, averages: int) -> _Power:
    """The mean that noise would have in each bin, from the medians of blocks."""
    rows, bins = power.shape
    if not bins:
        return power
    blocks = max(bins // width, 1)
    width = bins // blocks
    cut = power[:, : blocks * width].reshape(rows, blocks, width).copy()
    cut.sort()
    # The first and the last block stand for all that lies beyond their middles.
    held = np.arange(-1, bins // width + 2)
    # The median of a mean of exponentials, by Wilson and Hilferty.
    medians = cut[..., width // 2].take(held, 1, mode="clip") / (1 - 1 / (9 * averages)) ** 3
    medians += _DEPTH * power.max() + SILENCE_POWER
    # Straight from each block's middle to the next one's.
    start = width - width // 2
    share = (np.arange(width, dtype=power.dtype) + (width + 1) % 2 / 2) / width
    floor: _Power = (medians[:, 1:] - medians[:, :-1])[..., None] * share
    floor += medians[:, :-1, None]
    return floor.reshape(rows, -1)[:, start : start + bins]
