"""The networks' inputs, written out a second time. Users' bundles depend on their staying so."""

import numpy as np
from scipy import signal

from shaftwatch.inference.features import extract_features
from shaftwatch.simulation.machine import Machine

WAVE = Machine(0, "ball").record(0.04).samples[:, 0] + 1


def periodogram(wave):
    return signal.periodogram(wave, window=("tukey", 0.25), return_onesided=False)[1]


def test_spectra_are_448_bins_of_the_signal_then_64_of_its_envelope():
    power = periodogram(WAVE.astype(float))[1:449]
    bands = power.reshape(28, 16).mean(1)
    levels_db = 10 * np.log10(bands + 1e-6 * bands.mean())
    envelope = np.abs(np.pad(WAVE[2:] - WAVE[:-2], 1, "edge")).reshape(128, 8).mean(1)
    floored = [
        power + 10 ** ((levels_db.mean() - 3) / 10),
        periodogram(envelope / envelope.mean())[1:65] + 1e-4,
    ]
    features = extract_features(WAVE[None, None], "spectra")
    np.testing.assert_allclose(features.levels_db[0], levels_db, atol=0.01)
    expected = 10 * np.log10(np.concatenate(floored)).reshape(4, 128)
    np.testing.assert_allclose(features.inputs[0], expected, atol=0.01)


def test_raw_segments_are_the_standardised_wave_and_the_logarithm_of_its_level():
    (segments,) = extract_features(WAVE[None, None], "segments").inputs
    standard = (WAVE - WAVE.mean()) / WAVE.std()
    np.testing.assert_allclose(segments[:, :-1], standard.reshape(16, 64), atol=1e-4)
    np.testing.assert_allclose(segments[:, -1], np.log(WAVE.std()), atol=1e-4)


def test_the_profile_adds_112_narrow_bands_and_16_quantiles_of_the_envelope():
    bands = periodogram(WAVE.astype(float))[1:449].reshape(112, 4).mean(1)
    envelope = np.abs(np.pad(WAVE[2:] - WAVE[:-2], 1, "edge")).reshape(128, 8).mean(1)
    quantiles = np.sort(envelope / envelope.mean()).reshape(16, 8).mean(1)
    expected = 10 * np.log10(np.concatenate([bands + 1e-6 * bands.mean(), quantiles**2 + 1e-4]))
    (inputs,) = extract_features(WAVE[None, None], "spectra_and_profile").inputs
    np.testing.assert_allclose(inputs[4], expected, atol=0.01)
    np.testing.assert_array_equal(
        inputs[:4], extract_features(WAVE[None, None], "spectra").inputs[0]
    )
