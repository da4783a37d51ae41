"""The one call that turns records into assessments."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from shaftwatch.condition.baseline import FIRST_RECORDS, Baseline
from shaftwatch.condition.diagnosis import Diagnosis, diagnose
from shaftwatch.condition.examination import Examination, examine_all, is_vibration
from shaftwatch.condition.findings import Finding, Level
from shaftwatch.condition.memory import Memory
from shaftwatch.condition.nameplate import DEFAULT_LEARNING_DAYS, Nameplate
from shaftwatch.condition.readings import Opinion, judge_reading
from shaftwatch.condition.reference import baselines_from
from shaftwatch.condition.severity import zone_of
from shaftwatch.condition.standstill import find_standstill, is_only_noise
from shaftwatch.condition.states import Assessment, ChannelLevel, Verdict
from shaftwatch.condition.verdict import at_least, conclude, unjudged
from shaftwatch.errors import InputError
from shaftwatch.recordings.recording import Recording, Samples
from shaftwatch.recordings.selection import select_channels
from shaftwatch.recordings.sensitivity import calibrate
from shaftwatch.trend.indicators import inherit_wear, measure_point
from shaftwatch.trend.life import MIN_RECORDS
from shaftwatch.trend.outlook import Question, foresee, has_outlook

if TYPE_CHECKING:  # ONNX Runtime is loaded only where a model runs
    from shaftwatch.inference.model import WaveformModel
    from shaftwatch.trend.model import TrendModel

DEFAULT_STEPS = 4
_DAY_S = 24 * 3600


@dataclass(frozen=True)
class Subject:
    """A record and what is known of its machine.

    `channel` names those to assess; None takes all. `rpm` is the measured speed, which takes
    the place of the nameplate's.

    With a `memory`, the record is the device's next one, taken at `time_s`, and the assessment
    changes that memory, whose life `trend` rolls forward. Without, the record is judged alone, and
    `reference` can give a healthy record to compare it with.
    """

    recording: Recording
    model: WaveformModel | None = None
    channel: str | None = None
    rpm: float | None = None
    nameplate: Nameplate = field(default_factory=Nameplate)
    reference: Recording | None = None
    memory: Memory | None = None
    time_s: float = 0.0
    learning_days: float = DEFAULT_LEARNING_DAYS
    trend: TrendModel | None = None

    @property
    def speed(self) -> float | None:
        return self.nameplate.rpm if self.rpm is None else self.rpm


@dataclass(frozen=True)
class Case:
    """An assessment, with the record as it was seen and measured, and the trend's question."""

    subject: Subject
    assessment: Assessment
    examination: Examination | None = None
    question: Question | None = None


def assess(subjects: Sequence[Subject], steps: int = DEFAULT_STEPS) -> list[Assessment]:
    """Assess each record, in order. Records that share a model go through it as one batch.

    Only a `reference` that cannot serve raises InputError. Any other problem is in the result.
    """
    return [case.assessment for case in assess_cases(subjects, steps)]


def assess_cases(subjects: Sequence[Subject], steps: int) -> list[Case]:
    """As `assess`, keeping what a second opinion or a plot needs."""
    screened = [_screen(subject) for subject in subjects]
    opinions = consult_models([subject for subject, _ in screened], steps)
    examinations = examine_all(
        [(each.recording, each.speed, each.nameplate) for each, _ in screened]
    )
    cases: list[Case] = []
    questions: dict[TrendModel, dict[int, Question]] = defaultdict(dict)
    for (subject, problems), examination, opinion in zip(
        screened, examinations, opinions, strict=True
    ):
        cases.append(Case(subject, _assess(subject, examination, opinion, problems), examination))
        # Asked now, since a later record of the same device moves its life on.
        life = subject.memory.life if subject.memory else None
        if subject.trend and life and has_outlook(life, cases[-1].assessment):
            questions[subject.trend][len(cases) - 1] = Question.about(life, subject.trend)
    for trend, batch in questions.items():
        for index, outlook in zip(batch, foresee(trend, list(batch.values())), strict=True):
            case = cases[index]
            cases[index] = Case(
                case.subject, outlook.added_to(case.assessment), case.examination, batch[index]
            )
    return cases


def _screen(subject: Subject) -> tuple[Subject, list[str]]:
    """The subject with its channel chosen and calibrated, and what of its settings is unusable."""
    recording, nameplate, problems = subject.recording, subject.nameplate, []
    try:
        if subject.channel is not None:
            recording = select_channels(recording, subject.channel)
        if nameplate.sensitivity:
            recording = calibrate(recording, nameplate.sensitivity)
    except InputError as error:
        problems.append(f"the record cannot be read: {error}")
    try:
        nameplate.orders()
    except InputError as error:
        problems.append(f"the profile cannot be used: {error}")
        nameplate = nameplate.model_copy(update={"bearing": None})
    model = None if problems or subject.rpm == 0 else subject.model
    return replace(subject, recording=recording, nameplate=nameplate, model=model), problems


def consult_models(subjects: Sequence[Subject], steps: int) -> list[Opinion | None]:
    opinions: list[Opinion | None] = [None] * len(subjects)
    batches: dict[WaveformModel, dict[int, Samples]] = defaultdict(dict)
    for index, subject in enumerate(subjects):
        if subject.model:
            try:
                batches[subject.model][index] = subject.model.prepare(subject.recording)
            except InputError as error:
                refusal = Finding(f"the record cannot be read: {error}")
                opinions[index] = Opinion("sensor_fault", refusal)
    for model, batch in batches.items():
        for index, reading in zip(batch, model.read(list(batch.values()), steps), strict=True):
            opinions[index] = judge_reading(reading, model.bundle.manifest.healthy_labels)
    return opinions


