"""Links' packets as examples to learn from and to score: a history, and how long it then held."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shaftwatch.link.features import Table, column, features, usable, windows
from shaftwatch.link.limits import MAX_STEPS, LinkLimits
from shaftwatch.link.meter import Meter, Step
from shaftwatch.link.packets import Packet


@dataclass(frozen=True)
class Examples:
    """`held` counts the usable steps in a row after each window, of the `seen` that followed it."""

    windows: Table
    held: NDArray[np.int64]
    seen: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.held)

    def where(self, chosen: NDArray[np.bool_]) -> Examples:
        return Examples(self.windows[chosen], self.held[chosen], self.seen[chosen])

    def latest(self, history: int) -> Examples:
        return Examples(self.windows[:, -history:], self.held, self.seen)

    @staticmethod
    def join(parts: Sequence[Examples]) -> Examples:
        return Examples(
            np.concatenate([part.windows for part in parts]),
            np.concatenate([part.held for part in parts]),
            np.concatenate([part.seen for part in parts]),
        )


def measure(packets: Iterable[Packet], limits: LinkLimits, meter: Meter) -> Table:
    steps = [step for packet in packets for step in meter.add(packet, limits)]
    return np.array(steps, np.float64).reshape(-1, len(Step._fields))


def examples_of(
    steps: Table, limits: LinkLimits, history: int, start_s: float = -np.inf, end_s: float = np.inf
) -> Examples:
    """The moments from `start_s` on. Nothing after `end_s` is read, not even for their outcomes."""
    steps = steps[column(steps, "end_s") <= end_s]
    if not len(steps):
        steps = np.full((1, len(Step._fields)), np.nan)
    index = np.arange(len(steps))
    failures = np.append(np.flatnonzero(~usable(steps, limits)), len(steps))
    held = failures[np.searchsorted(failures, index, "right")] - index - 1
    seen = np.minimum(len(steps) - 1 - index, MAX_STEPS)
    found = Examples(windows(features(steps, limits), history), np.minimum(held, seen), seen)
    return found.where((column(steps, "end_s") >= start_s) & (seen > 0))
