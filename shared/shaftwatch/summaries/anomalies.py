"""What it means that the signals are out of their pattern."""

from collections.abc import Mapping

from shaftwatch.condition.findings import Finding, Level
from shaftwatch.condition.persistence import Streak
from shaftwatch.summaries.pattern import Comparison, Deviation
from shaftwatch.summaries.tracks import Track

# An anomaly is a warning once a signal is this many spreads off, and far enough to matter: twice
# its vibration, so many kelvins hotter, or this share off anything else.
_GRAVE_SPREADS = 5.0
_GRAVE_TIMES, _GRAVE_K, _GRAVE_SHARE = 2.0, 15.0, 0.2
_NAMED_SHARE, _MOST_NAMED = 0.1, 3
# An anomaly that stands is over only at this part of the limit, so that it does not flicker.
_RELEASE = 0.8


def judge_anomaly(seen: Comparison, tracks: Mapping[str, Track], streak: Streak) -> list[Finding]:
    """The anomaly that stands, if any, with the signals that make it."""
    level = Level.WATCH if seen.score >= (_RELEASE if streak.level else 1) else Level.NOTE
    if (level or seen.unusual) and any(
        _is_grave(tracks[name], each, seen.strayed) for name, each in seen.deviations.items()
    ):
        level = Level.WARNING
    stands = streak.confirm(level)
    if not stands:
        return []
    if not level:
        return [Finding("in a recent record, the signals were out of their usual pattern", stands)]
    ranked = sorted(seen.deviations.items(), key=lambda item: -item[1].share)[:_MOST_NAMED]
    parts = [
        _describe(name, tracks[name], each)
        for place, (name, each) in enumerate(ranked)
        if each.share >= _NAMED_SHARE or not place
    ]
    return [Finding(f"out of the usual pattern: {'; '.join(parts)}", stands)]


def _is_grave(track: Track, deviation: Deviation, strayed: bool) -> bool:
    kind, level, baseline = track.scale.kind, track.level, deviation.baseline
    if abs(deviation.spreads) < _GRAVE_SPREADS or not deviation.share:
        return False
    # Until a signal is learnt, this may be a load that the machine has not shown yet. Heat that
    # comes with no other change is not.
    if not deviation.learnt and (strayed or kind != "temperature"):
        return False
    if kind == "temperature":
        return level - baseline >= _GRAVE_K
    if kind == "vibration":
        return level >= max(_GRAVE_TIMES * baseline, track.scale.slight)
    return abs(level - baseline) >= _GRAVE_SHARE * abs(baseline)


def _describe(name: str, track: Track, deviation: Deviation) -> str:
    value = f"{track.value:.4g} {track.unit or ''}".strip()
    baseline = track.scale.sent(deviation.baseline)
    return f"{name} is {value} against {baseline:.4g} ({deviation.share:.0%} of the anomaly)"
