"""The broad levels that a baseline keeps for any signal, and what a rise in them means."""

import math
from collections.abc import Mapping

import numpy as np

from shaftwatch.condition.examination import Channel, is_vibration
from shaftwatch.condition.findings import Finding, Level, decibels
from shaftwatch.dsp.velocity import gives_velocity
from shaftwatch.recordings.units import degree_k

RMS, VELOCITY, MEAN, KURTOSIS = "RMS", "velocity", "mean", "kurtosis"
# These raise nothing. The trend follows them, and the skewness is not in dB.
RECTIFIED, CREST, MARGIN, SKEWNESS = "rectified", "crest", "margin", "skewness"
# In kelvin. A temperature has no ratio, since its zero is arbitrary.
TEMPERATURE = "temperature"
# Octaves down from the Nyquist frequency. Narrower ones would wander by chance.
OCTAVES = tuple(f"octave {number}" for number in range(6))
_MIN_OCTAVE_BINS = 16
# The rises in dB for watch, warning and critical. Analysts look again at twice the normal level,
# and ten times it is severe on any machine. A knock or two can give velocity that much, and one
# octave wanders more than the whole. The mean of a current wanders far less.
_STEPS_DB = {
    RMS: (6.0, 12.0, 20.0),
    VELOCITY: (6.0, 12.0),
    MEAN: (1.5, 3.0),
    TEMPERATURE: (10.0, 20.0),
    **dict.fromkeys(OCTAVES, (10.0, 18.0)),
}
# Under this many times its RMS, a mean is only the signal's offset.
_MEAN_OVER_RMS = 3


def measure_levels(channel: Channel, unit: str | None, velocity: float | None) -> dict[str, float]:
    """In dB. A level that this record cannot give is left out."""
    if size_k := degree_k(unit):
        return {TEMPERATURE: channel.mean * size_k}
    power = channel.spectra.power
    edges = [len(power) >> number for number in range(len(OCTAVES), 0, -1)]
    edges = [edge for edge in edges if edge >= _MIN_OCTAVE_BINS]
    # 60 dB under the whole, an octave holds only the sensor's own noise.
    octaves = np.add.reduceat(power, np.array(edges, np.intp))[::-1] + 1e-6 * channel.rms**2
    levels = {RMS: channel.rms**2, **dict(zip(OCTAVES, octaves.tolist(), strict=False))}
    if is_vibration(unit):
        shape = channel.shape
        ratios = {RECTIFIED: shape.rectified, CREST: shape.crest, MARGIN: shape.margin}
        levels |= {KURTOSIS: shape.kurtosis} | {name: ratio**2 for name, ratio in ratios.items()}
    elif abs(channel.mean) > _MEAN_OVER_RMS * channel.rms:
        levels[MEAN] = channel.mean**2
    if velocity is not None:
        levels[VELOCITY] = velocity**2
    skewness = {SKEWNESS: channel.shape.skewness} if is_vibration(unit) else {}
    return {name: decibels(value) for name, value in levels.items()} | skewness


def broad_rise_db(rises_db: Mapping[str, float]) -> float:
    """How far the signal has grown in any part, leaving aside the shaft's own orders."""
    return max((rises_db.get(name, 0.0) for name in (RMS, KURTOSIS, *OCTAVES)), default=0.0)


def judge_levels(
    rises_db: Mapping[str, float], channel: Channel, unit: str | None
) -> list[Finding]:
    """The worst rise of the whole signal, and the worst of an octave."""
    worst: dict[bool, tuple[Level, float, str]] = {}
    for name, steps in _STEPS_DB.items():
        rise_db = rises_db.get(name, -math.inf)
        if rise_db >= steps[0]:
            level, kind = Level(sum(rise_db >= step for step in steps)), name in OCTAVES
            worst[kind] = max(worst.get(kind, (level, rise_db, name)), (level, rise_db, name))
    return [
        Finding(
            f"{_label(name, channel, unit)} is {_size(name, rise_db)} above the baseline's range",
            level,
        )
        for level, rise_db, name in worst.values()
    ]


def _size(name: str, rise: float) -> str:
    if name == TEMPERATURE:
        return f"{rise:.1f} K"
    return f"{rise:.1f} dB ({10 ** (rise / 20):.3g} times)"


def _label(name: str, channel: Channel, unit: str | None) -> str:
    if name in OCTAVES:
        high_hz = channel.spectra.top_hz / 2 ** OCTAVES.index(name)
        return f"the band from {high_hz / 2:.0f} to {high_hz:.0f} Hz"
    return (
        "the low-frequency level"
        if name == VELOCITY and not gives_velocity(unit)
        else f"the {name}"
    )
