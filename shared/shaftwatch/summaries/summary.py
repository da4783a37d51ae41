"""What a sensor says of its machine in one message."""

from dataclasses import dataclass
from typing import Literal

# What a number in a unit of vibration is. Only an `rms` velocity gets an ISO zone. `other` is for
# a number that only shares its unit with vibration or a machine's heat, such as a belt's speed.
Statistic = Literal["rms", "peak", "other"]

# A device has at most so many, over all its messages. They bound its memory and its results.
MAX_SIGNALS = 64
MAX_NAME_LENGTH = 64


@dataclass(frozen=True)
class Signal:
    """A value that is not finite says that the sensor sent something unusable."""

    name: str
    value: float
    unit: str | None
    statistic: Statistic = "rms"


@dataclass(frozen=True)
class Summary:
    """It may hold only some of the device's signals."""

    signals: tuple[Signal, ...]


def clean_name(name: str) -> str:
    """Names reach terminals, where control characters are commands."""
    name = name[:MAX_NAME_LENGTH]
    return name if name.isprintable() else "".join(c if c.isprintable() else " " for c in name)
