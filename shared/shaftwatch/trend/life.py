"""One life of a machine, from its first record or its last repair. It knows only the past."""

import math
import statistics
from dataclasses import dataclass, field

import numpy as np

from shaftwatch.condition.bearing_faults import NAMES
from shaftwatch.condition.findings import Finding, Level
from shaftwatch.condition.persistence import Sighting
from shaftwatch.condition.states import Fault
from shaftwatch.dsp.spectra import Values
from shaftwatch.durations import spoken
from shaftwatch.recordings.recording import Samples
from shaftwatch.trend.clock import Clock
from shaftwatch.trend.history import LAST_RECORDS, History
from shaftwatch.trend.indicators import Point
from shaftwatch.trend.names import BANDS, INDICATORS

# After the baseline's own. Fewer give no measure of the scatter.
MIN_RECORDS = 10
CONTEXT = 6
# How far ahead the chance of failure looks.
HORIZON_STEPS = 8
# An alarm is wear once the signal is this far over the baseline's range: twice its power.
ONSET_DB = 3.0
# A spall that breaks out doubles the whole signal and triples some band of it at once, over the
# level of 4 to 16 steps before, and takes the machine to `watch` by its rise alone.
_SURGE_RMS_DB, _SURGE_BAND_DB, _SURGE_WEAR_DB = 6.0, 10.0, 6.0
_BEFORE_SURGE = slice(-LAST_RECORDS - 5, -LAST_RECORDS - 2)
# Some bearings have only a few records left by then, so it is not left to three of five.
_SURGE_RECORDS = 2
_WEAR_RECORDS = 3
# With no more evidence, a level holds at most so many times as long as it stood, or so many steps.
_HELD_TIMES, _HELD_STEPS = 3, 32


@dataclass(frozen=True, eq=False)
class View:
    """What the models read of a life at one moment. Times are running time.

    `levels` has a row for each indicator: its moments, and then its scatter. `features` has a
    row for each moment, `lags_s` ago: the sensors' features, and then the lag in the steps of which
    HORIZON_STEPS make `horizon_s`.
    """

    levels: Samples
    context: Samples
    age_s: float
    step_s: float
    degrading: bool
    features: Samples
    lags_s: Values
    horizon_s: float


@dataclass
class Raised:
    """A level that came with a rise of `wear_db` over the baseline `source`, and when it stood."""

    wear_db: float
    source: str
    first_s: float
    last_s: float


