"""Runs payloads through a mapping as the edge would, and says what became of each."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
from pydantic import BaseModel

from shaftwatch.errors import InputError
from shaftwatch.mapping.assembly import Shelf
from shaftwatch.mapping.clock import describe_error
from shaftwatch.mapping.outcome import Measurement, Message
from shaftwatch.mapping.patterns import CAPTURE, id_in
from shaftwatch.mapping.spec import SensorMapping
from shaftwatch.mapping.translator import Progress, Translator
from shaftwatch.recordings.recording import Recording

_FIRST_SAMPLES = 4


class Channel(BaseModel):
    name: str
    samples: int
    sample_rate: float
    unit: str | None
    rms: float
    first: list[float]

    def text(self) -> str:
        return (
            f"{self.name}: {self.samples:,} samples at {self.sample_rate:g} Hz, "
            f"RMS {self.rms:.4g} {self.unit}, from {', '.join(f'{v:.4g}' for v in self.first)}"
        )


class Value(BaseModel):
    name: str
    value: float | None
    unit: str | None

    def text(self) -> str:
        value = "unusable" if self.value is None else f"{self.value:g} {self.unit or ''}"
        return f"{self.name}: {value}".rstrip()


class Made(BaseModel):
    message: str
    measured_at: datetime
    received_at: datetime
    clock_error_s: float | None
    rpm: float | None
    channels: list[Channel] = []
    signals: list[Value] = []

    def text(self) -> str:
        kind, speed = "record" if self.channels else "summary", self.rpm is not None
        head = f"{self.message}: a {kind}, measured at {self.measured_at:%Y-%m-%d %H:%M:%S} UTC"
        lines = [head + (f", at {self.rpm:g} rpm" if speed else "")]
        lines += [describe_error(self.clock_error_s)] if self.clock_error_s else []
        lines += [channel.text() for channel in self.channels]
        return "\n  ".join(lines + [signal.text() for signal in self.signals])


class Unused(BaseModel):
    message: str
    reason: str
    cause: str


class Report(BaseModel):
    topics: list[str]
    messages: int = 0
    records: list[Made] = []
    refused: list[Unused] = []
    ignored: list[Unused] = []
    waiting: list[str] = []
    missing: int = 0

    def text(self) -> str:
        if not self.messages:
            return f"The mapping is valid, and reads {' and '.join(self.topics)}"
        lines = [record.text() for record in self.records]
        lines += [f"{u.message}: {u.reason}: {u.cause}" for u in (*self.ignored, *self.refused)]
        lines += [f"A record waits for more messages: {lack}" for lack in self.waiting]
        lines += [f"The sequence numbers skip {self.missing} message(s)"] * (self.missing > 0)
        return "\n".join(lines)


class Trial:
    """The sensor's id is read from the `topics` that the payloads will come on, if any has it."""

    def __init__(self, mapping: SensorMapping, topics: Sequence[str]) -> None:
        found = (id_in(pattern, topic) for topic in topics for pattern in mapping.patterns)
        self._mapping = mapping.for_sensor(next(filter(None, found), "ID"))
        self._translator = Translator(self._mapping, Progress(), Shelf())
        self._report = Report(topics=self._mapping.filters)

    def default_topic(self) -> str:
        pattern = self._mapping.topic[0]
        if CAPTURE.search(pattern):
            raise InputError(f"the mapping reads levels of its topic, {pattern}: give --topic")
        return pattern.replace("+", "any").removesuffix("/#")

    def take(self, name: str, message: Message) -> None:
        report, outcome = self._report, self._translator.take(message)
        report.messages += 1
        report.missing += outcome.missing
        report.records += [_made(name, each, message.arrived_s) for each in outcome.measurements]
        report.refused += [
            Unused(message=name, reason=r.reason, cause=r.cause) for r in outcome.refusals
        ]
        report.ignored += [Unused(message=name, reason="ignored", cause=c) for c in outcome.ignored]
        if outcome.duplicate:
            report.ignored.append(Unused(message=name, reason="duplicate", cause="it came before"))

    def report(self) -> Report:
        return self._report.model_copy(update={"waiting": self._translator.waiting()})


def _made(name: str, measurement: Measurement, arrived_s: float) -> Made:
    made = Made(
        message=name,
        measured_at=datetime.fromtimestamp(measurement.measured_s, UTC),
        received_at=datetime.fromtimestamp(arrived_s, UTC),
        clock_error_s=measurement.clock_error_s,
        rpm=measurement.rpm,
    )
    if isinstance(content := measurement.content, Recording):
        made.channels = [
            Channel(
                name=channel,
                samples=len(samples),
                sample_rate=content.sample_rate_hz,
                unit=content.unit,
                rms=float(samples.std(dtype=np.float64)),
                first=samples[:_FIRST_SAMPLES].tolist(),
            )
            for channel, samples in zip(content.channels, content.samples.T, strict=True)
        ]
    else:
        made.signals = [
            Value(name=s.name, value=s.value if math.isfinite(s.value) else None, unit=s.unit)
            for s in content.signals
        ]
    return made
