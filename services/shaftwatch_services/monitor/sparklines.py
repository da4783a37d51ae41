"""A whole life in a few numbers, for the fleet's trend lines."""

from dataclasses import dataclass, field

from shaftwatch.messages.results import Result

MAX_POINTS = 32


@dataclass
class Sparkline:
    """Each point is the highest level in `step` records, in dB over the baseline."""

    life_s: float | None = None
    step: int = 1
    filled: int = 0
    points: list[float] = field(default_factory=list)

    def add(self, result: Result) -> None:
        life_s = result.relearn_at.timestamp() if result.relearn_at else self.life_s
        if life_s != self.life_s:
            self.life_s, self.step, self.filled, self.points = life_s, 1, 0, []
        if not result.indicators_db:
            return
        level_db = round(result.indicators_db.get("rms", max(result.indicators_db.values())), 1)
        if self.filled:
            self.points[-1] = max(self.points[-1], level_db)
        else:
            if len(self.points) == MAX_POINTS:
                self.points = list(map(max, self.points[::2], self.points[1::2], strict=False))
                self.step *= 2
            self.points.append(level_db)
        self.filled = (self.filled + 1) % self.step
