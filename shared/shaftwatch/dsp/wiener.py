"""A bank of Wiener filters that predict a window ahead, and the choice of one for a signal."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from shaftwatch.dsp.spectra import SILENCE_POWER, squared
from shaftwatch.recordings.recording import Samples

Spectra = NDArray[np.complex64]

# White noise assumed in the normal equations, as a share of the signal's power. Without it the
# filter fits the estimation error of weak bands.
_RIDGE = 0.1
# Bands more than 40 dB under the mean hold leakage from the unwindowed history, not evidence.
_SPECTRUM_FLOOR = 1e-4


class FilterBank:
    """One filter for each working condition, and the spectrum by which to recognise it.

    `taps` is (filters, channels, history - window + 1), for lags from `window` to `history`. No
    lag is shorter than a window, so every predicted sample comes from samples before the window.
    `log_spectra` is (filters, channels, history / 2 + 1), with a mean of zero in each row.
    """

    def __init__(self, taps: Samples, log_spectra: Samples) -> None:
        self.taps = taps
        self.log_spectra = log_spectra
        self.history = 2 * (log_spectra.shape[-1] - 1)
        self.window = self.history - taps.shape[-1] + 1
        # In a circular convolution over the history, the longest lag takes the place of lag 0.
        impulse = np.zeros((*taps.shape[:2], self.history), np.float32)
        impulse[..., self.window :] = taps[..., :-1]
        impulse[..., 0] = taps[..., -1]
        self.responses: Spectra = fft.rfft(impulse)
        # Row `n` takes a window to its part in the one `n + 1` windows later.
        lags = np.pad(taps, [(0, 0), (0, 0), (self.window, 2 * self.window - 2)])
        spans = sliding_window_view(lags, 2 * self.window, -1)[..., :: self.window, :]
        self.echoes: Spectra = fft.rfft(np.moveaxis(spans, 2, 0))
        self._whiteners = np.exp(-log_spectra)

    def best_for(self, spectra: Spectra) -> NDArray[np.intp]:
        """For each history's (channels, bins), the filter that suits it best."""
        # The least power left after whitening is the greatest Whittle likelihood, at any level.
        left = np.vecdot(squared(spectra)[:, None], self._whiteners)
        best: NDArray[np.intp] = np.log(left + SILENCE_POWER).sum(-1).argmin(1)
        return best


def fit_filter_bank(
    conditions: Sequence[Sequence[Samples]], window: int, history: int
) -> FilterBank:
    """Fit one filter to each condition's signals of (channels, samples)."""
    from scipy.linalg import solve_toeplitz

    taps, log_spectra = [], []
    for signals in conditions:
        correlation = _autocorrelation(signals, history)
        column = correlation[:, : history - window + 1].copy()
        column[:, 0] = 1 + _RIDGE
        taps.append(
            [solve_toeplitz(c, r[window:]) for c, r in zip(column, correlation, strict=True)]
        )
        # The expected periodogram of one history is the transform of the tapered correlation.
        tapered = correlation[:, :history] * (1 - np.arange(history) / history)
        levels = np.log(2 * fft.rfft(tapered).real - tapered[:, :1] + _SPECTRUM_FLOOR)
        log_spectra.append(levels - levels.mean(-1, keepdims=True))
    return FilterBank(np.array(taps, np.float32), np.array(log_spectra, np.float32))


def _autocorrelation(signals: Sequence[Samples], max_lag: int) -> NDArray[np.float64]:
    """Pooled over the signals, and 1 at lag 0. Biased, which keeps it positive definite."""
    total = np.zeros((len(signals[0]), max_lag + 1))
    for signal in signals:
        size = fft.next_fast_len(signal.shape[1] + max_lag + 1, real=True)
        power = np.abs(fft.rfft(signal.astype(np.float64), size)) ** 2
        total += fft.irfft(power, size)[:, : max_lag + 1]
    return total / (total[:, :1] + SILENCE_POWER)
