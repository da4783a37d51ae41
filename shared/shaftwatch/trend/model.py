"""The trend's four networks at work, on arrays with a row for each moment of a life."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from shaftwatch.condition.findings import LEVEL_STATUSES
from shaftwatch.dsp.spectra import Values
from shaftwatch.inference.bundle import Bundle, bundled
from shaftwatch.recordings.recording import Samples
from shaftwatch.trend.history import MOMENTS
from shaftwatch.trend.life import CONTEXT
from shaftwatch.trend.lifetimes import candidates, weighted_quantiles
from shaftwatch.trend.manifest import TrendManifest
from shaftwatch.trend.names import FEATURES, INDICATORS, SENSORS

STARTER = "trend-starter"
QUANTILES = (0.1, 0.5, 0.9)
# Where each step of the rollforward ends, in steps.
AHEAD_STEPS = (1, 3, 8, 32)
# Remaining life is learnt as the log of this plus its ratio to the age, so that 0 has a log.
LIFE_FLOOR = 0.004
# No prediction is a thousand times the age.
_MAX_LOG_LIFE = 7.0
_LEVELS = (len(INDICATORS), MOMENTS + 1)
_FORECAST = (len(AHEAD_STEPS), len(INDICATORS), len(QUANTILES))
_FEATURES = (MOMENTS, SENSORS * len(FEATURES) + 1)

Function = Callable[..., Samples]


@dataclass(frozen=True, eq=False)
class TrendModel:
    """Training scores its PyTorch networks through this class too, so both read them alike."""

    manifest: TrendManifest
    spm: Function
    sam: Function
    life: Function
    risk: Function

    @staticmethod
    def load(bundle: Bundle) -> TrendModel:
        from shaftwatch.inference.network import Network  # `analyze` starts faster without it

        manifest, view = bundle.trend_manifest, [_LEVELS, (CONTEXT,)]
        shapes: dict[str, tuple[list[tuple[int, ...]], tuple[int, ...]]] = {
            "spm": (view, _FORECAST),
            "sam": ([*view, _FORECAST], (len(AHEAD_STEPS), len(LEVEL_STATUSES))),
            "life": (view, (len(QUANTILES),)),
            "risk": ([_FEATURES], (1 + MOMENTS * (manifest.risk_model == "cafanet"),)),
        }
        networks = {name: Network(f"{name}.onnx", bundle.file(f"{name}.onnx")) for name in shapes}
        for name, network in networks.items():
            network.check(*shapes[name])
        return TrendModel(manifest, **networks)

    def roll(self, levels: Samples, context: Samples) -> tuple[Samples, Samples]:
        """Each step's quantiles of the indicators, and its probabilities of the statuses."""
        quantiles = self.spm(levels, context)
        logits = self.sam(levels, context, quantiles)
        odds = np.exp(logits - logits.max(-1, keepdims=True))
        return quantiles, odds / odds.sum(-1, keepdims=True)

    def remaining_s(self, levels: Samples, context: Samples, age_s: Values) -> Values:
        logs = self.life(levels, context).astype(np.float64)
        if lifetimes := self.manifest.lifetimes:
            logs = candidates(logs)
            weights = lifetimes.weight((1 + _shares(logs)) * age_s[:, None])
            logs = weighted_quantiles(logs, weights, QUANTILES)
        logs = logs[:, 1:2] + self.manifest.life_spread * (logs - logs[:, 1:2])
        remaining_s: Values = _shares(logs) * age_s[:, None]
        return remaining_s

    def chance(self, features: Samples) -> tuple[Values, Samples]:
        """The chance of failure within the horizon, and CaFANet's attention to each moment."""
        output, base_rate = self.risk(features), self.manifest.risk_base_rate
        # The network learns from as many failures as survivals, so their true odds are put back.
        logits = output[:, 0].astype(np.float64) + math.log(base_rate / (1 - base_rate))
        return (1 + np.tanh(logits / 2)) / 2, output[:, 1:]


def _shares(logs: Values) -> Values:
    return np.maximum(np.exp(np.minimum(logs, _MAX_LOG_LIFE)) - LIFE_FLOOR, 0)


@cache
def starter_model() -> TrendModel:
    return TrendModel.load(bundled(STARTER))
