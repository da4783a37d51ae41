"""Labelled recordings brought to one rate and unit, and what their labels mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from shaftwatch.errors import InputError
from shaftwatch.inference.conversion import convert
from shaftwatch.inference.manifest import MAX_CHANNELS, UNKNOWN, Signal
from shaftwatch.inference.options import MAX_LABELS
from shaftwatch.recordings.files import blaming
from shaftwatch.recordings.manifest import LabelledRecording
from shaftwatch.recordings.recording import Recording, Samples

# A whole name, perhaps numbered, as in "Normal_2": "not_ok" and "good_shaft_bad_ball" are faults.
_HEALTHY_NAME = re.compile(
    r"(healthy?|normal|nominal|ok|okay|good|baseline|intact|undamaged|none|no ?(fault|defect)"
    r"|fault ?free)( (baseline|bearing|condition|gear|machine|operation|state))?[ \d]*(hp|rpm|hz)?"
)


@dataclass(frozen=True, eq=False)
class Clip:
    """A recording or a part of one, as the model reads it: `signal` is (channels, samples).

    `measurement` is the label before it was rounded to a class. A base model has `kept` the clip.
    """

    signal: Samples
    label: str
    file: str
    group: str | None
    measurement: str | None = None
    kept: bool = False

    def as_recording(self, form: Signal) -> LabelledRecording:
        names = tuple(map(str, range(form.channels)))
        recording = Recording(self.signal.T, form.sample_rate_hz, form.unit, names)
        return LabelledRecording(
            recording, self.measurement or self.label, self.file, self.group, None
        )


def labels_of(given: Sequence[str]) -> tuple[str, ...]:
    labels = tuple(sorted(set(given)))
    if not 2 <= len(labels) <= MAX_LABELS:
        raise InputError(f"training needs 2 to {MAX_LABELS} labels, but the data has {len(labels)}")
    if any(label.lower() == UNKNOWN for label in labels):
        raise InputError(f"the label '{UNKNOWN}' is kept for input unlike the training data")
    return labels


def healthy_among(labels: Sequence[str], given: Sequence[str] | None) -> tuple[str, ...]:
    """The given labels, or else those whose names say that nothing is wrong."""
    if given is None:
        given = [x for x in labels if _HEALTHY_NAME.fullmatch(re.sub(r"[\W_]+", " ", x.lower()))]
    for label in given:
        if label not in labels:
            raise InputError(f"the healthy label {label!r} is not among {', '.join(labels)}")
    return tuple(label for label in labels if label in given)


def common_form(recordings: Sequence[LabelledRecording], window: int) -> Signal:
    """The lowest rate, since every recording covers its band, and the first unit given."""
    channels = recordings[0].recording.samples.shape[1]
    if channels > MAX_CHANNELS:
        raise InputError(f"a model reads at most {MAX_CHANNELS} channels, not {channels}")
    return Signal(
        sample_rate_hz=min(item.recording.sample_rate_hz for item in recordings),
        unit=next((item.recording.unit for item in recordings if item.recording.unit), None),
        channels=channels,
        window=window,
    )


def clip_of(item: LabelledRecording, form: Signal) -> Clip:
    with blaming(item.file):
        signal = convert(item.recording, form)
        if not signal.any():
            raise InputError("the signal is flat")
    return Clip(signal, item.label, item.file, item.group)
