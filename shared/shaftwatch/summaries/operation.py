"""The states that a machine works in, each with every signal's mean and variance."""

from dataclasses import dataclass

import numpy as np

from shaftwatch.dsp.spectra import Values
from shaftwatch.summaries.arrays import Mask, Stored

MAX_STATES = 8
# Another state lies this many spreads away in some signal, and this share of its level.
_APART_SPREADS, _APART_SHARE = 5.0, 0.15
# Fewer summaries are a transient, such as a start.
_LEAST_RECORDS = 10
# A state that the machine never came back from is normal once it is this much commoner than any
# other: it was the first that was unusual.
_OUTWEIGHS = 3
# A new state starts from its neighbour's variance, which weighs as much as this many values.
_BORROWED = 3.0
# Of a signal's first values, so many at each end are drawn in, since they may be glitches.
_TRIMMED = 2


@dataclass(eq=False)
class States:
    """A row for each state and a column for each signal. Only the `known` ones are normal."""

    means: Stored
    variances: Stored
    counts: Stored
    known: list[bool]
    away: int

    @staticmethod
    def first() -> States:
        return States(np.empty((1, 0)), np.empty((1, 0)), np.empty((1, 0)), [True], 0)

    def add_signal(self, first: list[float]) -> None:
        ranked = sorted(first)
        values = np.clip(first, ranked[_TRIMMED], ranked[-1 - _TRIMMED])
        rows = np.ones((len(self.known), 1))
        self.means = np.hstack([self.means, rows * values.mean()])
        self.variances = np.hstack([self.variances, rows * values.var()])
        self.counts = np.hstack([self.counts, rows * _BORROWED])
        self.counts[0, -1] = len(first)

    def nearest(self, values: Values, spreads: Values, weights: Values, known: bool = True) -> int:
        """-1 if there is none. A wide state does not win a value that fits a narrow one."""
        rows = [row for row, each in enumerate(self.known) if each == known]
        if len(rows) < 2:
            return rows[0] if rows else -1
        costs = (
            2 * np.log1p(((values - self.means) / spreads) ** 2 / 3) + np.log(spreads)
        ) @ weights
        return min(rows, key=costs.tolist().__getitem__)

    def apart(self, row: int, values: Values, spreads: Values) -> Mask:
        apart: Mask = np.abs(values - self.means[row]) > self._reach(row, spreads)
        return apart

    def stay(self, row: int, values: Values, spreads: Values, taught: Mask) -> None:
        """Learn a summary of a known state. What was visited before it has come back."""
        visits = self.counts.max(axis=1).tolist()
        self.known = [
            known or count >= _BORROWED + _LEAST_RECORDS
            for known, count in zip(self.known, visits, strict=True)
        ]
        self._learn(row, values, spreads, taught)

    def stray(
        self, home: int, values: Values, spreads: Values, taught: Mask, telling: Mask
    ) -> None:
        """Learn a summary that fits no known state. `telling` signals set states apart."""
        row = self.nearest(values, spreads, telling.astype(np.float64), known=False)
        if row < 0 or (self.apart(row, values, spreads) & telling).any():
            self._open(home, values)
            return
        self._learn(row, values, spreads, taught)
        visits = self.counts.max(axis=1)
        if visits[row] > _OUTWEIGHS * visits[self.known].max():
            self.known[row] = True

    def _reach(self, row: int, spreads: Values) -> Values:
        share = _APART_SHARE * np.abs(self.means[row])
        reach: Values = np.maximum(_APART_SPREADS * spreads[row], share)
        return reach

    def _learn(self, row: int, values: Values, spreads: Values, taught: Mask) -> None:
        reach = self._reach(row, spreads)
        offsets = np.minimum(np.maximum(values - self.means[row], -reach), reach)
        self.counts[row] += taught
        rates = taught / self.counts[row]
        self.means[row] += rates * offsets
        self.variances[row] = (1 - rates) * (self.variances[row] + rates * offsets**2)

    def _open(self, home: int, values: Values) -> None:
        variances = self.variances[home]
        if len(self.known) >= MAX_STATES:
            # The rarest makes room, and one that is not known before any that is.
            visits = self.counts.max(axis=1).tolist()
            spare = min(range(MAX_STATES), key=lambda row: (self.known[row], visits[row]))
            self._keep([row != spare for row in range(MAX_STATES)])
        self.means = np.vstack([self.means, values])
        self.variances = np.vstack([self.variances, variances])
        self.counts = np.vstack([self.counts, np.full(len(values), _BORROWED)])
        self.known.append(False)

    def _keep(self, rows: list[bool]) -> None:
        self.means, self.variances = self.means[rows], self.variances[rows]
        self.counts = self.counts[rows]
        self.known = [known for known, kept in zip(self.known, rows, strict=True) if kept]
