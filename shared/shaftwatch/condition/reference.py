"""Baselines made from one healthy record, for a record that is judged alone."""

import math
from dataclasses import replace
from weakref import WeakKeyDictionary

from shaftwatch.condition.baseline import RATE_BAND, Baseline
from shaftwatch.condition.diagnosis import diagnose
from shaftwatch.condition.examination import Examination, examine
from shaftwatch.condition.nameplate import Nameplate
from shaftwatch.condition.standstill import find_standstill
from shaftwatch.errors import InputError
from shaftwatch.recordings.recording import Recording
from shaftwatch.recordings.sensitivity import calibrate
from shaftwatch.recordings.units import conversion_factor

_Levels = list[dict[str, float]]
# Many files can be compared with one reference. Its levels are kept for as long as it is.
_MEASURED: WeakKeyDictionary[Recording, dict[object, _Levels]] = WeakKeyDictionary()


def baselines_from(
    reference: Recording, examination: Examination, nameplate: Nameplate
) -> list[Baseline]:
    """One for each channel of the examined record. InputError says why the two do not compare."""
    recording, rpm = examination.recording, examination.given_rpm
    known = _MEASURED.setdefault(reference, {})
    key = (
        recording.channels,
        recording.unit,
        recording.sample_rate_hz,
        rpm,
        nameplate.model_dump_json(),
    )
    if key not in known:
        known[key] = _measure(reference, examination, nameplate)
    baselines = []
    for name, levels in zip(recording.channels, known[key], strict=True):
        baselines.append(Baseline(name, recording.unit, recording.sample_rate_hz, rpm))
        baselines[-1].fix([levels])
    return baselines


def _measure(reference: Recording, examination: Examination, nameplate: Nameplate) -> _Levels:
    if nameplate.sensitivity:
        reference = calibrate(reference, nameplate.sensitivity)
    healthy = examine(_like(reference, examination.recording), examination.given_rpm, nameplate)
    diagnosis = diagnose(healthy, nameplate, [None] * len(healthy.channels))
    problems = [*diagnosis.defects, find_standstill(healthy, silent=False)]
    if problems[0]:
        raise InputError(f"the baseline cannot be used: {problems[0]}")
    return [own.levels for own in diagnosis.channels]


def _like(reference: Recording, recording: Recording) -> Recording:
    """The reference in the record's unit and order of channels: by name, else by position."""
    if not math.isclose(reference.sample_rate_hz, recording.sample_rate_hz, rel_tol=RATE_BAND):
        raise InputError(
            f"the baseline is sampled at {reference.sample_rate_hz:g} Hz, "
            f"but the record at {recording.sample_rate_hz:g} Hz"
        )
    samples = reference.samples
    if set(recording.channels) <= set(reference.channels):
        samples = samples[:, [reference.channels.index(name) for name in recording.channels]]
    elif len(reference.channels) != len(recording.channels):
        raise InputError(
            f"the baseline has the channels {', '.join(reference.channels)}, "
            f"but the record has {', '.join(recording.channels)}"
        )
    if reference.unit and recording.unit:
        try:
            samples = samples * conversion_factor(reference.unit, recording.unit)
        except InputError:
            raise InputError(
                f"the baseline is in {reference.unit}, but the record in {recording.unit}"
            ) from None
    elif reference.unit != recording.unit:
        raise InputError("only one of the baseline and the record states its unit: give --unit")
    return replace(reference, samples=samples, unit=recording.unit, channels=recording.channels)
