"""The one call that turns a summary into an assessment."""

import math
from collections.abc import Mapping

from shaftwatch.condition.advice import advise_on_summary
from shaftwatch.condition.baseline import FIRST_RECORDS
from shaftwatch.condition.findings import LEVEL_STATUSES, Finding, Level
from shaftwatch.condition.memory import Memory
from shaftwatch.condition.nameplate import Nameplate
from shaftwatch.condition.persistence import Sighting
from shaftwatch.condition.severity import zone_of
from shaftwatch.condition.states import Assessment, Projection, SignalReading, Status
from shaftwatch.condition.verdict import MAX_EVIDENCE, at_least
from shaftwatch.durations import spoken
from shaftwatch.summaries.anomalies import judge_anomaly
from shaftwatch.summaries.levels import Levels, judge_levels
from shaftwatch.summaries.memory import Regime, SummaryMemory
from shaftwatch.summaries.pattern import Comparison, Deviation
from shaftwatch.summaries.standstill import find_standstill
from shaftwatch.summaries.summary import MAX_SIGNALS, Summary, clean_name
from shaftwatch.summaries.tracks import Track

_DAY_S = 24 * 3600


def assess_summary(
    summary: Summary,
    nameplate: Nameplate,
    memory: Memory,
    time_s: float,
    learning_days: float,
    rpm: float | None = None,
) -> Assessment:
    """Judge the device's next summary, taken at `time_s`, and change its memory by it.

    `rpm` is a measured speed, which holds until another is sent. Any problem is in the result.
    """
    own = memory.summaries = memory.summaries or SummaryMemory()
    defects, sound = _receive(summary, own.tracks, time_s)
    if rpm is not None and 0 <= rpm < math.inf:
        own.rpm = rpm
    elif rpm is not None:
        defects.append(f"the speed cannot be {rpm:g} rpm")
    regime = own.regime(own.rpm) if own.rpm != 0 else None
    standstill = find_standstill(sound, regime.pattern) if regime else "the speed is 0 rpm"
    own.clock.tick(time_s, 0.0, stopped=bool(standstill))
    limits, levels, seen = nameplate.limits_mm_s(), Levels(), None
    status: Status
    if standstill or not regime:
        for track in own.tracks.values():
            track.rest()
        status, evidence = "stopped", [standstill or ""]
    else:
        span_s = learning_days * _DAY_S
        levels = judge_levels(sound, regime, limits, own.clock.running_s, span_s)
        seen, findings = _follow(own, regime, sound, levels.findings, time_s, span_s)
        status = LEVEL_STATUSES[own.stands.level] if seen or own.stands.level else "learning"
        evidence = [*(each.text for each in findings), *_notes(regime, levels, seen, span_s)]
    if defects and status not in ("warning", "critical"):
        status = "sensor_fault"

    velocities = [track.level for track in sound.values() if track.scale.graded]
    velocity_mm_s = round(max(velocities), 6) if velocities else None
    graded = velocity_mm_s is not None and not standstill
    assessment = Assessment(
        status=status,
        evidence=[*defects[: MAX_EVIDENCE // 2], *evidence],
        advice=advise_on_summary(status),
        velocity_rms_mm_s=velocity_mm_s,
        iso_zone=zone_of(velocity_mm_s or 0, limits) if limits and graded else None,
        indicators_db=levels.indicators_db or None,
        anomaly_score=round(seen.score, 2) if seen else None,
        signals=[
            _reading(
                name,
                track,
                time_s,
                seen.deviations.get(name) if seen else None,
                levels.projections.get(name),
                anomalous=bool(own.anomaly.level or (seen and seen.score >= 1)),
            )
            for name, track in own.tracks.items()
        ],
        channels=[],
        unit=None,
        sample_rate_hz=None,
        duration_s=0.0,
    )
    return at_least(assessment, memory.waveforms_show(), "the last waveform")


def _receive(
    summary: Summary, tracks: dict[str, Track], time_s: float
) -> tuple[list[str], dict[str, Track]]:
    """Give the tracks their values. Returns what is wrong, and the tracks that can be believed."""
    defects = [] if summary.signals else ["the summary has no signals"]
    signals = {clean_name(signal.name): signal for signal in summary.signals}
    if len(signals) < len(summary.signals):
        defects.append("two signals have the same name")
    for name, signal in signals.items():
        if name not in tracks and len(tracks) < MAX_SIGNALS:
            tracks[name] = Track(signal.unit, signal.statistic)
    if not signals.keys() <= tracks.keys():
        defects.append(f"the device has sent more than {MAX_SIGNALS} different signals")
    sound = {}
    for name, track in tracks.items():
        if name in signals:
            track.take(signals[name], time_s)
        else:
            track.missed += 1
        if defect := track.defect():
            defects.append(f"{name} {defect}")
        else:
            sound[name] = track
    return defects, sound


def _follow(
    own: SummaryMemory,
    regime: Regime,
    sound: Mapping[str, Track],
    findings: list[Finding],
    time_s: float,
    span_s: float,
) -> tuple[Comparison | None, list[Finding]]:
    """Compare the summary with the pattern, and learn it unless an alarm stands."""
    step_s, pattern = regime.tick(time_s), regime.pattern
    seen = pattern.compare(own.tracks, sound, regime.age_s - span_s)
    if seen:
        findings = [*judge_anomaly(seen, sound, own.anomaly), *findings]
    findings = sorted(findings, key=lambda finding: -finding.level)[: MAX_EVIDENCE // 2]
    level = findings[0].level if findings else Level.NOTE
    # While a signal is bad, the others are no sign that the fault has gone.
    if level < own.stands.level and len(sound) < len(own.tracks):
        findings.insert(0, Finding(f"before the data went bad, {own.stands.evidence[0]}"))
    else:
        own.stands = Sighting(level, None, (findings[0].text,) if level else ())
    if seen and own.stands.level < Level.WARNING:
        pattern.learn(seen, step_s)
    pattern.admit({name: track for name, track in sound.items() if not track.missed}, regime.age_s)
    return seen, findings


def _notes(regime: Regime, levels: Levels, seen: Comparison | None, span_s: float) -> list[str]:
    notes = []
    if levels.projections:
        name, soonest = min(levels.projections.items(), key=lambda item: item[1].ahead_s)
        notes.append(
            f"if {name} keeps rising at this rate, it reaches {soonest.limit:g} "
            f"(`{soonest.status}`) after about {spoken(soonest.ahead_s)} of running; "
            "wear speeds up, so it may be much sooner"
        )
    if not seen:
        speed = f" for {regime.rpm:.0f} rpm" if regime.rpm else ""
        count = max(map(len, regime.pattern.first.values()), default=0)
        count = FIRST_RECORDS if regime.pattern.columns else count
        notes.append(f"learning the baseline{speed}: {count} of {FIRST_RECORDS} records")
    elif regime.age_s < span_s:
        left = spoken(span_s - regime.age_s)
        notes.append(f"only large changes show for another {left}, while the baseline is learnt")
    return notes


def _reading(
    name: str,
    track: Track,
    time_s: float,
    deviation: Deviation | None,
    projection: Projection | None,
    *,
    anomalous: bool,
) -> SignalReading:
    # A mapping's scale leaves an error in the last digits, as in 3.7600000000000002.
    value = None if track.problem or track.value is None else float(f"{track.value:.15g}")
    return SignalReading(
        name=name,
        value=value,
        unit=track.unit,
        age_s=round(max(time_s - track.time_s, 0), 3) if track.values and track.missed else 0.0,
        baseline=float(f"{track.scale.sent(deviation.baseline):.6g}") if deviation else None,
        deviation=round(deviation.spreads, 1) if deviation else None,
        share=round(deviation.share * anomalous, 2) if deviation else None,
        projection=projection,
    )
