"""How far the signals lie from their state's means, smoothed, against how far they usually do.

This is a multivariate EWMA chart (Lowry, Woodall, Champ and Rigdon, 1992). Its covariance is learnt
from the smoothed residuals themselves, so it holds for signals that are not white noise.
"""

import math
from dataclasses import dataclass

import numpy as np

from shaftwatch.dsp.spectra import Values
from shaftwatch.summaries.arrays import Mask, Stored

# About fifteen summaries are averaged.
_SMOOTHING = 1 / 8
# One summary counts as at most this many spreads beyond the one before it, so no glitch alarms.
_LEAP_SPREADS = 3.0
# The slow mean covers about this part of all that was learnt.
_SLOW_SHARE = 1 / 6
# Each signal keeps this share of its variance as its own, since the correlations are estimates.
_OWN_SHARE = 0.1
# With so few summaries learnt, the covariance counts double.
_FEW = 50.0
# The squared distance is about the number of signals. The limit lies so far beyond that.
_MARGIN = 16.0
# The smoothed residuals are held within this many times the limit, so that they return quickly.
_MOST_SCORE = 2.5


@dataclass(frozen=True, eq=False)
class Distance:
    """`score` is 1 at the limit. `usual` is each signal's smoothed residual on a normal day."""

    score: float
    shares: Values
    usual: Values


@dataclass(eq=False)
class Residuals:
    """Everything is in spreads of the signal. `products` is a sum over `counts` summaries.

    `wander` is the mean square of the `slow` mean. A signal that drifted while it was learnt will
    drift further, so that is added to its variance.
    """

    last: Stored
    smooth: Stored
    slow: Stored
    wander: Stored
    counts: Stored
    products: Stored

    @staticmethod
    def first() -> Residuals:
        none = np.empty(0)
        return Residuals(none, none, none, none, none, np.empty((0, 0)))

    def add_signal(self) -> None:
        self.last, self.smooth, self.slow, self.wander, self.counts = (
            np.append(each, 0.0)
            for each in (self.last, self.smooth, self.slow, self.wander, self.counts)
        )
        # Until more is known, it is white noise.
        self.products = np.pad(self.products, (0, 1))
        self.counts[-1] = 1 / _SMOOTHING
        self.products[-1, -1] = 1 / (2 - _SMOOTHING)

    def follow(self, residuals: Values, sent: Mask) -> Values:
        """Take one summary's residuals, and return them as they were counted."""
        low, high = np.minimum(self.last, 0), np.maximum(self.last, 0)
        counted = np.minimum(np.maximum(residuals, low - _LEAP_SPREADS), high + _LEAP_SPREADS)
        self.last = np.where(sent, residuals, self.last)
        self.smooth += _SMOOTHING * sent * (counted - self.smooth)
        return counted

    def distance(self, judged: Mask, least: Values, leeway: float) -> Distance:
        """`least` is the smallest change worth counting. `leeway` widens the limit."""
        roots = np.sqrt((1 + _FEW / self.counts) / self.counts)
        covariance = self.products * roots * roots[:, None]
        own = _OWN_SHARE * covariance.diagonal() + self.wander + least**2
        usual = np.sqrt(covariance.diagonal() + own)
        # A signal that is not judged is set apart from the others, with no residual.
        covariance *= judged & judged[:, None]
        covariance.flat[:: len(own) + 1] = usual**2
        smooth = self.smooth * judged
        parts = smooth * np.linalg.solve(covariance, smooth)
        size = int(np.count_nonzero(judged))
        limit = size + math.sqrt(2 * size) + _MARGIN
        score = math.sqrt(max(float(parts.sum()), 0) / limit) / leeway
        most = _MOST_SCORE * leeway * math.sqrt(limit) * usual
        self.smooth = np.minimum(np.maximum(self.smooth, -most), most)
        parts = np.maximum(parts, 0)
        return Distance(score, parts / (float(parts.sum()) or 1.0), usual)

    def learn(self, counted: Values, taught: Mask) -> None:
        self.counts += taught
        smooth = self.smooth * taught
        self.products += smooth * smooth[:, None]
        rates = taught / self.counts
        self.slow += np.minimum(rates / _SLOW_SHARE, _SMOOTHING) * (counted - self.slow)
        # Twice the rate of a plain mean, so that the unsettled start fades.
        self.wander += 2 * rates * (self.slow**2 - self.wander)

    def restart(self) -> None:
        self.last, self.smooth = np.zeros_like(self.last), np.zeros_like(self.smooth)
