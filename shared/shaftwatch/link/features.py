"""Steps as the network reads them: relative to the limits, quantized, and one-hot."""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from shaftwatch.link.limits import LinkLimits
from shaftwatch.link.meter import Step

Table = NDArray[np.float64]
"""A row for each step. Its columns are those of `Step`, or else FEATURES."""
Quantizer = Literal["lloyd-max", "uniform"]

LIMITED = ("packet_error_rate", "delay_s", "throughput_bps", "utilisation", "energy_nj_per_bit")
FEATURES = ("loss", "delay", "worst", "packets", "sends", "rssi")
# Each feature's range. Beyond it, more or less makes no difference to the link.
_LOW = np.array([0, -7, 0, 0, 0, -100])
_HIGH = np.array([3, 2, 2, 7, 2, -50])
# So that a loss of exactly a fifth is within a limit of 0.2.
_ROUNDING = 1 + 1e-9
_LLOYD_ROUNDS = 100


def column(steps: Table, name: str) -> Table:
    return steps[..., Step._fields.index(name)]


def strains(steps: Table, limits: LinkLimits) -> Table:
    """Each of LIMITED over its limit, so more than 1 is outside. NaN where either is unknown."""
    loss, delay_s, throughput_bps, utilisation, energy = (column(steps, name) for name in LIMITED)
    return np.stack(
        [
            loss / limits.max_packet_error_rate,
            delay_s / limits.max_delay_s,
            (limits.min_throughput_bps or np.nan) / throughput_bps,
            utilisation / (limits.max_utilisation or np.nan),
            energy / (limits.max_energy_nj_per_bit or np.nan),
        ],
        axis=-1,
    )


def usable(steps: Table, limits: LinkLimits) -> NDArray[np.bool_]:
    return np.asarray(~(strains(steps, limits) > _ROUNDING).any(axis=-1))


def features(steps: Table, limits: LinkLimits) -> Table:
    """FEATURES, each from 0 to 1, or NaN. Packets stand for throughput, and sends for energy."""
    strain = strains(steps, limits)
    values = [
        strain[:, 0],
        np.log2(np.maximum(strain[:, 1], 1e-9)),
        np.fmax.reduce(strain, axis=-1),
        np.log2(1 + column(steps, "packets")),
        np.log2(column(steps, "sends_per_packet")),
        column(steps, "rssi_dbm"),
    ]
    scaled: Table = np.clip((np.stack(values, axis=-1) - _LOW) / (_HIGH - _LOW), 0, 1)
    return scaled


def windows(table: Table, history: int) -> Table:
    """(steps, history, features): what is known once each step has ended, the oldest first."""
    padded = np.vstack([np.full((history - 1, table.shape[1]), np.nan), table])
    return sliding_window_view(padded, history, axis=0).transpose(0, 2, 1)


def fit_edges(values: Table, levels: int, quantizer: Quantizer) -> Table:
    """The boundaries between one feature's levels."""
    edges = np.linspace(0, 1, levels + 1)[1:-1]
    values = np.sort(values[~np.isnan(values)])
    if quantizer == "uniform" or not len(values):
        return edges
    # Lloyd-Max: each level moves to the mean of its values, and each boundary halfway between.
    totals = np.concatenate([[0], np.cumsum(values)])
    centres = values[0] + (np.arange(levels) + 0.5) / levels * (values[-1] - values[0] or 1)
    for _ in range(_LLOYD_ROUNDS):
        edges = (centres[1:] + centres[:-1]) / 2
        cuts = np.concatenate([[0], np.searchsorted(values, edges, "right"), [len(values)]])
        counts = np.diff(cuts)
        centres = np.where(counts, np.diff(totals[cuts]) / np.maximum(counts, 1), centres)
    return edges


def quantize(values: Table, edges: Table) -> NDArray[np.int8]:
    """Each value's level, or -1 where it is unknown. `edges` has a row for each feature."""
    levels = (values[..., None] > edges).sum(axis=-1, dtype=np.int8)
    return np.where(np.isnan(values), np.int8(-1), levels)


def one_hot(quantized: NDArray[np.int8], levels: int) -> NDArray[np.float32]:
    """A row for each window. An unknown value sets none of its inputs."""
    hot = quantized[..., None] == np.arange(levels, dtype=np.int8)
    return np.asarray(hot.reshape(len(quantized), -1), np.float32)
