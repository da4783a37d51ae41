"""What a machine's signals look like together, and how far one summary is from that."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from shaftwatch.condition.baseline import FIRST_RECORDS
from shaftwatch.dsp.spectra import Values
from shaftwatch.summaries.arrays import Mask
from shaftwatch.summaries.operation import States
from shaftwatch.summaries.residuals import Residuals
from shaftwatch.summaries.tracks import Track

# However steady a signal was, a change of about these sizes is ordinary: a share of its level,
# kelvins, and a part of its last digit.
_LEAST_SHARES = {"vibration": 0.05, "temperature": 0.0, "load": 0.01, "other": 0.0025}
_LEAST_K, _LEAST_STEPS = 1.5, 0.3
# Machines cool and bearings run in, so a fall counts only when so little vibration is left.
_FALLEN_SHARE = 1 / 3
# Any other fall is taken as this many spreads at most, or cold starts would widen what is normal.
_FALL_SPREADS = 2.0
# While the machine has not shown all that it does, the limit is this much wider.
_LEARNING_LEEWAY = 2.0
# However short the span, a signal is learnt from this many values.
_LEAST_LEARNT = 2 * FIRST_RECORDS
# Summer comes no faster than this, and brings no more.
_SEASON_K_S, _SEASON_K = 0.3 / 86_400, 15.0
# Beside one that was just sent, the say of a signal's earlier value in which state this is.
_HELD_WEIGHT = 0.25


@dataclass
class Column:
    """One signal's place in the pattern. `season_k` has been added to a temperature's baseline."""

    name: str
    since_s: float
    season_k: float = 0.0


@dataclass(frozen=True)
class Deviation:
    """`baseline` is in the scale's unit. `spreads` counts how far the signal usually is from it."""

    baseline: float
    spreads: float
    share: float
    learnt: bool


@dataclass(frozen=True, eq=False)
class Comparison:
    """`score` is 1 at the limit of what is normal. `unusual` is past that limit with no leeway.

    `strayed` may be a state that is yet to be learnt. The arrays are for learning the summary.
    """

    score: float
    unusual: bool
    strayed: bool
    deviations: dict[str, Deviation]
    state: int
    values: Values
    spreads: Values
    counted: Values
    taught: Mask
    warm: Mask
    apart: Mask


@dataclass(eq=False)
class Pattern:
    """`first` holds the values of signals that are too new to have a column."""

    first: dict[str, list[float]] = field(default_factory=dict)
    columns: list[Column] = field(default_factory=list)
    states: States = field(default_factory=States.first)
    residuals: Residuals = field(default_factory=Residuals.first)

    def lowest(self) -> dict[str, float]:
        """Each signal's mean in the state where it is least."""
        means = self.states.means[self.states.known].min(axis=0).tolist()
        return {column.name: mean for column, mean in zip(self.columns, means, strict=True)}

    def admit(self, sent: Mapping[str, Track], age_s: float) -> None:
        placed = {column.name for column in self.columns}
        for name in [name for name in sent if name not in placed]:
            self.first.setdefault(name, []).append(sent[name].level)
            if len(self.first[name]) == FIRST_RECORDS:
                self.columns.append(Column(name, age_s))
                self.states.add_signal(self.first.pop(name))
                self.residuals.add_signal()

    def compare(
        self, tracks: Mapping[str, Track], sound: Mapping[str, Track], since_s: float
    ) -> Comparison | None:
        """Signals that joined at the age `since_s` or later are still being learnt."""
        usable = np.array([column.name in sound for column in self.columns], np.bool_)
        if not usable.any():
            return None
        states, own = self.states, [tracks[column.name] for column in self.columns]
        kinds = [track.scale.kind for track in own]
        values = np.array([track.level for track in own])
        sent = usable & [not track.missed for track in own]
        warm = np.array([kind == "temperature" for kind in kinds])
        least = np.abs(states.means) * [_LEAST_SHARES[kind] for kind in kinds] + _LEAST_K * warm
        least = np.maximum(least, [_LEAST_STEPS * track.step for track in own])
        spreads = np.sqrt(states.variances + least**2)
        # Heat lags behind the load, so it tells no state, and is held to the hottest of them.
        state = states.nearest(values, spreads, np.maximum(sent, _HELD_WEIGHT * usable) * ~warm)
        hottest = states.means[states.known].max(axis=0) + [c.season_k for c in self.columns]
        means = np.where(warm, hottest, states.means[state])
        spread = np.where(warm, spreads[states.known].max(axis=0), spreads[state])
        residuals = (values - means) / spread
        shaking = np.array([kind == "vibration" for kind in kinds])
        may_fall = warm | (shaking & (values >= _FALLEN_SHARE * means))
        limited = np.where(may_fall, np.maximum(residuals, -_FALL_SPREADS), residuals)
        counted = self.residuals.follow(limited, sent)

        harmless = may_fall & (self.residuals.smooth < 0)
        young = self.residuals.counts < _LEAST_LEARNT
        young |= [column.since_s >= since_s for column in self.columns]
        leeway = _LEARNING_LEEWAY if (young | ~usable).all() else 1.0
        distance = self.residuals.distance(usable & ~harmless, least[state] / spread, leeway)
        rows = zip(
            self.columns,
            means.tolist(),
            (residuals / np.maximum(distance.usual, 1)).tolist(),
            distance.shares.tolist(),
            young.tolist(),
            strict=True,
        )
        deviations = {
            column.name: Deviation(mean, far, share, not learning)
            for column, mean, far, share, learning in rows
            if column.name in sound
        }
        coolest = states.means[state] - _FALL_SPREADS * spreads[state]
        values = np.where(usable, np.where(warm, np.maximum(values, coolest), values), means)
        apart = states.apart(state, values, spreads) & usable
        return Comparison(
            score=distance.score,
            unusual=distance.score * leeway >= 1,
            strayed=bool((apart & young & ~warm).any()),
            deviations=deviations,
            state=state,
            values=values,
            spreads=spreads,
            counted=counted,
            taught=sent & young,
            warm=sent & warm,
            apart=apart,
        )

    def learn(self, seen: Comparison, step_s: float) -> None:
        """Take a summary that raised no alarm. It came `step_s` after the one before."""
        states = self.states
        for index in np.flatnonzero(seen.warm & ~seen.taught).tolist():
            if (
                states.means[seen.state, index] + _LEAST_K
                >= states.means[states.known, index].max()
            ):
                column, most_k = self.columns[index], _SEASON_K_S * step_s
                moved_k = column.season_k + (most_k if seen.counted[index] > 0 else -most_k)
                column.season_k = min(max(moved_k, 0.0), _SEASON_K)
        if not seen.taught.any():
            return
        telling = seen.taught & ~seen.warm
        strayed = (seen.apart & telling).any()
        # One odd summary belongs to the state that it came in.
        states.away = states.away + 1 if strayed else 0 if telling.any() else states.away
        if states.away > 1:
            states.stray(seen.state, seen.values, seen.spreads, seen.taught, telling)
            return
        known = sum(states.known)
        # Heat that leaps with no change of state is no part of that state.
        taught = seen.taught & ~(seen.warm & seen.apart)
        states.stay(seen.state, seen.values, seen.spreads, taught)
        if sum(states.known) > known:
            self.residuals.restart()
        elif seen.score < 1:
            self.residuals.learn(seen.counted, taught)
