import numpy as np
import pytest
from scipy import signal

from shaftwatch_services.cloud.training.dataset import Clip
from shaftwatch_services.cloud.training.disturbances import change_speed, outline_of, over_bins
from shaftwatch_services.cloud.training.foreign import Foreigners
from shaftwatch_services.cloud.training.sampling import Sampler

RESONANCE, PERIOD = 0.2, 200


def knocking(samples):
    """An impact every PERIOD samples, which rings at RESONANCE cycles a sample."""
    impacts = (np.arange(samples) % PERIOD == 0) + np.random.default_rng(0).normal(0, 0.01, samples)
    return signal.lfilter(*signal.iirpeak(RESONANCE, 6, fs=1), impacts).astype(np.float32)[None]


@pytest.mark.parametrize("speed", [0.625, 1.25, 1.6])
def test_another_speed_moves_the_impacts_and_leaves_the_resonance(speed):
    wave, length = knocking(16_000), round(16_000 / speed)
    changed = change_speed(wave[None], outline_of(wave)[None], length, np.random.default_rng(0))
    frequencies, power = signal.welch(changed[0, 0], nperseg=128)
    assert frequencies[power.argmax()] == pytest.approx(RESONANCE, abs=0.015)
    envelope = np.abs(np.fft.rfft(np.abs(changed[0, 0])))[1:]
    assert length / (1 + envelope.argmax()) == pytest.approx(PERIOD / speed, rel=0.01)


def test_curves_over_bins_are_numpys_interpolation():
    points = np.array([0, 4, 1, 1], np.float32)
    expected = np.interp(np.linspace(0, 3, 50), range(4), points)
    np.testing.assert_allclose(over_bins(points, 50), expected, atol=1e-5)


def sampler(measured=False, samples=16_000):
    clip = Clip(knocking(samples), "a", "a", None)
    return Sampler([clip], ["a"], 1024, np.random.default_rng(0), measured)


def test_measured_labels_keep_their_level_to_a_fraction_of_a_decibel():
    spreads = [np.log10(sampler(m).varied(300, 1000)[0].std(-1)).std() * 20 for m in (True, False)]
    assert spreads[0] < 0.6 and spreads[1] > 2


def test_a_clip_of_one_window_can_be_drawn_at_any_speed():
    windows, _ = sampler(samples=1024).varied(200, 1024)
    assert windows.shape == (200, 1, 1024) and np.isfinite(windows).all()


def test_foreign_windows_mostly_ring_elsewhere():
    windows = Foreigners(sampler()).windows(300)
    frequencies, power = signal.welch(windows[:, 0], nperseg=64)
    assert windows.dtype == np.float32
    assert np.mean(np.abs(frequencies[power.argmax(-1)] - RESONANCE) < 0.02) < 0.2
