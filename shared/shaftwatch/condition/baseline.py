"""A machine's normal range, for one channel at one speed.

The first records fix its home. After that, what tells a heavier load from a slow fault is that the
load goes away again. So the range grows only by excursions that came back home, and only once two
have. A level that creeps upwards is never learnt, however slowly it does so.
"""

import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field

# Octaves are fractions of the sample rate, so levels compare only at rates this close.
RATE_BAND = 0.05
# Within this of a baseline's speed, unbalance changes by 1.3 dB at most, even as acceleration.
SPEED_BAND = 0.05
FIRST_RECORDS = 20
_FEWEST_RECORDS = 5
# The third highest of those is the top, so that two odd records among them do no harm.
_TOP_RANK = 3
# How far above their median the first records, and later the excursions, can put the top.
_FIRST_REACH_DB = 6.0
_REACH_DB = 15.0
# A level counts once this many records in a row have held it.
_HELD_RECORDS = 3
# In a long stream, noise alone makes excursions, by which a slow fault would ratchet the range up.
# So after each so many records, one more is averaged into every level that is learnt.
_RECORDS_A_MERGE = 1500
_MOST_MERGED = 16
_HOME_MARGIN_DB = 1.0
# A longer silence, or a jump of the clock, ages a baseline by only this much.
MAX_STEP_S = 24 * 3600.0

Levels = Mapping[str, float]


def distance(first: float | None, second: float | None) -> float:
    """Between two speeds or two rates, as a log ratio. One that is unknown is far from any."""
    if first and second:
        return abs(math.log(first / second))
    return math.inf if first or second else 0.0


@dataclass
class Range:
    """One level's range in dB, and what is needed to learn it.

    `peak` is that of the excursion under way, and `seen` the highest that has come back. `late`
    is the highest level in the second half of the learning span. `typical` never changes, since
    the trend is measured from it.
    """

    typical: float
    home: float
    top: float
    peak: float | None = None
    spoilt: bool = False
    seen: float | None = None
    late: float | None = None

    def follow(self, lowest: float, highest: float, alarmed: bool) -> None:
        """Take the lowest and the highest level of the last few records."""
        self.spoilt |= alarmed
        if lowest > self.top:
            self.peak = lowest if self.peak is None else max(self.peak, lowest)
        elif highest <= self.home + _HOME_MARGIN_DB:
            if self.peak is not None and not self.spoilt:
                if self.seen is not None:
                    twice = min(self.peak, self.seen, self.typical + _REACH_DB)
                    self.top = max(self.top, twice)
                self.seen = self.peak if self.seen is None else max(self.seen, self.peak)
            self.peak, self.spoilt = None, False


@dataclass
class Baseline:
    channel: str
    unit: str | None
    sample_rate_hz: float
    rpm: float | None
    ranges: dict[str, Range] = field(default_factory=dict)
    recent: list[dict[str, float]] = field(default_factory=list)
    began_alarmed: bool = False
    inherited: bool = False
    refused: int = 0
    age_s: float = 0.0
    last_s: float | None = None
    late_records: int = 0
    records: int = 0
    merging: dict[str, float] = field(default_factory=dict)
    merged: int = 0

    @property
    def usable(self) -> bool:
        return bool(self.ranges)

    def tops(self) -> dict[str, float]:
        return {name: each.top for name, each in self.ranges.items()}

    def fix(self, records: list[dict[str, float]]) -> None:
        """Make these records the machine's home."""
        for name in {name for record in records for name in record}:
            values = sorted(record[name] for record in records if name in record)
            if 2 * len(values) >= len(records):
                typical = statistics.median(values)
                top = min(values[-min(_TOP_RANK, len(values))], typical + _FIRST_REACH_DB)
                self.ranges[name] = Range(typical, top, top)
        self.ranges = dict(sorted(self.ranges.items()))

    def learn(self, levels: Levels, time_s: float, alarmed: bool, span_s: float) -> None:
        """`alarmed` says that the record shows a fault by other evidence than a rise."""
        if self.last_s is not None:
            self.age_s += min(max(time_s - self.last_s, 0), MAX_STEP_S)
        self.last_s = time_s
        record = {name: round(level, 2) for name, level in levels.items()}
        if not self.usable:
            self._begin(record, alarmed)
        elif self.age_s <= span_s:
            self._widen(record, alarmed, late=self.age_s > span_s / 2)
        elif self.recent:
            self._settle()

    def _begin(self, record: dict[str, float], alarmed: bool) -> None:
        # A machine that is faulty from the start still needs a level to get worse from.
        if not self.recent:
            self.began_alarmed = alarmed
        if self.began_alarmed or not alarmed:
            self.recent.append(record)
        else:
            self.refused += 1
        # A fault that came early and stays must not leave the machine with no baseline for ever.
        lasting = self.refused >= FIRST_RECORDS
        self.began_alarmed |= lasting
        if len(self.recent) >= (_FEWEST_RECORDS if lasting else FIRST_RECORDS):
            self.fix(self.recent)
            del self.recent[:-_HELD_RECORDS]

    def _widen(self, record: dict[str, float], alarmed: bool, late: bool) -> None:
        self.late_records += late
        self.records += 1
        self.merged += 1
        for name, level in record.items():
            mean = self.merging.setdefault(name, level)
            if mean != level:
                self.merging[name] = round(mean + (level - mean) / self.merged, 2)
        if self.merged < min(1 + self.records // _RECORDS_A_MERGE, _MOST_MERGED) and not alarmed:
            return
        self.recent = [*self.recent, self.merging][-_HELD_RECORDS:]
        self.merging, self.merged = {}, 0
        for name, each in self.ranges.items():
            values = [one[name] for one in self.recent if name in one]
            if len(values) == _HELD_RECORDS:
                each.follow(min(values), max(values), alarmed)
                if late:
                    each.late = max(values[-1], -math.inf if each.late is None else each.late)

    def _settle(self) -> None:
        """New bearings get quieter as they run in, so a range not reached again shrinks."""
        self.recent = []
        for each in self.ranges.values():
            if self.late_records >= FIRST_RECORDS and each.late is not None:
                each.top = min(each.top, each.late)
                each.home = min(each.home, each.top)
