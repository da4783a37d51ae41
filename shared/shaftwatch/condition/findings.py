"""One thing that was seen in a record, and how much it matters."""

import math
from dataclasses import dataclass
from enum import IntEnum

from shaftwatch.condition.states import Fault, Status


class Level(IntEnum):
    NOTE = 0
    WATCH = 1
    WARNING = 2
    CRITICAL = 3

    @staticmethod
    def alarm(severe: bool) -> Level:
        return Level.WARNING if severe else Level.WATCH


# By `Level`.
LEVEL_STATUSES: tuple[Status, ...] = ("healthy", "watch", "warning", "critical")


@dataclass(frozen=True)
class Finding:
    """`fault` is None when the finding says how bad things are, but not what is wrong.

    `strength` ranks the findings that name a fault; for a bearing, it is the family's depth.
    """

    text: str
    level: Level = Level.NOTE
    fault: Fault | None = None
    strength: float = 0.0


def decibels(power_ratio: float) -> float:
    return 10 * math.log10(max(power_ratio, 1e-30))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
