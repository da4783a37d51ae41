import numpy as np
import pytest

from shaftwatch.dsp.record import Trace, measure_spectra
from shaftwatch.dsp.velocity import band_power, gives_velocity, velocity_power
from tests.condition.rig import G_MM_S2, Rig


def velocity(rig, signal, unit="g"):
    spectra = measure_spectra([Trace(signal.astype(np.float32), 1, rig.rate_hz, 2, 0)])[0]
    return np.sqrt(band_power(velocity_power(spectra, unit, 1000), spectra.bin_hz, 10, 1000))


@pytest.mark.parametrize("rate_hz", [3200, 6400, 12_000, 25_600, 51_200])
@pytest.mark.parametrize("seconds", [0.5, 1, 3.3])
def test_a_sines_velocity_is_its_acceleration_over_its_angular_frequency(rate_hz, seconds):
    rig, hz = Rig(rate_hz=rate_hz, seconds=seconds), np.array([20, 20.5, 24.7, 159.2, 611, 900])
    found = [velocity(rig, 1 + rig.tone(each, 0.5)) for each in hz]
    assert found == pytest.approx(0.5 * G_MM_S2 / (2 * np.pi * hz), rel=0.01)


@pytest.mark.parametrize(
    ("unit", "mm_s"),
    [("g", 9.80665), ("mg", 0.00980665), ("m/s2", 1), ("mm/s", 1), ("in/s", 25.4), ("um", 1)],
)
def test_one_of_each_unit_at_1000_radians_a_second(unit, mm_s):
    rig = Rig()
    assert velocity(rig, rig.tone(1000 / (2 * np.pi), 1), unit) == pytest.approx(mm_s, rel=0.001)


def test_tones_add_as_squares_and_those_outside_the_band_do_not_count():
    rig = Rig(rpm=60)
    signal = rig.orders({5: 10, 30: 3, 400: 4, 1500: 10})
    assert velocity(rig, signal) == pytest.approx(5, rel=0.01)


def test_only_acceleration_and_velocity_can_be_graded():
    units = ["g", "in/s", "um", "V", "A", None]
    assert [unit for unit in units if gives_velocity(unit)] == ["g", "in/s"]
