import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from shaftwatch.dsp.transforms import dmt, min_max, stft, wpd

WINDOWS = np.random.default_rng(0).standard_normal((3, 2, 1024), np.float32)


def test_1024_samples_give_the_papers_sizes():
    shapes = [transform(WINDOWS).shape for transform in (stft, wpd, dmt)]
    assert shapes == [(3, 2, 33, 33), (3, 2, 64, 64), (3, 2, 32, 32)]


def test_the_stft_is_scipys():
    expected = np.abs(signal.stft(WINDOWS, nperseg=64, boundary="even")[2])
    np.testing.assert_allclose(stft(WINDOWS), expected, atol=1e-6)


def test_the_packets_are_pywavelets_own_in_order_of_frequency():
    nodes = pywt.WaveletPacket(WINDOWS[2, 1], "db25", "symmetric", 6).get_level(6, "freq")
    np.testing.assert_allclose(wpd(WINDOWS)[2, 1], [node.data for node in nodes], atol=1e-4)


@pytest.mark.parametrize("band", [0, 5, 22, 41, 63])
def test_a_tone_shows_in_its_own_band(band):
    tone = np.sin(np.pi * (band + 0.5) / 64 * np.arange(4096, dtype=np.float32))
    assert np.square(wpd(tone)).sum(-1).argmax() == band


@given(st.integers(1, 16))
def test_every_length_of_window_keeps_all_its_samples_in_order(count):
    window = np.arange(256 * count, dtype=np.float32)
    np.testing.assert_array_equal(dmt(window).ravel(), window)
    assert stft(window).shape == (33, 8 * count + 1)
    assert wpd(window).shape[0] == 64 and wpd(window).dtype == np.float32


@given(st.floats(1e-3, 1e3), st.floats(-3, 3))
def test_min_max_forgets_each_channels_gain_and_offset(gain, offset):
    changed = WINDOWS.copy()
    changed[:, 1] = (changed[:, 1] + offset) * gain
    scaled = min_max(changed)
    np.testing.assert_allclose(scaled, min_max(WINDOWS), atol=1e-5)
    np.testing.assert_allclose([scaled.min(-1), scaled.max(-1) - 1], 0, atol=1e-6)


def test_min_max_of_a_flat_window_is_zeros():
    assert not min_max(np.full(8, 3, np.float32)).any()
