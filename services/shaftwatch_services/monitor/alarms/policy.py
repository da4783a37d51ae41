"""When a status becomes an alarm, and when it stops being one. It goes by record time alone."""

from dataclasses import dataclass, field
from statistics import median
from typing import Literal

from pydantic import BaseModel, Field, TypeAdapter

from shaftwatch.condition.findings import LEVEL_STATUSES
from shaftwatch.condition.states import Status

Severity = Literal["watch", "warning", "critical"]
_KEPT_GAPS = 5


def rank(status: Status) -> int:
    """0 for any status that says nothing against the machine."""
    return LEVEL_STATUSES.index(status) if status in LEVEL_STATUSES else 0


class Policy(BaseModel, frozen=True, extra="forbid"):
    """Only `healthy` clears an alarm, so the statuses between it and `level` are the deadband."""

    level: Severity = Field("warning", description="The status that raises an alarm.")
    delay_records: int = Field(2, ge=1, le=1000, description="`critical` waits for no delay.")
    delay_s: float = Field(10, ge=0, le=1e7)
    clear_records: int = Field(3, ge=1, le=1000)
    clear_s: float = Field(60, ge=0, le=1e7)


@dataclass
class Run:
    """How long something has held without a break."""

    records: int = 0
    seconds: float = 0.0

    def add(self, holds: bool, since_last_s: float) -> None:
        self.seconds = self.seconds + since_last_s if holds and self.records else 0.0
        self.records = self.records + 1 if holds else 0


@dataclass
class Condition:
    present: Run = field(default_factory=Run)
    absent: Run = field(default_factory=Run)
    stands: bool = False

    def add(self, present: bool, absent: bool, since_last_s: float, policy: Policy) -> None:
        self.present.add(present, since_last_s)
        self.absent.add(absent, since_last_s)
        if self.present.records >= policy.delay_records and self.present.seconds >= policy.delay_s:
            self.stands = True
        if self.is_gone(policy):
            self.stands = False

    def is_gone(self, policy: Policy) -> bool:
        return self.absent.records >= policy.clear_records and self.absent.seconds >= policy.clear_s


@dataclass
class Watch:
    """What the alarms remember of one device."""

    machine: Condition = field(default_factory=Condition)
    sensor: Condition = field(default_factory=Condition)
    # The first record that showed something, since the machine was last healthy.
    onset_us: int | None = None
    # A rank that was looked into and left. Only a worse one, or a new rise, alarms again.
    dismissed: int = 0
    # The `relearn_at` of the life that is being watched, and when a repair ended that life.
    life_s: float | None = None
    repaired_at: float | None = None
    last_us: int | None = None
    gaps_s: list[float] = field(default_factory=list)

    @property
    def usual_gap_s(self) -> float:
        return median(self.gaps_s) if self.gaps_s else 0.0

    def new_life(self, life_s: float | None) -> None:
        self.machine, self.onset_us, self.dismissed = Condition(), None, 0
        self.life_s, self.repaired_at = life_s, None

    def add(self, status: Status, time_us: int, policy: Policy) -> None:
        """A stop says nothing either way, and neither does a record that could not be judged."""
        gap_s = 0.0 if self.last_us is None else max(time_us - self.last_us, 0) / 1e6
        if gap_s:
            self.gaps_s = [*self.gaps_s, gap_s][-_KEPT_GAPS:]
        self.last_us = time_us
        self.sensor.add(status == "sensor_fault", status != "sensor_fault", gap_s, policy)
        if status not in LEVEL_STATUSES:
            return
        level = rank(status)
        self.machine.add(level >= rank(policy.level), not level, gap_s, policy)
        self.machine.stands |= status == "critical"
        if level:
            self.onset_us = time_us if self.onset_us is None else min(self.onset_us, time_us)
        elif not self.machine.stands:
            self.onset_us, self.dismissed = None, 0

    def to_json(self) -> str:
        return _ADAPTER.dump_json(self, exclude_defaults=True).decode()

    @staticmethod
    def from_json(text: str) -> "Watch":
        return _ADAPTER.validate_json(text)


_ADAPTER = TypeAdapter(Watch)
