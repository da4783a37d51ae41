"""What another model says of a record that has been assessed. It changes nothing."""

import math
from dataclasses import replace

from shaftwatch.condition.assessment import Case, consult_models
from shaftwatch.condition.states import State
from shaftwatch.errors import InputError
from shaftwatch.inference.model import WaveformModel
from shaftwatch.trend.model import TrendModel
from shaftwatch.trend.outlook import foresee


def read_again(case: Case, model: WaveformModel, limit_s: float) -> tuple[State, float]:
    """The state in the record's first `limit_s`, one window at least, and the seconds read.

    There is no rollforward. InputError says why this model cannot read the record.
    """
    recording, manifest = case.subject.recording, model.bundle.manifest
    window_s = manifest.window / manifest.sample_rate_hz
    count = math.ceil(max(limit_s // window_s, 1) * window_s * recording.sample_rate_hz) + 1
    start = replace(recording, samples=recording.samples[:count])
    [opinion] = consult_models([replace(case.subject, recording=start, model=model)], steps=0)
    assert opinion
    if opinion.state is None:
        raise InputError(opinion.finding.text)
    return opinion.state, start.duration_s


def foresee_again(case: Case, model: TrendModel) -> State:
    """The status at the forecast's furthest step, for a record that has a trend forecast."""
    assert case.question
    [outlook] = foresee(model, [replace(case.question, explained=False)])
    furthest = outlook.forecast[-1]
    return State(label=furthest.label, probability=furthest.probability)
