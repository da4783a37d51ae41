import numpy as np
import pytest
from scipy import fft, signal

from shaftwatch.dsp.extrapolation import extrapolate
from shaftwatch.dsp.wiener import fit_filter_bank
from shaftwatch.dsp.windows import history_before

WINDOW, HISTORY, ECHO = 256, 2048, 700


def noise(seed, count=200_000):
    return np.random.default_rng(seed).standard_normal((1, count), np.float32)


def echoing(seed):
    """x[t] = 0.9 x[t - ECHO] + e[t], so that no forecast can leave an error under e."""
    feedback = np.zeros(ECHO + 1)
    feedback[[0, ECHO]] = 1, -0.9
    return signal.lfilter([1], feedback, noise(seed)).astype(np.float32)


def rumbling(seed):
    return signal.lfilter([1], [1, -0.9], noise(seed)).astype(np.float32)


@pytest.fixture(scope="module")
def bank():
    return fit_filter_bank([[rumbling(0)], [echoing(1)]], WINDOW, HISTORY)


def pasts_and_futures(wave, steps=1):
    ends = range(20_000, 100_000, 1000)
    futures = np.stack([wave[:, end : end + steps * WINDOW] for end in ends])
    return np.stack([history_before(wave, end, HISTORY) for end in ends]), futures


def drafts(bank, pasts, steps=1):
    return np.concatenate(list(extrapolate(bank, pasts, steps, lambda _, a, b: a + b)), axis=-1)


def test_the_filter_finds_the_echo(bank):
    assert bank.taps[1, 0].argmax() + WINDOW == ECHO


def test_a_history_gets_the_filter_of_its_own_kind_at_any_level(bank):
    pasts, _ = pasts_and_futures(1000 * echoing(2))
    impulses = fft.irfft(bank.responses[bank.best_for(fft.rfft(pasts))])
    assert (impulses.argmax(-1) == ECHO).all()


def test_a_known_process_is_predicted_nearly_as_well_as_theory_allows(bank):
    pasts, futures = pasts_and_futures(echoing(2))
    assert futures.std() > 2.2
    assert 1 < (drafts(bank, pasts) - futures).std() < 1.2


def test_an_unseen_periodic_signal_is_continued_in_phase_and_about_its_offset(bank):
    pasts, futures = pasts_and_futures(np.tile(noise(3, 333), 400) + 5, steps=8)
    assert (drafts(bank, pasts, 8) - futures).std() < 0.15


def test_noise_gets_a_faint_forecast_that_is_little_worse_than_zeros(bank):
    pasts, futures = pasts_and_futures(noise(4))
    draft = drafts(bank, pasts)
    assert 0.15 < draft.std() < 0.3
    assert (draft - futures).std() < 1.04 * futures.std()


def test_a_record_of_one_window_is_continued_from_its_samples_not_its_padding(bank):
    past = history_before(noise(5, WINDOW), WINDOW, HISTORY)[None]
    assert drafts(bank, past, 8).reshape(8, WINDOW).std(1).min() > 0.15


def test_each_forecast_is_fed_back_as_the_last_window(bank):
    pasts, _ = pasts_and_futures(echoing(2))
    first, second = extrapolate(bank, pasts, 2, lambda last, *_: last + 1)
    np.testing.assert_allclose(first, pasts[..., -WINDOW:] + 1, atol=1e-5)
    np.testing.assert_allclose(second, first + 1, atol=1e-5)


@pytest.mark.parametrize("history", [2 * WINDOW, 3 * WINDOW + 10])
def test_every_step_filters_the_history_and_the_forecasts_before_it(history):
    hum = np.resize(np.float32([1, -1]), noise(0).size)
    bank, past = fit_filter_bank([[noise(0) + hum]], WINDOW, history), hum[:history]
    parts = []

    def refine(last, filtered, cycle):
        parts.append(filtered.ravel())
        return noise(len(parts), WINDOW)[None]

    wave = np.concatenate([past, *extrapolate(bank, past[None, None], 9, refine)], axis=None)
    exact = np.convolve(wave, bank.taps[0, 0])[history - WINDOW :][: 9 * WINDOW]
    gain = parts[0].std() / exact[:WINDOW].std()
    assert gain > 0.5
    np.testing.assert_allclose(np.concatenate(parts), gain * exact, atol=1e-4)
