"""Each vibration level by itself: its ISO zone, its rise over its range, and where it is going."""

import math
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field

from shaftwatch.condition.baseline import Baseline
from shaftwatch.condition.findings import LEVEL_STATUSES, Finding, Level
from shaftwatch.condition.nameplate import Limits
from shaftwatch.condition.severity import judge_zone
from shaftwatch.condition.states import Projection
from shaftwatch.summaries.memory import Regime
from shaftwatch.summaries.outlook import SPAN_SHARES, Line
from shaftwatch.summaries.tracks import Track

# Over the top of the range, from `watch` up. 4 dB is the width of ISO 10816-3's zone C. Then come
# two such steps, and ten times the level.
RISES_DB = (4.0, 8.0, 20.0)
_INDICATORS = {"g": "rms", "mm/s": "velocity"}
_LEVEL = "level"


@dataclass
class Levels:
    findings: list[Finding] = field(default_factory=list)
    indicators_db: dict[str, float] = field(default_factory=dict)
    projections: dict[str, Projection] = field(default_factory=dict)


def judge_levels(
    tracks: Mapping[str, Track],
    regime: Regime,
    limits: Limits | None,
    running_s: float,
    span_s: float,
) -> Levels:
    """Judge the levels, and learn from those that were just sent."""
    levels = Levels()
    for name, track in tracks.items():
        scale = track.scale
        if scale.kind != "vibration":
            continue
        if name not in regime.ranges:
            regime.ranges[name] = Baseline(name, scale.unit, 0.0, regime.rpm)
            regime.lines[name] = [Line(share) for share in SPAN_SHARES]
        baseline, own = regime.ranges[name], limits if scale.graded else None
        # What lies under the sensor's last digit is not known.
        level_db = _decibels(max(track.level, track.step / 2))
        findings = []
        if own:
            zone = judge_zone(round(track.level, 6), own)
            findings.append(Finding(f"{name}: {zone.text}", zone.level))
        alarmed = any(finding.level for finding in findings)
        if normal := baseline.ranges.get(_LEVEL):
            findings += _judge_rise(name, track, level_db - normal.top)
            if scale.rms and (key := _INDICATORS.get(scale.unit or "")):
                rise_db = round(level_db - normal.typical, 2)
                levels.indicators_db[key] = max(rise_db, levels.indicators_db.get(key, rise_db))
        if not track.missed:
            track.streak.confirm(max((each.level for each in findings), default=Level.NOTE))
            baseline.learn({_LEVEL: level_db}, track.time_s, alarmed, span_s)
            for line in regime.lines[name]:
                line.add(running_s, level_db)
        levels.findings += _standing(name, findings, track.streak.level)
        rising = normal and level_db > normal.top
        if normal and rising and (ahead := _project(track, regime.lines[name], normal.top, own)):
            levels.projections[name] = ahead
    return levels


def _decibels(level: float) -> float:
    return 20 * math.log10(level)


def _judge_rise(name: str, track: Track, rise_db: float) -> list[Finding]:
    level = Level(bisect_right(RISES_DB, rise_db))
    if track.level < track.scale.slight:
        level = min(level, Level.WATCH)
    if not level:
        return []
    text = f"{name} is {track.value:.4g} {track.unit}, {rise_db:.0f} dB over its normal range"
    return [Finding(text, level)]


def _standing(name: str, findings: list[Finding], stands: Level) -> list[Finding]:
    """One value raises no alarm, and one clears none."""
    shown = [
        each
        if each.level <= stands
        else Finding(f"not confirmed by other records: {each.text}", stands)
        for each in findings
    ]
    if all(each.level < stands for each in findings) and stands:
        shown.append(
            Finding(f"in a recent record, {name} was at `{LEVEL_STATUSES[stands]}`", stands)
        )
    return shown


def _project(
    track: Track, lines: list[Line], top_db: float, limits: Limits | None
) -> Projection | None:
    """To the lowest level at which the status would be a worse alarm than it is."""
    level, scale = (
        Level(min(max(track.streak.level + 1, Level.WARNING), Level.CRITICAL)),
        track.scale,
    )
    limit = max(10 ** ((top_db + RISES_DB[level - 1]) / 20), scale.slight)
    limit = min(limit, limits[level - 1]) if limits else limit
    ahead_s = next(filter(None, (line.reaches_s(_decibels(limit)) for line in lines)), None)
    if limit <= track.level or not ahead_s:
        return None
    return Projection(
        status=LEVEL_STATUSES[level],
        limit=float(f"{scale.sent(limit):.3g}"),
        ahead_s=float(f"{ahead_s:.2g}"),
    )
