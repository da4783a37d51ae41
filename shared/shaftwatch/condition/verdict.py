"""One status and one fault from all the findings."""

from collections.abc import Sequence

from shaftwatch.condition.advice import advise
from shaftwatch.condition.diagnosis import Diagnosis
from shaftwatch.condition.findings import LEVEL_STATUSES, Finding, Level
from shaftwatch.condition.memory import Memory
from shaftwatch.condition.persistence import Sighting
from shaftwatch.condition.readings import Opinion
from shaftwatch.condition.states import STATUSES, Fault, Status, Verdict

# Enough for an analyst, and it bounds a result with 64 channels.
MAX_EVIDENCE = 12


def conclude(
    diagnosis: Diagnosis,
    defects: Sequence[str],
    opinion: Opinion | None,
    memory: Memory | None,
    *,
    cleared: bool,
    notes: Sequence[str],
) -> Verdict:
    """`cleared` says that enough was looked at for no finding to mean `healthy`."""
    findings = list(diagnosis.findings)
    if opinion and opinion.status == "sensor_fault":
        defects = [*defects, opinion.finding.text]
    elif opinion:
        findings.insert(0, opinion.finding)
    findings.sort(key=lambda finding: (-finding.level, -finding.strength))
    seen = _sight(findings, diagnosis.complete)
    # A broken record that shows nothing is no sign that the fault has gone.
    stands = memory.confirm(seen) if memory and (seen.level or not defects) else seen

    evidence = [finding.text for finding in findings if finding.level <= stands.level]
    evidence += [
        f"not confirmed by other records: {finding.text}"
        for finding in findings
        if finding.level > stands.level
    ]
    if seen.level < stands.level or (stands.fault and seen.fault != stands.fault):
        earlier = [line for line in stands.evidence if line not in seen.evidence]
        evidence = [f"in a recent record, {line}" for line in earlier] + evidence

    model_clears = bool(opinion and opinion.status == "healthy")
    status: Status
    fault = stands.fault
    if defects and stands.level < Level.WARNING:
        status, fault = "sensor_fault", None
    elif stands.level:
        status = LEVEL_STATUSES[stands.level]
    else:
        status = "healthy" if cleared or model_clears else "learning"
        fault = "none" if diagnosis.complete or model_clears else None
        if diagnosis.complete and not seen.level:
            evidence.insert(0, "no fault found in the spectrum or the envelope")
    if memory and stands.level and (wear := memory.life.describe()):
        notes = [wear, *notes]
    lines = [*defects[: MAX_EVIDENCE // 2], *evidence][:MAX_EVIDENCE]
    return _verdict(status, fault, [*lines, *notes, *diagnosis.notes], opinion)


def at_least[V: Verdict](verdict: V, stands: Sighting, source: str) -> V:
    """On a sensor that sends both waveforms and summaries, neither clears what the other shows."""
    if not stands.level or verdict.status == "stopped":
        return verdict
    status = min(verdict.status, LEVEL_STATUSES[stands.level], key=STATUSES.index)
    fault = stands.fault or (None if verdict.fault == "none" else verdict.fault)
    lines = [f"in {source}, {line}" for line in stands.evidence or ["a fault stood"]]
    evidence = lines + verdict.evidence if status != verdict.status else verdict.evidence + lines
    changes = {"status": status, "fault": fault, "evidence": evidence}
    return verdict.model_copy(update=changes | {"advice": advise(status, fault)})


def unjudged(status: Status, reason: str, opinion: Opinion | None = None) -> Verdict:
    return _verdict(status, None, [reason], opinion)


def _sight(findings: Sequence[Finding], judged: bool) -> Sighting:
    """`judged` says that faults were looked for, so that an alarm with no name is `unclear`."""
    alarms = [finding for finding in findings if finding.level]
    if not alarms:
        return Sighting(Level.NOTE, None, ())
    naming = [finding for finding in alarms if finding.fault]
    best = max(naming, key=lambda f: (f.fault != "unclear", f.strength), default=None)
    fault: Fault | None = best.fault if best else "unclear" if judged else None
    texts = dict.fromkeys(finding.text for finding in (alarms[0], best or alarms[0]))
    return Sighting(alarms[0].level, fault, tuple(texts))


def _verdict(
    status: Status, fault: Fault | None, evidence: list[str], opinion: Opinion | None
) -> Verdict:
    return Verdict(
        status=status,
        fault=fault,
        evidence=evidence,
        advice=advise(status, fault),
        state=opinion.state if opinion else None,
        forecast=list(opinion.forecast) if opinion else [],
    )
