"""Delay from a sender's clock that is wrong, drifts and jumps.

Arrival minus sending time is the clock's error plus the delay. The quickest packets of the latest
steps are taken to have had no delay, and what the others took longer is theirs.
"""

from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

# The drift is a median over so many steps, so that one queue does not pass for it.
DRIFT_STEPS = 12
# A delay that every packet has for this many steps cannot be told from a clock that was set back.
FLOOR_STEPS = 4
# An uncalibrated RC oscillator is off by a few percent.
MAX_DRIFT = 0.05
# A packet that is this much quicker than all others of its step shows a clock put forward.
JUMP_S = 30.0


@dataclass(slots=True)
class Clock:
    """`quickest` holds a packet's arrival and offset for each step, the open one last."""

    quickest: list[tuple[float, float]] = field(default_factory=list)
    newest_sent_s: float | None = None
    packets: int = 0
    arrivals_s: float = 0.0
    offsets_s: float = 0.0

    def add(self, arrived_s: float, sent_s: float, in_order: bool) -> None:
        if in_order:
            before, self.newest_sent_s = self.newest_sent_s, sent_s
            # The parts of a burst share one time, and so do the packets of a clock that stands.
            if sent_s == before:
                return
            if before is not None and sent_s < before:
                self._forget()
        offset_s = arrived_s - sent_s
        if self.packets and offset_s < self.quickest[-1][1] - max(
            JUMP_S, self._drifted_s(arrived_s)
        ):
            self._forget()
        if not self.packets:
            self.quickest = [*self.quickest[-DRIFT_STEPS:], (arrived_s, offset_s)]
        elif offset_s < self.quickest[-1][1]:
            self.quickest[-1] = arrived_s, offset_s
        self.packets += 1
        self.arrivals_s += arrived_s
        self.offsets_s += offset_s

    def delay_s(self) -> float | None:
        """The mean over the open step. None until there are enough steps to know the drift."""
        slopes = [(b[1] - a[1]) / (b[0] - a[0]) for a, b in pairwise(self.quickest) if b[0] > a[0]]
        if not self.packets or len(slopes) < 2:
            return None
        # A slope that is not there in most steps was no drift.
        drift = max(-MAX_DRIFT, min(MAX_DRIFT, median([*slopes, 0.0])))
        middle_s = self.arrivals_s / self.packets
        recent = self.quickest[-FLOOR_STEPS - 1 :]
        floors_s = [offset_s + drift * (middle_s - at_s) for at_s, offset_s in recent]
        return max(0.0, self.offsets_s / self.packets - min(floors_s))

    def next_step(self) -> None:
        self.packets, self.arrivals_s, self.offsets_s = 0, 0.0, 0.0

    def _drifted_s(self, now_s: float) -> float:
        return MAX_DRIFT * (now_s - self.quickest[-1][0])

    def _forget(self) -> None:
        self.quickest = []
        self.next_step()