@dataclass
class Life:
    """`raised` has each level that now holds, from `watch` up.

    The onset is an alarm that came with a rise, or a bearing's fault on a machine that `was_sound`.
    """

    clock: Clock = field(default_factory=Clock)
    history: History = field(default_factory=History)
    recent_db: list[float] = field(default_factory=list)
    sources: tuple[str, ...] = ()
    raised: list[Raised] = field(default_factory=list)
    surges: int = 0
    was_sound: bool = False
    onset_s: float | None = None
    level: Level = Level.NOTE
    fault: Fault | None = None

    @property
    def ready(self) -> bool:
        return self.history.records >= MIN_RECORDS

    @property
    def wear_db(self) -> float:
        return statistics.median_low(self.recent_db) if self.recent_db else 0.0

    @property
    def standing_wear_db(self) -> float:
        return max(self.wear_db, self.raised[-1].wear_db) if self.raised else 0.0

    def add(self, point: Point | None) -> list[Finding]:
        """Take the point of the record that the clock has moved to, if it gave one."""
        clock, history = self.clock, self.history
        self.sources = point.sources if point else ()
        if not point or clock.running_s <= (history.edges_s[-1] if history.edges_s else 0):
            self.surges = 0
            return []
        history.add(clock.running_s, clock.step_s or clock.running_s, point.values)
        self.recent_db = [*self.recent_db, point.wear_db][-_WEAR_RECORDS:]
        findings = self._surge(point) if self.ready and point.wear_db >= _SURGE_WEAR_DB else []
        self.surges = self.surges + 1 if findings else 0
        return findings

    def hold(self, stands: Sighting, seen: Sighting) -> Sighting:
        """What stands, given that wear does not heal.

        A spall gets quieter for a while as its edges roll flat. So a level that came with a rise
        holds until half of that rise has gone.
        """
        wear_db, now_s = self.wear_db, self.clock.running_s
        if self.surges >= _SURGE_RECORDS and stands.level < Level.WARNING <= seen.level:
            stands = Sighting(Level.WARNING, stands.fault or seen.fault, seen.evidence)
        # While persistence still lets go of a level, the status would step down through it.
        settled = seen.level >= stands.level
        while settled and len(self.raised) > stands.level and self._has_passed(self.raised[-1]):
            self.raised.pop()
        if wear_db >= ONSET_DB and self.sources:
            for _ in range(len(self.raised), stands.level):
                self.raised.append(Raised(wear_db, self.sources[0], now_s, now_s))
        for each in self.raised[: stands.level]:
            each.last_s = now_s
        self.was_sound |= bool(self.history.records) and not stands.level
        spalled = self.was_sound and stands.fault in NAMES
        if not (self.raised or spalled):
            self.onset_s = None
        elif self.onset_s is None:
            self.onset_s = self.clock.running_s
        if stands.level:
            self.fault = stands.fault
        self.level = Level(max(stands.level, len(self.raised)))
        return Sighting(self.level, self.fault if self.level else None, stands.evidence)

    def describe(self) -> str | None:
        if self.onset_s is None:
            return None
        age_s = self.clock.running_s
        worn_s = max(age_s - self.onset_s, self.history.interval_s)
        text = f"degrading for the last {spoken(worn_s)} of {spoken(age_s)}"
        if self.raised and self.raised[-1].last_s < age_s:
            text += (
                f"; the status came with a rise of {self.raised[-1].wear_db:.0f} dB, and holds "
                "until half has gone. After a repair, run `shaftwatch device relearn`"
            )
        return text

    def view(self, horizon_s: float | None) -> View:
        """With no fixed horizon, the chance of failure shares the trend's own step."""
        history, step_s = self.history, self.history.step_s
        rows, lags_s = history.moments(step_s)
        worn_s = 0.0 if self.onset_s is None else max(history.age_s - self.onset_s, 0.0)
        context = (
            math.log(history.age_s / step_s) - 5,
            self.onset_s is not None,
            math.log1p(worn_s / step_s) / 3,
            worn_s / history.age_s,
            self.level / 2,
            math.asinh(self.wear_db / 6),
        )
        levels = np.concatenate([rows[:, : len(INDICATORS)], [history.scatter_db]], dtype="f4").T
        risk_step_s = horizon_s / HORIZON_STEPS if horizon_s else step_s
        if horizon_s:
            rows, lags_s = history.moments(risk_step_s)
        lags = (lags_s[:, None] / risk_step_s).astype(np.float32)
        return View(
            levels=levels,
            context=np.array(context, np.float32),
            age_s=history.age_s,
            step_s=step_s,
            degrading=self.onset_s is not None,
            features=np.concatenate([rows[:, len(INDICATORS) :], lags], 1),
            lags_s=lags_s,
            horizon_s=HORIZON_STEPS * risk_step_s,
        )

    def _has_passed(self, raised: Raised) -> bool:
        """Only records at the same speed, with the same channel, can show that a rise has gone."""
        if raised.source in self.sources and max(self.recent_db) < raised.wear_db / 2:
            return True
        stood_s, quiet_s = raised.last_s - raised.first_s, self.clock.running_s - raised.last_s
        limit_s = max(_HELD_TIMES * stood_s, _HELD_STEPS * self.history.step_s)
        return bool(self.sources) and quiet_s > limit_s

    def _surge(self, point: Point) -> list[Finding]:
        rows, _ = self.history.moments(self.history.step_s)
        jumps = point.values - rows[_BEFORE_SURGE].mean(0)
        jumps_db = dict(zip(INDICATORS, jumps.tolist(), strict=False))
        band = max(BANDS, key=jumps_db.__getitem__)
        if jumps_db["rms"] < _SURGE_RMS_DB or jumps_db[band] < _SURGE_BAND_DB:
            return []
        text = (
            f"a sudden rise: the RMS is up {jumps_db['rms']:.0f} dB and the "
            f"{band.replace('_', ' ')} {jumps_db[band]:.0f} dB on the recent level"
        )
        return [Finding(text, Level.WARNING)]
