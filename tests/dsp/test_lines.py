import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftwatch.dsp.lines import MIN_HEIGHT, Lines, find_lines, pick
from shaftwatch.dsp.record import Trace, measure_spectra
from tests.condition.rig import Rig


def lines_of(rig, signal):
    spectra = measure_spectra([Trace(signal.astype(np.float32), 1, rig.rate_hz, 1, 0)])[0]
    return find_lines(spectra.power, spectra.bin_hz, spectra.averages, 100)


@given(st.floats(10, 1500))
def test_a_sine_between_bins_has_its_frequency_and_its_mean_square(hz):
    rig = Rig(rate_hz=3200, seconds=1)
    lines = lines_of(rig, rig.tone(hz, 2) + rig.white(0.01))
    highest = lines.power.argmax()
    assert lines.hz[highest] == pytest.approx(hz, abs=0.01)
    assert lines.power[highest] == pytest.approx(4, rel=0.025)


@pytest.mark.parametrize("seconds", [1, 8])
def test_a_lines_height_is_over_the_noises_mean_however_many_averages(seconds):
    rig = Rig(rate_hz=3200, seconds=seconds)
    lines = lines_of(rig, sum(rig.tone(hz, 1) for hz in range(100, 1600, 100)) + rig.white())
    # A bin holds 1/1600 of the noise, and the highest one two thirds of a line.
    assert np.median(np.sort(lines.height)[-15:]) == pytest.approx(1600 / 1.5, rel=0.15)


def test_noise_has_few_lines_even_on_a_steep_resonance():
    rig = Rig(seconds=1)
    lines = lines_of(rig, rig.noise())
    assert 0 < len(lines) < 1.5 * np.exp(-MIN_HEIGHT) * 12_800
    assert lines.height.max() < 20


@pytest.mark.parametrize("power", [np.zeros(0), np.ones(1), np.ones(3), np.zeros((2, 500))])
def test_an_empty_or_flat_spectrum_has_no_line(power):
    lines = find_lines(power, 1, 1, 25)
    assert len(lines) == 0
    assert pick(lines.power, lines.nearest(np.array([1.0]), 5)).tolist() == [0]


def test_the_nearest_line_is_in_the_row_asked_for_and_within_reach():
    lines = Lines(np.array([0, 0, 1]), np.array([10.0, 12.0, 30.0]), np.ones(3), np.ones(3))
    wanted = np.array([10.9, 11.1, 30.0])
    assert lines.nearest(wanted, 1).tolist() == [0, 1, -1]
    assert lines.nearest(wanted, 1, row=1).tolist() == [-1, -1, 2]
