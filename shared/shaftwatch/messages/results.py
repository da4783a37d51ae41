"""What an edge sends to the monitor: results in sealed batches, and a report on itself."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Annotated, ClassVar, Literal, NamedTuple

from pydantic import AwareDatetime, Base64Bytes, BaseModel, Field

from shaftwatch.condition.states import Assessment, State
from shaftwatch.durations import microseconds
from shaftwatch.identity.merkle import Frontier
from shaftwatch.link.states import LinkHealth
from shaftwatch.messages.envelope import Signed
from shaftwatch.messages.releases import ModelVersion

# Even with the longest channel names, a batch stays within the monitor's limit on a body.
MAX_BATCH_RESULTS = 200


def _absent(value: object) -> bool:
    return not value


class Shadow(BaseModel, frozen=True):
    """What a candidate said of a record, beside what the current version said."""

    model: ModelVersion = Field(description="The candidate.")
    current_version: int = Field(ge=1, lt=2**31)
    current_label: str = Field(examples=["healthy"])
    outcome: Literal["compared", "skipped", "unreadable", "failed"] = Field(
        description="`skipped` means that the edge had no time to spare."
    )
    state: State | None = Field(
        None, description="From a trend model, the status at the forecast's furthest step."
    )
    partial: bool = Field(False, description="It had time for the start of the record only.")
    problem: str | None = Field(None, description="Why it could not read the record, or failed.")


class Result(Assessment, frozen=True):
    """One record's assessment, with who measured it, who judged it, and with what."""

    id: str = Field(pattern="^[0-9a-f]{32}$", examples=["6f1c0a4e9b2d4c7f8a3e5d1b7c9f2a60"])
    did: str = Field(description="The device.")
    edge_did: str = Field(description="The edge that assessed the record.")
    attested_by: Literal["device", "gateway"] = Field(
        description="`device` signed the samples; for `gateway`, the edge vouches for them."
    )
    model: ModelVersion | None
    trend_model: ModelVersion | None = None
    measured_at: AwareDatetime = Field(description="The first sample, by the device's clock.")
    received_at: AwareDatetime = Field(description="The last frame, by the edge's clock.")
    clock_error_s: float | None = Field(
        None,
        exclude_if=_absent,
        description="How far ahead a mapped sensor's wrong clock is. `measured_at` allows for it.",
    )
    epoch: int = Field(ge=0, lt=2**53)
    seq: int = Field(ge=0, lt=2**53, description="The record's first frame.")
    parts: int | None = Field(None, description="How many frames the record had.")
    ledger_size: int = Field(description="How much of the ledger the edge trusted.")
    ledger_root: str | None = Field(None, description="The ledger's root at that size, in hex.")
    rpm: float | None = Field(description="The speed that the device sent.", examples=[1478])
    relearn_at: AwareDatetime | None = Field(
        None, description="The profile's, which tells one life from the next."
    )
    link: LinkHealth | None = Field(None, description="It has no say in any other field.")
    shadows: list[Shadow] = Field([], description="They have no say in any other field.")

    @property
    def measured_us(self) -> int:
        return microseconds(self.measured_at)


class Place(NamedTuple):
    """Where a record stands among its device's records."""

    epoch: int
    seq: int
    measured_s: float

    @staticmethod
    def of(result: Result) -> Place:
        return Place(result.epoch, result.seq, result.measured_at.timestamp())

    def supersedes(self, current: Place) -> bool:
        """Whether a record that came later is also the device's newer one.

        Within an epoch the sequence decides. Across epochs the later arrival wins unless both its
        epoch and its time are earlier, so a clock that was wrong once cannot pin the health.
        """
        if self.epoch == current.epoch:
            return self.seq > current.seq
        return self.epoch > current.epoch or self.measured_s >= current.measured_s


def result_id(scid: str, epoch: int, first_seq: int) -> str:
    """Derived from the record's identity, so that the same record is never stored twice."""
    return sha256(f"{scid}/{epoch}/{first_seq}".encode()).hexdigest()[:32]


class Seal(Signed, frozen=True):
    """The RFC 6962 root over a batch's results, each as the exact UTF-8 text that was sent."""

    content_type: ClassVar[str] = "application/vnd.shaftwatch.batch.v1+cbor"

    size: int
    root: bytes
    # An edge numbers its batches as a device does its frames, so a rotation can name the last.
    epoch: int = 0
    seq: int = 0

    @staticmethod
    def over(results: Sequence[str], epoch: int = 0, seq: int = 0) -> Seal:
        head = Frontier().extend(result.encode() for result in results).head
        return Seal(size=head.size, root=head.root, epoch=epoch, seq=seq)


class Batch(BaseModel):
    results: Annotated[list[str], Field(min_length=1, max_length=MAX_BATCH_RESULTS)]
    seal: Base64Bytes = Field(description="A COSE_Sign1 by the edge.")


class EdgeCounts(BaseModel, frozen=True):
    """Totals since the edge first ran. The reasons are listed in docs/frames.md."""

    refused: dict[str, int] = Field({}, examples=[{"bad_signature": 2}])
    duplicates: int = 0
    missing: int = Field(0, description="Frames skipped in a sequence that have not come since.")
    ignored: int = Field(
        0, exclude_if=_absent, description="A mapped sensor's messages that hold no measurement."
    )
    last_refusal: str | None = Field(
        None, exclude_if=_absent, description="When and why a mapping last refused a message."
    )


class EdgeReport(Signed, frozen=True):
    content_type: ClassVar[str] = "application/vnd.shaftwatch.report.v1+cbor"

    connected: bool = Field(description="Whether the edge is subscribed at its broker.")
    backlog: int = Field(description="Results that the monitor has not taken yet.")
    ledger_size: int
    revision: int = Field(0, description="The registry's, up to which it hears mapped sensors.")
    problems: list[str] = Field(description="What the edge refuses or cannot reach now.")
    frames: EdgeCounts
    devices: dict[str, EdgeCounts] = Field(description="By SCID, for devices with any count.")
