"""Logistic regression on the network's own inputs, before they are quantized."""

from itertools import product

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from shaftwatch.link.examples import Examples
from shaftwatch.link.features import Table
from shaftwatch.link.scores import brier, decided

HISTORIES = (2, 4, 8, 16, 32, 64)
PENALTIES = (0.001, 0.01, 1.0)
# More make no difference to a linear model, and cost time.
_MAX_EXAMPLES = 20_000


def choose_logistic(early: Examples, validation: Examples, steps: int) -> tuple[int, float]:
    """The history and the C that do best in validation."""
    validation, held = decided(validation, steps)
    longest = early.windows.shape[1]
    choices = list(product(sorted({min(history, longest) for history in HISTORIES}), PENALTIES))
    if not len(held) or not (early.seen >= steps).any():
        return choices[len(choices) // 2]
    return min(choices, key=lambda c: brier(logistic_chances(early, validation, steps, *c), held))


def logistic_chances(
    training: Examples, asked: Examples, steps: int, history: int, penalty: float
) -> Table:
    training, held = decided(training, steps)
    every = slice(None, None, len(held) // _MAX_EXAMPLES + 1)
    known, held = training.windows[every, -history:], held[every]
    if held.all() or not held.any():
        return np.full(len(asked), held.mean())
    model = make_pipeline(
        SimpleImputer(keep_empty_features=True),
        StandardScaler(),
        LogisticRegression(alpha=1 / penalty, max_iter=1000),
    ).fit(known.reshape(len(held), -1), held)
    return np.asarray(
        model.predict_proba(asked.windows[:, -history:].reshape(len(asked), -1))[:, 1]
    )
