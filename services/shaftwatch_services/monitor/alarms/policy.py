"""When a status becomes an alarm, and when it stops being one. It goes by record time alone."""

from dataclasses import dataclass, field
from statistics import median
from typing import Literal, get_args

from pydantic import BaseModel, Field, TypeAdapter

from shaftwatch.condition.findings import LEVEL_STATUSES
from shaftwatch.condition.states import Fault, NamedFault, Status

Severity = Literal["watch", "warning", "critical"]
_KEPT_GAPS = 5
_CRITICAL = LEVEL_STATUSES.index("critical")
# Records whose time does not move on must still be able to outlast a delay.
_STUCK_CLOCK_GAP_S = 1.0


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

    def raises(self, policy: Policy) -> bool:
        return self.records >= policy.delay_records and self.seconds >= policy.delay_s

    def clears(self, policy: Policy) -> bool:
        return self.records >= policy.clear_records and self.seconds >= policy.clear_s


@dataclass
class Standing:
    """A rank with its delays: `level` is 0, or one that raises an alarm."""

    level: int = 0
    high: Run = field(default_factory=Run)
    # Below `level` or, while that is 0, below the threshold; and the highest rank in that time.
    low: Run = field(default_factory=Run)
    low_top: int = 0
    well: Run = field(default_factory=Run)

    def add(self, seen: int, threshold: int, since_last_s: float, policy: Policy) -> None:
        self.well.add(not seen, since_last_s)
        # A status that wavers about the threshold is not healthy, so it keeps its count.
        if seen >= threshold or not seen:
            self.high.add(bool(seen), since_last_s)
        if seen == _CRITICAL or (seen >= threshold and self.high.raises(policy)):
            self.level = max(self.level, seen)
        self.low.add(seen < max(self.level, threshold), since_last_s)
        self.low_top = max(self.low_top, seen) if self.low.records else 0
        if self.low.clears(policy):
            self.level = self.low_top if self.low_top >= threshold else 0
            self.high = self.high if self.level else Run()
            self.low, self.low_top = Run(), 0
        if self.well.clears(policy):
            self.level = 0


@dataclass
class Watch:
    """What the alarms remember of one device."""

    machine: Standing = field(default_factory=Standing)
    sensor: Standing = field(default_factory=Standing)
    # The first record that showed something, since the machine was last healthy.
    onset_us: int | None = None
    # The level that was looked into and left, and the faults that it was put down to.
    dismissed: int = 0
    dismissed_faults: list[str] = field(default_factory=list)
    # The `relearn_at` of the life that is being watched, and when a repair ended that life.
    life_s: float | None = None
    repaired_at: float | None = None
    last_us: int | None = None
    gaps_s: list[float] = field(default_factory=list)

    @property
    def usual_gap_s(self) -> float:
        return median(self.gaps_s) if self.gaps_s else 0.0

    def new_life(self, life_s: float | None) -> None:
        self.machine, self.onset_us, self.dismissed = Standing(), None, 0
        self.life_s, self.repaired_at = life_s, None

    def add(self, status: Status, time_us: int, policy: Policy) -> None:
        """A stop says nothing either way, and neither does a record that could not be judged."""
        before_us, self.last_us = time_us - 1 if self.last_us is None else self.last_us, time_us
        gap_s = (time_us - before_us) / 1e6 if time_us > before_us else _STUCK_CLOCK_GAP_S
        if time_us > before_us + 1:
            self.gaps_s = [*self.gaps_s, gap_s][-_KEPT_GAPS:]
        self.sensor.add(int(status == "sensor_fault"), 1, gap_s, policy)
        if status not in LEVEL_STATUSES:
            return
        self.machine.add(rank(status), rank(policy.level), gap_s, policy)
        if self.machine.well.clears(policy):
            self.onset_us, self.dismissed = None, 0
        elif rank(status) and self.onset_us is None:
            # A wrong date must not reach back into an earlier episode.
            self.onset_us = max(time_us, before_us + 1)
        self.dismissed = min(self.dismissed, max(self.machine.level, rank(policy.level)))

    def is_news(self, fault: Fault | None) -> bool:
        """Whether the level that stands is more than what was dismissed, or has another cause."""
        other = fault in get_args(NamedFault) and fault not in self.dismissed_faults
        return self.machine.level > self.dismissed or (self.machine.level > 0 and other)

    def to_json(self) -> str:
        return _ADAPTER.dump_json(self, exclude_defaults=True).decode()

    @staticmethod
    def from_json(text: str) -> Watch:
        return _ADAPTER.validate_json(text)


_ADAPTER = TypeAdapter(Watch)
