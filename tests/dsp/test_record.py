import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftwatch.dsp.record import Trace, measure_spectra
from shaftwatch.dsp.spectra import tukey
from tests.condition.rig import Rig


def measure(rig, signal, scale=1.0, segment_s=1.0):
    return measure_spectra([Trace(signal.astype(np.float32), scale, rig.rate_hz, segment_s, 200)])[
        0
    ]


@given(
    st.lists(st.floats(0.1, 1), min_size=1, max_size=4),
    st.floats(20, 300),
    st.floats(1, 4),
    st.floats(1e-12, 1e12),
)
def test_the_bins_add_up_to_the_mean_square_as_parseval_says(levels, hz, seconds, scale):
    rig = Rig(rate_hz=3200, seconds=seconds)
    signal = 3 + sum(rig.tone(n * hz, rms) for n, rms in enumerate(levels, 1))
    total = measure(rig, signal, scale).power.sum()
    assert total / scale**2 == pytest.approx(np.square(levels).sum(), rel=0.005)


def test_white_noise_spreads_its_variance_evenly_up_to_the_nyquist_frequency():
    rig = Rig(seconds=4)
    spectra = measure(rig, rig.white(2))
    assert spectra.top_hz == 12_800
    quarters = [part.sum() for part in np.array_split(spectra.power, 4)]
    assert quarters == pytest.approx([1] * 4, rel=0.05)


@pytest.mark.parametrize(("seconds", "averages", "bin_hz"), [(0.5, 1, 2), (2, 3, 1), (5, 9, 1)])
def test_segments_overlap_by_half_and_a_short_record_is_taken_whole(seconds, averages, bin_hz):
    rig = Rig(seconds=seconds)
    spectra = measure(rig, rig.white())
    assert (spectra.averages, spectra.bin_hz) == (averages, bin_hz)


@pytest.mark.parametrize("depth", [0.1, 0.5])
def test_a_modulated_tone_has_its_depth_in_the_plain_envelope(depth):
    rig = Rig(seconds=1)
    signal = rig.tone(5000, 1) * (1 + depth * np.cos(2 * np.pi * 37 * rig.time_s))
    spectra = measure(rig, signal)
    [envelope] = spectra.envelopes[[not band.whitened for band in spectra.bands]]
    assert envelope.argmax() == 37
    # (1 + m cos)² has the mean 1 + m²/2, and 2m at the modulation's frequency.
    # The taper lowers that mean by a sixteenth.
    expected = 2 * depth / (1 + depth**2 / 2) / (15 / 16)
    assert np.sqrt(2 * envelope[35:40].sum()) == pytest.approx(expected, rel=0.01)


def test_whitening_shows_impacts_under_a_tone_with_a_hundred_times_their_amplitude():
    rig = Rig(rpm=1500, seconds=2)
    spectra = measure(rig, rig.noise(0.05) + rig.impacts(3.6, 0.2) + rig.tone(3500, 20))
    assert spectra.bands[0].whitened
    assert spectra.envelopes[0, 20:150].argmax() + 20 == 90


@given(st.integers(64, 3000), st.floats(0.002, 0.2), st.integers(0, 99))
def test_each_envelope_is_the_autocorrelation_of_its_bands_bins(length, top_share, seed):
    signal = np.random.default_rng(seed).standard_normal(length).astype(np.float32)
    [spectra] = measure_spectra([Trace(signal, 1, length, 1, top_share * length)])
    segment = signal[: round(length / spectra.bin_hz)].astype(np.float64)
    bins = np.fft.rfft((segment - segment.mean()) * tukey(len(segment), 0.1))
    white = bins / (np.abs(bins) + 1e-6 * np.abs(bins).max())
    for band, envelope in zip(spectra.bands, spectra.envelopes, strict=True):
        low, high = (round(hz / spectra.bin_hz) for hz in (band.low_hz, band.high_hz))
        own = (white if band.whitened else bins)[low:high]
        lags = np.correlate(own, own, "full")[len(own) - 1 :][: len(envelope)]
        shares = np.append(0, lags[1:] / lags[0])
        hann = shares[1:-1] - (shares[2:] + shares[:-2]) / 2
        assert envelope[1:-1] == pytest.approx(4 / 3 * np.abs(hann) ** 2, rel=0.01, abs=1e-5)


@given(st.lists(st.tuples(st.sampled_from([1024, 1500, 4000]), st.floats(0, 150)), max_size=9))
def test_a_trace_gives_the_same_spectra_in_any_company(shapes):
    rng = np.random.default_rng(0)
    traces = [Trace(rng.random(n, np.float32), 1, 1024, 1, top_hz) for n, top_hz in shapes]
    for trace, together in zip(traces, measure_spectra(traces), strict=True):
        [alone] = measure_spectra([trace])
        np.testing.assert_allclose(together.power, alone.power, 1e-4, 1e-12)
        np.testing.assert_allclose(together.envelopes, alone.envelopes, 1e-3, 1e-9)
