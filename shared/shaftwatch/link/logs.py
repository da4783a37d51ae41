"""A packet log, and the examples that it gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shaftwatch.link.examples import Examples, examples_of, measure
from shaftwatch.link.features import Table
from shaftwatch.link.limits import LinkLimits
from shaftwatch.link.meter import MIN_PACKETS, Meter
from shaftwatch.link.packets import Packet

# The grid suits a log in which most steps have this many packets. Losses take some of those due.
_GRID_PACKETS = MIN_PACKETS - 1


@dataclass(frozen=True, eq=False)
class PacketLog:
    """Each node's packets, in order of arrival."""

    nodes: Mapping[str, Sequence[Packet]]

    @cached_property
    def start_s(self) -> float:
        return min(packets[0].arrived_s for packets in self.nodes.values())

    @cached_property
    def end_s(self) -> float:
        return max(packets[-1].arrived_s for packets in self.nodes.values())

    def time_at(self, share: float) -> float:
        return self.start_s + share * (self.end_s - self.start_s)

    def fits_grid(self, step_s: float) -> bool:
        """Whether steps can follow the clock. For slow or bursting sensors most would be empty."""
        counts = []
        for packets in self.nodes.values():
            steps = ((np.array([p.arrived_s for p in packets]) - self.start_s) // step_s).round()
            filled = np.unique(steps, return_counts=True)[1]
            mostly = 2 * len(filled) > steps[-1] - steps[0]
            counts.append(np.median(filled) * mostly)
        return bool(np.median(counts) >= _GRID_PACKETS)

    def steps(self, limits: LinkLimits, phases: int = 1) -> list[list[Table]]:
        """Each node's steps, for grids that are shifted by equal parts of a step.

        On the grid, a node that falls silent is down until it is heard again or the log ends.
        """
        if not self.fits_grid(limits.step_s):
            return [[measure(packets, limits, Meter()) for packets in self.nodes.values()]]

        def on_grid(packets: Sequence[Packet], origin_s: float) -> Table:
            first_s = packets[0].arrived_s
            meter = Meter(True, first_s - (first_s - origin_s) % limits.step_s, first_s)
            return measure([*packets, Packet(self.end_s)], limits, meter)

        origins_s = self.start_s + np.arange(phases) * limits.step_s / phases
        return [[on_grid(p, float(origin)) for p in self.nodes.values()] for origin in origins_s]


def examples_between(
    tables: Sequence[Table], limits: LinkLimits, history: int, start_s: float, end_s: float
) -> Examples:
    return Examples.join([examples_of(steps, limits, history, start_s, end_s) for steps in tables])
