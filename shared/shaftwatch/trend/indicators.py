"""What one record adds to a trend: its levels, relative to the machine's own baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shaftwatch.condition.baseline import Baseline, Range
from shaftwatch.condition.levels import (
    CREST,
    KURTOSIS,
    MARGIN,
    OCTAVES,
    RECTIFIED,
    RMS,
    SKEWNESS,
    VELOCITY,
)
from shaftwatch.recordings.recording import Samples
from shaftwatch.trend.names import BANDS, FEATURES, INDICATORS, SENSORS

_SOURCES = {
    "rms": (RMS,),
    **{band: OCTAVES[2 * n : 2 * n + 2] for n, band in enumerate(BANDS)},
    "velocity": (VELOCITY,),
    "kurtosis": (KURTOSIS,),
}
# An octave raises `watch` at 10 dB where the whole does at 6, so this puts both on one scale.
_WEAR_WEIGHTS = {RMS: 1.0, VELOCITY: 1.0, **dict.fromkeys(OCTAVES, 0.6)}
# No sensor has more range than this, and float32 holds the variance that it gives.
_MAX_RISE_DB = 100.0


@dataclass(frozen=True, eq=False)
class Point:
    """`values` are the INDICATORS and then each sensor's FEATURES.

    `wear_db` is the worst rise over the baseline's whole range, which holds every normal load.
    `sources` name the baselines that it was measured against, the worst first.
    """

    values: Samples
    wear_db: float
    sources: tuple[str, ...]

    def indicators_db(self) -> dict[str, float]:
        return {
            name: round(db, 2) for name, db in zip(INDICATORS, self.values.tolist(), strict=False)
        }


def measure_point(
    levels: Sequence[Mapping[str, float]], baselines: Sequence[Baseline | None]
) -> Point | None:
    """From the channels that have a baseline. Without one of them, a fault could seem to heal."""
    pairs = [(own, b) for own, b in zip(levels, baselines, strict=True) if b and b.usable]
    if not pairs or not all(own for own, _ in pairs):
        return None
    rises, wears_db = [], {}
    for own, baseline in pairs:
        ranges = {name: baseline.ranges[name] for name in own.keys() & baseline.ranges.keys()}
        rises.append(
            {
                name: min(max(own[name] - each.typical, -_MAX_RISE_DB), _MAX_RISE_DB)
                for name, each in ranges.items()
            }
        )
        wears_db[f"{baseline.channel} {baseline.rpm} {baseline.sample_rate_hz}"] = max(
            _WEAR_WEIGHTS[name] * (own[name] - ranges[name].top)
            for name in ranges.keys() & _WEAR_WEIGHTS.keys()
        )
    values = [
        max((own[name] for own in rises for name in _SOURCES[each] if name in own), default=0.0)
        for each in INDICATORS
    ]
    # Of more channels than that, those that have risen most. A lone one stands for both.
    chosen = sorted(sorted(range(len(rises)), key=lambda i: -rises[i][RMS])[:SENSORS])
    for index in (chosen * SENSORS)[:SENSORS]:
        values += _features(rises[index], pairs[index][1].ranges[RMS])
    sources = sorted(wears_db, key=wears_db.__getitem__, reverse=True)
    return Point(np.array(values, np.float32), round(wears_db[sources[0]], 2), tuple(sources))


def inherit_wear(baseline: Baseline, wear_db: float) -> None:
    """Lower a baseline that was learnt from a worn machine, so that it shows that wear too."""
    baseline.inherited = True
    for name in baseline.ranges.keys() & _WEAR_WEIGHTS.keys():
        each = baseline.ranges[name]
        baseline.ranges[name] = Range(
            each.typical - wear_db, each.home - wear_db, each.top - wear_db
        )


def _features(rises: Mapping[str, float], normal: Range) -> list[float]:
    """The variance as a ratio and the skewness as a difference; the others in dB."""
    # What lies within the normal range is load, which says nothing of failure.
    rms_db = rises[RMS] - min(max(rises[RMS], 0), max(normal.top - normal.typical, 0))
    features = {
        "variance": 10 ** (rms_db / 10) - 1,
        "rms": rms_db,
        "average": rms_db + rises.get(RECTIFIED, 0.0),
        "kurtosis": rises.get(KURTOSIS, 0.0),
        "skewness": rises.get(SKEWNESS, 0.0),
        "crest_factor": rises.get(CREST, 0.0),
        "margin_factor": rises.get(MARGIN, 0.0),
    }
    return [features[name] for name in FEATURES]