def _assess(
    subject: Subject, examination: Examination, opinion: Opinion | None, problems: list[str]
) -> Assessment:
    recording, nameplate, memory = subject.recording, subject.nameplate, subject.memory
    rpm = subject.speed
    baselines: Sequence[Baseline | None] = [None] * len(recording.channels)
    if subject.reference is not None:
        baselines = baselines_from(subject.reference, examination, nameplate)
    elif memory and rpm != 0:
        baselines = [memory.baseline(name, recording, rpm) for name in recording.channels]
    diagnosis = diagnose(examination, nameplate, baselines)

    usable = all(channel.usable for channel in examination.channels)
    if not usable:
        # A model would read a dropout as some state of the machine.
        opinion = None
    standstill = "the speed is 0 rpm" if rpm == 0 else None
    if usable and not problems and not any(f.level for f in diagnosis.findings):
        silent = all(channel.silent for channel in diagnosis.channels)
        standstill = standstill or find_standstill(examination, silent)
        if opinion and opinion.status == "stopped":
            standstill = opinion.finding.text
    if memory:
        memory.life.clock.tick(subject.time_s, recording.duration_s, stopped=bool(standstill))
    defects = [*problems, *diagnosis.defects]
    if standstill:
        verdict = unjudged("stopped", standstill, opinion)
    elif memory:
        verdict = _follow(subject, memory, examination, diagnosis, baselines, opinion, defects)
    else:
        steady = not any(channel.unsteady for channel in examination.channels)
        cleared = steady and (subject.reference is not None or diagnosis.complete)
        verdict = conclude(diagnosis, defects, opinion, None, cleared=cleared, notes=[])
    return _with_measurements(verdict, examination, diagnosis, nameplate)


def _follow(
    subject: Subject,
    memory: Memory,
    examination: Examination,
    diagnosis: Diagnosis,
    baselines: Sequence[Baseline | None],
    opinion: Opinion | None,
    defects: Sequence[str],
) -> Verdict:
    """Judge the record as the next of its device's life, and learn from it."""
    life, point = memory.life, None
    trended = is_vibration(subject.recording.unit)
    if trended:
        steady = [
            own.steady_levels(channel)
            for channel, own in zip(examination.channels, diagnosis.channels, strict=True)
        ]
        point = measure_point(steady, baselines)
    diagnosis = replace(diagnosis, findings=(*diagnosis.findings, *life.add(point)))
    waiting = _learn(subject, examination, diagnosis, baselines, opinion)
    notes = [waiting] if waiting else []
    if trended and subject.trend and not life.ready:
        needed = FIRST_RECORDS + MIN_RECORDS
        notes.append(f"too little history for a trend forecast, which takes {needed} records")
    verdict = conclude(diagnosis, defects, opinion, memory, cleared=not waiting, notes=notes)
    if memory.summaries:
        verdict = at_least(verdict, memory.summaries.stands, "the last summary")
    return verdict.model_copy(update={"indicators_db": point.indicators_db() if point else None})


def _learn(
    subject: Subject,
    examination: Examination,
    diagnosis: Diagnosis,
    baselines: Sequence[Baseline | None],
    opinion: Opinion | None,
) -> str | None:
    """Teach the baselines this record. If it could not be compared with them yet, say why."""
    waiting = None
    named = bool(opinion and opinion.finding.level >= Level.WARNING)
    wear_db = subject.memory.life.standing_wear_db if subject.memory else 0.0
    for channel, own, baseline in zip(
        examination.channels, diagnosis.channels, baselines, strict=True
    ):
        if baseline is None:
            continue
        was_usable = baseline.usable
        if not was_usable and is_only_noise(channel, examination.recording.unit):
            waiting = "no baseline is learnt from flat noise: the machine may be standing still"
            continue
        if levels := own.steady_levels(channel):
            span_s = subject.learning_days * _DAY_S
            baseline.learn(levels, subject.time_s, own.alarmed or named, span_s)
        if wear_db and baseline.usable and not was_usable:
            inherit_wear(baseline, wear_db)
        if not baseline.usable:
            speed = f" for {baseline.rpm:.0f} rpm" if baseline.rpm else ""
            count = f"{len(baseline.recent)} of {FIRST_RECORDS} records"
            waiting = f"learning the baseline{speed}: {count}"
    return waiting


def _with_measurements(
    verdict: Verdict, examination: Examination, diagnosis: Diagnosis, nameplate: Nameplate
) -> Assessment:
    recording, shaft, limits = examination.recording, examination.shaft, nameplate.limits_mm_s()
    channels = [
        ChannelLevel(
            name=channel.name, rms=float(f"{channel.rms:.6g}"), velocity_rms_mm_s=own.velocity_mm_s
        )
        for channel, own in zip(examination.channels, diagnosis.channels, strict=True)
    ]
    velocities = (own.velocity_mm_s for own in diagnosis.channels)
    velocity_mm_s = max((each for each in velocities if each is not None), default=None)
    graded = limits is not None and velocity_mm_s is not None and verdict.status != "stopped"
    measurements = {
        "velocity_rms_mm_s": velocity_mm_s,
        "iso_zone": zone_of(velocity_mm_s or 0, limits) if limits and graded else None,
        "shaft_rpm": round(shaft.hz * 60, 1) if shaft and shaft.confirmed else None,
    }
    return Assessment(
        **(vars(verdict) | measurements),
        channels=channels,
        unit=recording.unit,
        sample_rate_hz=recording.sample_rate_hz,
        duration_s=recording.duration_s,
    )
