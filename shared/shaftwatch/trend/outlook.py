"""What the trend models foresee for lives, in the fields of an assessment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shaftwatch.condition.advice import remedy
from shaftwatch.condition.findings import LEVEL_STATUSES, Level
from shaftwatch.condition.states import Assessment, Driver, Moment, RemainingLife, Risk, TrendStep
from shaftwatch.durations import spoken
from shaftwatch.recordings.recording import Samples
from shaftwatch.trend.history import MOMENTS
from shaftwatch.trend.life import HORIZON_STEPS, Life, View
from shaftwatch.trend.model import AHEAD_STEPS, TrendModel
from shaftwatch.trend.names import FEATURES, INDICATORS

# Under this chance there is nothing to explain, and explaining costs several runs.
EXPLAINED_CHANCE = 0.1
_LISTED = 3
_LIKELY = 0.5
# Short records scatter this far past their range.
_NORMAL_DB = 2.0


@dataclass(frozen=True, eq=False)
class Question:
    """A life as it stood after one record.

    `pace` is real time over running time, and `unseen_s` the running time since its last point.
    `floors` is the least `Level` that each step can have. `explained` is false for a warning with
    no onset, as on a machine that was faulty from the start, whose trend says nothing of it.
    A `normal` machine is within its range of loads, where a rise is no sign of anything.
    """

    view: View
    pace: float
    unseen_s: float
    floors: tuple[int, ...]
    explained: bool
    normal: bool

    @staticmethod
    def about(life: Life, model: TrendModel) -> Question:
        view = life.view(model.manifest.risk_horizon_s)
        # A level that came with no rise does not go with one, and none goes at once.
        lasting = life.level if life.level > len(life.raised) else Level.NOTE
        return Question(
            view,
            life.clock.pace,
            life.clock.running_s - view.age_s,
            (life.level, *(lasting for _ in AHEAD_STEPS[1:])),
            view.degrading or life.level < Level.WARNING,
            not life.level and life.wear_db < _NORMAL_DB,
        )


@dataclass(frozen=True)
class Outlook:
    forecast: list[TrendStep]
    remaining_life_s: RemainingLife | None
    risk: Risk | None

    def added_to(self, assessment: Assessment) -> Assessment:
        """A record that is not part of the trend forecasts nothing, but the life left stands."""
        fields: dict[str, object] = {"remaining_life_s": self.remaining_life_s}
        if _is_trended(assessment):
            fields |= {"forecast": [*assessment.forecast, *self.forecast], "risk": self.risk}
            if assessment.status == "warning" and self.risk and self.risk.probability >= _LIKELY:
                soon = f"Failure is likely within {spoken(self.risk.horizon_s)} of running."
                fields["advice"] = f"{soon} Act before then. {remedy(assessment.fault)}"
        return assessment.model_copy(update=fields)


def has_outlook(life: Life, assessment: Assessment) -> bool:
    """Whether `foresee` would add anything to the life's latest assessment."""
    return life.ready and (_is_trended(assessment) or life.onset_s is not None)


def _is_trended(assessment: Assessment) -> bool:
    return bool(assessment.indicators_db) and assessment.status != "sensor_fault"


def foresee(model: TrendModel, questions: Sequence[Question]) -> list[Outlook]:
    views = [question.view for question in questions]
    levels, context = np.stack([v.levels for v in views]), np.stack([v.context for v in views])
    quantiles, probabilities = model.roll(levels, context)
    chances, attention = model.chance(np.stack([view.features for view in views]))
    lives: dict[int, RemainingLife] = {}
    # Unseen for a whole horizon, a machine may be in any state.
    if worn := [
        index
        for index, each in enumerate(questions)
        if each.view.degrading and each.unseen_s <= HORIZON_STEPS * each.view.step_s
    ]:
        ages_s = np.array([views[index].age_s for index in worn])
        remaining_s = model.remaining_s(levels[worn], context[worn], ages_s)
        for index, row in zip(worn, remaining_s.tolist(), strict=True):
            low, median, high = (_rounded(max(s - questions[index].unseen_s, 0)) for s in row)
            lives[index] = RemainingLife(low=low, median=median, high=high)
    return [
        Outlook(
            _steps(question, quantiles[index], probabilities[index]),
            lives.get(index),
            _risk(model, question.view, float(chances[index]), attention[index])
            if question.explained
            else None,
        )
        for index, question in enumerate(questions)
    ]


def _steps(question: Question, quantiles: Samples, probabilities: Samples) -> list[TrendStep]:
    steps, rounded = [], quantiles.astype(np.float64).round(2).tolist()
    for ahead, rows, raw, floor in zip(
        AHEAD_STEPS, rounded, probabilities.tolist(), question.floors, strict=True
    ):
        chances = [0.0] * floor + [sum(raw[: floor + 1]), *raw[floor + 1 :]]
        chance = chances[0] if question.normal else max(chances)
        status = LEVEL_STATUSES[chances.index(chance)]
        steps.append(
            TrendStep(
                label=status,
                status=status,
                probability=round(chance, 3),
                ahead_s=round(ahead * question.view.step_s * question.pace, 3),
                indicators_db=dict(zip(INDICATORS, rows, strict=True)),
            )
        )
    return steps


def _risk(model: TrendModel, view: View, chance: float, attention: Samples) -> Risk:
    reasons: dict[str, Any] = {}
    if chance >= EXPLAINED_CHANCE:
        columns = np.arange(view.features.shape[1])
        values = columns < columns[-1]
        by_feature = (columns % len(FEATURES) == np.arange(len(FEATURES))[:, None]) & values
        shares = _effects(model, view.features, by_feature[:, None, :])
        if not len(attention):
            by_moment = np.eye(MOMENTS, dtype=np.bool_)[:, :, None] & values
            attention = _effects(model, view.features, by_moment)
        reasons = {
            "features": [Driver(name=FEATURES[i], share=share) for i, share in _highest(shares)],
            "moments": [
                Moment(ago_s=_rounded(view.lags_s[i]), share=share)
                for i, share in _highest(attention)
                if view.lags_s[i] < view.age_s
            ],
        }
    return Risk(
        fault=model.manifest.risk_fault,
        horizon_s=round(view.horizon_s, 3),
        probability=round(chance, 3),
        **reasons,
    )


def _effects(model: TrendModel, features: Samples, parts: Any) -> Samples:
    """By how much the log odds fall when each part is put back to its baseline, as shares."""
    logits = model.risk(np.concatenate([features[None], features * ~parts]))[:, 0]
    falls = np.maximum(logits[0] - logits[1:], 0)
    shares: Samples = falls / max(float(falls.sum()), 1e-9)
    return shares


def _highest(shares: Samples) -> list[tuple[int, float]]:
    ranked = [(i, round(float(shares[i]), 2)) for i in np.argsort(-shares)[:_LISTED].tolist()]
    return [(index, share) for index, share in ranked if share]


def _rounded(seconds: float) -> float:
    return float(f"{seconds:.4g}")
