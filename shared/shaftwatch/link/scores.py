"""How good a link model's chances are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shaftwatch.errors import InputError
from shaftwatch.link.examples import Examples
from shaftwatch.link.features import Table
from shaftwatch.link.logs import PacketLog, examples_between
from shaftwatch.link.model import LinkModel

Scores = dict[str, Any]


def brier(chances: Table | float, outcomes: NDArray[np.bool_]) -> float:
    return float(np.mean((chances - outcomes.astype(float)) ** 2))


def decided(examples: Examples, steps: int) -> tuple[Examples, NDArray[np.bool_]]:
    """The examples that so many steps followed, and whether each held through them."""
    examples = examples.where(examples.seen >= steps)
    return examples, examples.held >= steps


def score(model: LinkModel, examples: Examples) -> Scores:
    """`confident` counts the moments at which it gave the confidence or more."""
    limits = model.manifest.limits
    examples, held = decided(examples, limits.steps)
    if not len(examples):
        raise InputError(f"no node has {limits.steps + 1} steps of {limits.step_s:g} s to score")
    chances = model.chances(examples.windows)[:, limits.steps - 1]
    confident = chances >= limits.confidence
    return {
        "moments": len(held),
        "held_share": float(held.mean()),
        "brier": brier(chances, held),
        "confident": int(confident.sum()),
        "confident_right": float(held[confident].mean()) if confident.any() else None,
    }


def score_log(model: LinkModel, log: PacketLog) -> Scores:
    """On the whole of a log."""
    limits, history = model.manifest.limits, model.manifest.history
    return score(model, examples_between(log.steps(limits)[0], limits, history, -np.inf, np.inf))
