"""What goes into a mapping, and what comes out."""

from dataclasses import dataclass, field

from shaftwatch.link.packets import Packet
from shaftwatch.mapping.refusals import Refusal
from shaftwatch.recordings.recording import Recording
from shaftwatch.summaries.summary import Summary


@dataclass(frozen=True)
class Message:
    """`redelivered` and `retained` are MQTT's flags: the broker may have sent this before."""

    topic: str
    payload: bytes
    arrived_s: float
    redelivered: bool = False
    retained: bool = False


@dataclass(frozen=True)
class Measurement:
    """`clock_error_s` is how far ahead a wrong clock is; `measured_s` then goes by arrival."""

    content: Recording | Summary
    measured_s: float
    clock_error_s: float | None = None
    rpm: float | None = None
    messages: int = 1


@dataclass
class Outcome:
    """`ignored` says why for each message, or element of one, that is neither used nor wrong."""

    measurements: list[Measurement] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    duplicate: bool = False
    missing: int = 0
    packets: list[Packet] = field(default_factory=list)
    replies: list[tuple[str, bytes]] = field(default_factory=list)
