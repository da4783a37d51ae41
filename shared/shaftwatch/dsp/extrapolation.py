"""Continuing a signal from its past, by a Wiener filter and by repeating its own best cycle."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import fft

from shaftwatch.dsp.spectra import SILENCE_POWER, rms
from shaftwatch.dsp.wiener import FilterBank, Spectra
from shaftwatch.recordings.recording import Samples

# The best forecast of noise is silence, which has no state to read. So a draft always holds this
# much of the signal's own cycle. That adds 2% to the error where nothing can be predicted.
_LEAST_CYCLE_GAIN = 0.2
# Unrelated windows of resonant vibration often correlate this well. A filter that does no better
# was fitted to another machine, and would only stamp that machine's spectrum on the draft.
_CHANCE_MATCH = 0.2

Refine = Callable[[Samples, Samples, Samples], Samples]
"""From the last window, and the filter's and the cycle's part of the next, to the forecast."""


def extrapolate(
    bank: FilterBank, histories: Samples, steps: int, refine: Refine
) -> Iterator[Samples]:
    """Yield the windows that follow (batch, channels, history), each fed back as the past.

    The filter knows the machines that it was fitted to, and the cycle serves for any other. Each
    is weighted by how well it would have predicted the last measured window.
    """
    window = bank.window
    histories, offsets, lengths = _centre(histories)
    last = histories[..., -window:]
    spectra = fft.rfft(histories)
    chosen = bank.best_for(spectra)
    # The convolution is circular: it starts with the next window, and ends with the last one.
    filtered = _apply(bank.responses[chosen], spectra)
    filter_gain = _gain(filtered[..., -window:], last) * _belief(filtered[..., -window:], last)

    periods = _periods(histories, spectra, lengths, window)
    earlier = _repeat(histories, periods, -window, window)
    # Squared, because the best of thousands of lags fits the past better than it will the future.
    cycle_gain = _gain(earlier, last - filter_gain * filtered[..., -window:]) ** 2
    cycles = _repeat(histories, periods, 0, steps * window)
    cycles *= np.maximum(cycle_gain, _LEAST_CYCLE_GAIN)

    # `filtered` goes on as if the history came round again, so it needs only what the forecasts
    # have changed. That takes transforms of two windows, and not of the whole history.
    changes: list[Spectra] = []
    echoes = bank.echoes[: max(steps - 1, 0), chosen]
    for step in range(steps):
        prediction = _round_again(filtered, step, window)
        if step:
            changes.insert(
                0, fft.rfft(last - _round_again(histories, step - 1, window), 2 * window)
            )
            heard = sum(change * echo for change, echo in zip(changes, echoes, strict=False))
            prediction = prediction + fft.irfft(heard, overwrite_x=True)[..., window:]
        cycle = cycles[..., step * window : (step + 1) * window]
        last = refine(last, filter_gain * prediction, cycle)
        yield last + offsets


def _round_again(signals: Samples, number: int, window: int) -> Samples:
    """That window of signals which repeat for ever."""
    start = number * window % signals.shape[-1]
    beyond = max(start + window - signals.shape[-1], 0)
    return np.concatenate([signals[..., start : start + window], signals[..., :beyond]], -1)


def _centre(histories: Samples) -> tuple[Samples, Samples, list[int]]:
    """The histories less their means, those means, and how many samples each channel has.

    A short record's history starts with zeros, which are not samples.
    """
    starts = (histories != 0).argmax(-1, keepdims=True)
    lengths = histories.shape[-1] - starts
    offsets = histories.sum(-1, keepdims=True) / lengths.astype(np.float32)
    centred = histories - offsets
    for batch, channel, _ in np.argwhere(starts):
        centred[batch, channel, : starts[batch, channel, 0]] = 0
    return centred, offsets, lengths.ravel().tolist()


def _apply(spectra: Spectra, responses: Spectra) -> Samples:
    """Circular convolution. It overwrites `spectra`, as fresh memory costs as much as the FFT."""
    spectra *= responses
    filtered: Samples = fft.irfft(spectra, overwrite_x=True)
    return filtered


def _gain(prediction: Samples, actual: Samples) -> Samples:
    """The least-squares weight of a prediction, between 0 and 1."""
    slope = np.vecdot(prediction, actual) / (np.vecdot(prediction, prediction) + SILENCE_POWER)
    gain: Samples = slope.clip(0, 1)[..., None]
    return gain


def _belief(prediction: Samples, actual: Samples) -> Samples:
    """Near 0 for a match that chance explains, and near 1 for a better one."""
    match = np.vecdot(prediction / rms(prediction), actual / rms(actual)) / actual.shape[-1]
    belief: Samples = (match**4 / (match**4 + _CHANCE_MATCH**4))[..., None]
    return belief


def _periods(histories: Samples, spectra: Spectra, lengths: list[int], window: int) -> list[int]:
    """For each channel of each history, the lag of a window or more that best matches its end."""
    end = np.zeros(histories.shape, np.float32)
    end[..., -window:] = histories[..., -window:]
    matches = _apply(fft.rfft(end), spectra.conj()).reshape(len(lengths), -1)
    return [
        window + int(match[window : max(window, length - window) + 1].argmax())
        for match, length in zip(matches, lengths, strict=True)
    ]


def _repeat(histories: Samples, periods: list[int], start: int, count: int) -> Samples:
    """`count` samples from `start` after the end, if each were the one a period before it."""
    rows = histories.reshape(len(periods), -1)
    repeated = np.empty((len(rows), count), np.float32)
    for row, period, own in zip(rows, periods, repeated, strict=True):
        cycle = row[start - period :][:period]
        for first in range(0, count, len(cycle)):
            own[first : first + len(cycle)] = cycle[: count - first]
    return repeated.reshape(*histories.shape[:-1], count)
