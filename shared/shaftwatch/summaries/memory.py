"""All that is kept of one device's summaries."""

from dataclasses import dataclass, field

from shaftwatch.condition.baseline import MAX_STEP_S, SPEED_BAND, Baseline, distance
from shaftwatch.condition.findings import Level
from shaftwatch.condition.persistence import Sighting, Streak
from shaftwatch.summaries.outlook import Line
from shaftwatch.summaries.pattern import Pattern
from shaftwatch.summaries.tracks import Track
from shaftwatch.trend.clock import Clock

# Speeds times signals. Eight signals get every speed from full down to a twentieth.
_MAX_BASELINES = 256
_NOTHING = Sighting(Level.NOTE, None, ())


@dataclass(eq=False)
class Regime:
    """The machine at one speed. `ranges` and `lines` are for its vibration levels."""

    rpm: float | None
    age_s: float = 0.0
    last_s: float | None = None
    pattern: Pattern = field(default_factory=Pattern)
    ranges: dict[str, Baseline] = field(default_factory=dict)
    lines: dict[str, list[Line]] = field(default_factory=dict)

    def tick(self, time_s: float) -> float:
        """Move on to a summary, and return by how much that aged the baseline."""
        step_s = 0.0 if self.last_s is None else min(max(time_s - self.last_s, 0), MAX_STEP_S)
        self.age_s, self.last_s = self.age_s + step_s, time_s
        return step_s


@dataclass(eq=False)
class SummaryMemory:
    """`anomaly` confirms what the patterns show. `stands` is what the last summary came to."""

    tracks: dict[str, Track] = field(default_factory=dict)
    regimes: list[Regime] = field(default_factory=list)
    clock: Clock = field(default_factory=Clock)
    rpm: float | None = None
    anomaly: Streak = field(default_factory=Streak)
    stands: Sighting = _NOTHING

    def regime(self, rpm: float | None) -> Regime:
        """The one for this speed; a new one if there is none."""
        fitting = [each for each in self.regimes if distance(each.rpm, rpm) <= SPEED_BAND]
        if fitting:
            return min(fitting, key=lambda r: (not r.pattern.columns, distance(r.rpm, rpm)))
        while (len(self.regimes) + 1) * max(len(self.tracks), 8) > _MAX_BASELINES:
            # Speeds that were only passed through go first.
            spare = min(self.regimes, key=lambda r: (bool(r.pattern.columns), r.last_s or 0))
            self.regimes.remove(spare)
        self.regimes.append(Regime(rpm))
        return self.regimes[-1]
