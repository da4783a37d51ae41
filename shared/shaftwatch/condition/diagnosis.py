"""What all the channels of a record show, and what could not be looked for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from shaftwatch.condition.baseline import Baseline
from shaftwatch.condition.channel_diagnosis import ChannelDiagnosis, diagnose_channel
from shaftwatch.condition.examination import Examination, is_vibration
from shaftwatch.condition.findings import Finding
from shaftwatch.condition.nameplate import Nameplate

# In fewer turns, a bearing's lines merge with the shaft's.
MIN_BEARING_TURNS = 10
# Impacts ring at a few kHz. A slower sensor hears only a bearing that is well worn.
RINGING_RATE_HZ = 5000.0
_SILENT = "the signal is under a tenth of its baseline, so the sensor may have come loose"


@dataclass(frozen=True)
class Diagnosis:
    """`defects` are the data's own. `complete` says that the record could have shown a fault."""

    channels: tuple[ChannelDiagnosis, ...]
    findings: tuple[Finding, ...]
    defects: tuple[str, ...]
    notes: tuple[str, ...]
    complete: bool


def diagnose(
    examination: Examination, nameplate: Nameplate, baselines: Sequence[Baseline | None]
) -> Diagnosis:
    obstacle = _obstacle(examination)
    notes = [obstacle] if obstacle else _caveats(examination)
    channels, findings, defects = [], [], []
    for channel, baseline in zip(examination.channels, baselines, strict=True):
        own = diagnose_channel(examination, channel, nameplate, baseline, not obstacle)
        prefix = f"{channel.name}: " if len(baselines) > 1 else ""
        channels.append(own)
        findings += [replace(f, text=prefix + f.text) if prefix else f for f in own.findings]
        notes += own.notes
        if channel.defect or own.silent:
            defects.append(prefix + (channel.defect or _SILENT))
        elif channel.unsteady:
            notes.append("the level changes within the record, as in a start or a stop")
    unique_notes = tuple(dict.fromkeys(notes))
    return Diagnosis(tuple(channels), tuple(findings), tuple(defects), unique_notes, not obstacle)


def _obstacle(examination: Examination) -> str | None:
    """Why no bearing fault can be looked for."""
    recording, shaft, orders = examination.recording, examination.shaft, examination.orders
    if not is_vibration(recording.unit):
        return f"{recording.unit} is not vibration, so it gets no ISO zone and no fault evidence"
    if shaft is None:
        return "the shaft speed is not known, so no fault can be named"
    if examination.turns < MIN_BEARING_TURNS:
        return (
            f"the record is too short to name a bearing fault: it has {examination.turns:.2g} "
            f"turns, and {MIN_BEARING_TURNS} take {MIN_BEARING_TURNS / shaft.hz:.2g} s"
        )
    needed_hz = examination.slowest_rate_hz
    if recording.sample_rate_hz < needed_hz:
        whose = "this bearing's" if orders else "a bearing's"
        return (
            f"the record is too slow for {whose} defect frequencies: they need {needed_hz:.0f} Hz"
        )
    return None


def _caveats(examination: Examination) -> list[str]:
    notes = []
    if examination.recording.sample_rate_hz < RINGING_RATE_HZ:
        notes.append(f"a sensor under {RINGING_RATE_HZ:.0f} Hz misses early bearing faults")
    if examination.shaft and not examination.shaft.confirmed:
        notes.append("no line confirms the shaft speed, so the given one is used")
    return notes
