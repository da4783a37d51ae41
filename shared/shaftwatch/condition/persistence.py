"""Keeps one odd record from raising an alarm, and one quiet record from clearing it."""

from collections import Counter
from dataclasses import dataclass, field

from shaftwatch.condition.findings import Level
from shaftwatch.condition.states import Fault

# A level is raised by this many of the last WINDOW records, and holds while any of them shows it.
NEEDED = 3
WINDOW = 5


@dataclass(frozen=True)
class Sighting:
    """What one record shows by itself. `evidence` is that of its alarms."""

    level: Level
    fault: Fault | None
    evidence: tuple[str, ...]


def _standing(recent: list[Level], before: Level) -> Level:
    levels = sorted(recent, reverse=True)
    held = min(before, levels[0]) if len(levels) > NEEDED else Level.NOTE
    return max(held, levels[min(NEEDED, len(levels)) - 1])


@dataclass
class Streak:
    """As `Persistence`, for a level alone."""

    recent: list[Level] = field(default_factory=list)
    level: Level = Level.NOTE

    def confirm(self, level: Level) -> Level:
        self.recent = [*self.recent, level][-WINDOW:]
        self.level = _standing(self.recent, self.level)
        return self.level


@dataclass
class Persistence:
    recent: list[Sighting] = field(default_factory=list)
    level: Level = Level.NOTE
    fault: Fault | None = None

    def confirm(self, sighting: Sighting) -> Sighting:
        """Take a record's sighting, and return what stands, with its latest evidence.

        A device's first records have nothing to be odd against, so what they all show stands.
        """
        self.recent = [*self.recent, sighting][-WINDOW:]
        self.level = _standing([each.level for each in self.recent], self.level)
        self.fault = self._agreed_fault() if self.level else None
        showing = [each for each in self.recent if each.level >= self.level]
        naming = [each for each in self.recent if each.level and each.fault == self.fault]
        both = [each for each in showing if each.fault == self.fault]
        evidence = (both[-1:] or [*showing[-1:], *naming[-1:]]) if self.level else []
        lines = dict.fromkeys(line for each in evidence for line in each.evidence)
        return Sighting(self.level, self.fault, tuple(lines))

    def _agreed_fault(self) -> Fault | None:
        faults = [each.fault for each in reversed(self.recent) if each.level]
        named: Counter[Fault | None] = Counter(
            fault for fault in faults if fault not in (None, "unclear")
        )
        for fault, count in named.most_common(1):
            if count >= min(2, len(self.recent)) and count > named[self.fault]:
                return fault
        if named[self.fault]:
            return self.fault
        return "unclear" if any(faults) else None
