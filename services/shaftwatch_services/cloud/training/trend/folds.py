"""Cross-validation over whole lives: what each fold makes of the lives that it never learnt."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from shaftwatch.trend.lifetimes import Lifetimes, fit_lifetimes
from shaftwatch.trend.manifest import RiskModel, TrendManifest
from shaftwatch.trend.model import QUANTILES, TrendModel
from shaftwatch.trend.scores import holds, predict, score
from shaftwatch.trend.traces import Trace
from shaftwatch_services.cloud.training.trend.courses import run
from shaftwatch_services.cloud.training.trend.weights import Networks

# The starter's own calibration counts as so many lives beside the user's.
_PRIOR_LIVES = 8
_SPREADS = np.geomspace(0.5, 3, 25).tolist()


@dataclass(frozen=True)
class Fold:
    networks: Networks
    lifetimes: Lifetimes | None
    validation: Sequence[Trace]
    risk_losses: dict[RiskModel, float]

    def model(self, manifest: TrendManifest, **changes: object) -> TrendModel:
        own = manifest.model_copy(update={"lifetimes": self.lifetimes, **changes})
        parts = ("spm", "sam", "life", manifest.risk_model)
        return TrendModel(own, *(partial(run, self.networks[name]) for name in parts))


def deal(traces: Sequence[Trace], count: int, seed: int) -> list[list[Trace]]:
    """Whole lives, at random, with the failures shared out evenly."""
    shuffled = [traces[i] for i in np.random.default_rng(seed).permutation(len(traces)).tolist()]
    shuffled.sort(key=lambda each: not (each.fails == 1).any())
    return [shuffled[number::count] for number in range(count)]


def lifetimes_of(traces: Sequence[Trace]) -> Lifetimes | None:
    lives_s = {
        failed: [float(t.age_s[-1] + t.left_s[-1]) for t in traces if t.failed == failed]
        for failed in (True, False)
    }
    return fit_lifetimes(lives_s[True], lives_s[False])


def risk_losses(folds: Sequence[Fold]) -> dict[RiskModel, float]:
    judged = [fold.risk_losses for fold in folds if fold.risk_losses]
    return {
        name: round(float(np.mean([each[name] for each in judged])), 4)
        for name in (judged[0] if judged else ())
    }


def validation_scores(manifest: TrendManifest, folds: Sequence[Fold]) -> dict[str, Any]:
    return score([predict(fold.model(manifest), t) for fold in folds for t in fold.validation])


def calibrated_spread(manifest: TrendManifest, folds: Sequence[Fold], prior: float) -> float:
    """What makes the interval hold as many validation records as it claims to."""
    ended = [(f, t) for f in folds for t in f.validation if t.failed and t.degrading.any()]

    def miss(spread: float) -> float:
        inside = [
            holds(
                fold.model(manifest, life_spread=spread).remaining_s(t.levels, t.context, t.age_s),
                t,
            )
            for fold, t in ended
        ]
        return abs(float(np.concatenate(inside).mean()) - (QUANTILES[-1] - QUANTILES[0]))

    best: float = min(_SPREADS, key=miss) if ended else prior
    return round(float(prior * (best / prior) ** (len(ended) / (len(ended) + _PRIOR_LIVES))), 3)
