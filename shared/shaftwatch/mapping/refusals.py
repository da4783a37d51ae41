"""Why a mapped message gives no record. The reasons are listed in docs/sensors.md."""

from dataclasses import dataclass
from typing import Literal

from shaftwatch.errors import InputError

Reason = Literal[
    "oversized",
    "malformed",
    "unmapped",
    "no_birth",
    "non_finite",
    "broken_record",
    "incomplete_record",
]


@dataclass(frozen=True)
class Refusal:
    reason: Reason
    cause: str
    messages: int = 1


class UnusableError(InputError):
    def __init__(self, reason: Reason, cause: str, messages: int = 1) -> None:
        super().__init__(cause)
        self.refusal = Refusal(reason, cause, messages)


def shown(value: object) -> str:
    """A stranger's value, short and printable enough for a message."""
    if isinstance(value, dict):
        return "an object with " + (", ".join(map(shown, list(value)[:8])) or "no keys")
    if isinstance(value, str | bytes):
        return repr(value[:32])
    return repr(value)[:32] if isinstance(value, int | float | None) else "a list"
