"""One transaction of the edge: messages in, results in the outbox."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from shaftwatch.condition.assessment import Case, Subject
from shaftwatch.condition.states import STATUSES, Assessment
from shaftwatch.durations import from_microseconds
from shaftwatch.errors import InputError, VerificationError
from shaftwatch.inference.model import WaveformModel
from shaftwatch.link.packets import Packet
from shaftwatch.mapping.clock import describe_error
from shaftwatch.mapping.outcome import Message
from shaftwatch.messages import topics
from shaftwatch.messages.envelope import Envelope, UnsignedError
from shaftwatch.messages.frames import MAX_FRAME_BYTES, Frame, check_values
from shaftwatch.messages.profiles import Profile
from shaftwatch.messages.results import Place, Result, Shadow, result_id
from shaftwatch.recordings.recording import Recording
from shaftwatch.summaries.assessment import assess_summary
from shaftwatch.summaries.summary import Summary
from shaftwatch.trend.model import TrendModel
from shaftwatch_services.edge import counters, quarantine, records, results, waveforms
from shaftwatch_services.edge.cores import assess_spread
from shaftwatch_services.edge.counters import Reason, RefusedError, Tally
from shaftwatch_services.edge.gateway import Gateway
from shaftwatch_services.edge.links import Links
from shaftwatch_services.edge.memories import Memories
from shaftwatch_services.edge.quarantine import Arrival
from shaftwatch_services.edge.records import Record
from shaftwatch_services.edge.sensors import Sensors
from shaftwatch_services.edge.shadows import Shadows
from shaftwatch_services.edge.streams import Streams
from shaftwatch_services.edge.sync import Knowledge
from shaftwatch_services.runtime.directory.view import (
    RetiredKeyError,
    RevokedError,
    UnknownSignerError,
    UnwitnessedError,
    WrongRoleError,
)
from shaftwatch_services.runtime.settings import Settings

# Records are assessed together until they hold this many samples a core, which bounds memory.
MAX_BATCH_VALUES = 1 << 19
# What a summary counts as, with its result.
SUMMARY_VALUES = 1 << 12
_NO_PROFILE = Profile(name="unknown")
_REASONS: dict[type[InputError], Reason] = {
    UnsignedError: "unsigned",
    WrongRoleError: "wrong_role",
    VerificationError: "bad_signature",
    RevokedError: "revoked",
    RetiredKeyError: "retired_key",
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outgoing:
    """An MQTT message to publish once the transaction is committed."""

    topic: str
    payload: bytes
    retain: bool = False


def _check_samples(frame: Frame) -> None:
    try:
        check_values(frame.values())
    except InputError:
        raise RefusedError("non_finite") from None


def _flagged(assessment: Assessment, failure: str) -> Assessment:
    status = min(assessment.status, "watch", key=STATUSES.index)
    evidence = [f"{failure}; see the edge's log", *assessment.evidence]
    return assessment.model_copy(update={"status": status, "evidence": evidence})


class Intake:
    def __init__(
        self,
        connection: Connection,
        knowledge: Knowledge,
        edge_did: str,
        settings: Settings,
        shadows: Shadows,
        cores: int = 1,
    ) -> None:
        self._connection, self._knowledge, self._cores = connection, knowledge, cores
        self._edge_did, self._settings, self._shadows = edge_did, settings, shadows
        self._tally = Tally()
        self._streams = Streams(connection, self._tally)
        self._links = Links(connection, knowledge.link_watch)
        self._records: list[Record] = []
        self._values = 0
        self._replies: list[Outgoing] = []
        self._health: dict[str, str] = {}
        # The device of each result.
        self.assessed: list[str] = []

    def take(self, arrival: Arrival) -> None:
        """Follow one frame from its signature to its record. A refusal is counted, not raised."""
        scid = arrival.scid
        try:
            opened = self._open(arrival)
            if opened is None or not self._streams.admit(scid, *opened):
                return
            # Not its time, nor its repeats: records are back-dated, and resent, by design.
            frame, size = opened[0], len(arrival.message)
            self._links.heard(
                scid, Packet(arrival.at, frame.seq, size_bytes=size, epoch=frame.epoch)
            )
            # After its number is used, so that a bad sample never holds back the confirmations.
            _check_samples(frame)
            whole = records.collect(self._connection, self._tally, scid, *opened, arrival.at)
        except RefusedError as refusal:
            # Anyone can make up a topic, so only registered devices get counters of their own.
            owner = scid if scid in self._knowledge.view.profiles else ""
            self._tally[owner, refusal.reason] += refusal.frames
            return
        if whole:
            first, recording = whole
            place = (first.epoch, first.seq, first.time_us)
            self._add(Record(scid, recording, *place, arrival.at, first.rpm, first.parts))

    def take_mapped(self, gateway: Gateway, messages: Sequence[Message], now_s: float) -> None:
        """Follow unsigned messages to their records, and give up bursts that are overdue."""
        sensors = Sensors(self._connection, self._tally, gateway)
        for message in messages:
            if (scid := gateway.sensor_on(message.topic)) is None:
                self._tally["", "unknown_device"] += 1
                continue
            outcome = sensors.take(scid, message)
            for packet in outcome.packets:
                self._links.heard(scid, packet)
            self._replies += [Outgoing(*reply) for reply in outcome.replies]
            for measurement in outcome.measurements:
                self._add(sensors.record(scid, measurement, message.arrived_s))
        sensors.save(now_s)

    def finish(self) -> list[Outgoing]:
        """Write all that is left, and return what to publish after the commit."""
        self._assess()
        self._links.save()
        counters.save(self._connection, self._tally)
        health = [
            Outgoing(topics.HEALTH + s, text.encode(), True) for s, text in self._health.items()
        ]
        return (
            self._replies
            + health
            + [
                Outgoing(topics.CONFIRMED + scid, confirmation.model_dump_json().encode())
                for scid, confirmation in self._streams.save()
            ]
        )

    def _open(self, arrival: Arrival) -> tuple[Frame, bytes] | None:
        """The verified frame and its payload, or None if it has to wait in quarantine."""
        if len(arrival.message) > MAX_FRAME_BYTES:
            raise RefusedError("oversized")
        try:
            envelope = Envelope.parse(arrival.message)
            if envelope.scid != arrival.scid:
                raise RefusedError("wrong_topic")
            frame = self._knowledge.view.open(Frame, envelope, "device")
        except UnknownSignerError, UnwitnessedError:
            if not self._knowledge.may_yet_trust(arrival.scid, envelope.key_id, arrival.at):
                raise RefusedError("unknown_device") from None
            quarantine.hold(self._connection, arrival, envelope)
            return None
        except InputError as error:
            raise RefusedError(_REASONS.get(type(error), "malformed")) from None
        return frame, envelope.payload

    def _add(self, record: Record) -> None:
        content = record.content
        self._records.append(record)
        self._values += content.samples.size if isinstance(content, Recording) else SUMMARY_VALUES
        if self._values >= MAX_BATCH_VALUES * self._cores:
            self._assess()

    def _assess(self) -> None:
        batch, self._records, self._values = self._records, [], 0
        if not batch:
            return
        try:
            judged = self._assess_together(batch)
        except SQLAlchemyError:
            # On a full disk SQLite may have rolled back, and would commit what follows by itself.
            raise
        except Exception:
            judged = [self._assess_alone(record) for record in batch]
        cases = {n: case for n, case in enumerate(judged) if isinstance(case, Case)}
        said = self._shadows.run(self._knowledge, [(batch[n].scid, c) for n, c in cases.items()])
        shadows = dict(zip(cases, said, strict=True))
        assessments = (each.assessment if isinstance(each, Case) else each for each in judged)
        made = [
            (record.scid, self._result(record, assessment, shadows.get(n, [])))
            for n, (record, assessment) in enumerate(zip(batch, assessments, strict=True))
        ]
        self._health |= results.store(self._connection, made)
        samples = [(*made[n], case.subject.recording) for n, case in cases.items()]
        waveforms.keep_due(self._connection, samples, self._settings.waveform_every_s)
        self.assessed += [scid for scid, _ in made]

    def _assess_together(self, batch: list[Record], models: bool = True) -> list[Case | Assessment]:
        """A summary has no case. The memories are written only if every record was assessed."""
        profiles, steps = self._knowledge.view.profiles, self._settings.rollforward_steps
        memories = Memories(self._connection, {record.scid for record in batch}, profiles)
        judged, subjects = list[Case | Assessment](), list[Subject]()
        for record in batch:
            profile, time_s = profiles.get(record.scid, _NO_PROFILE), record.time_us / 1e6
            memory = memories.for_record(record.scid, Place(record.epoch, record.seq, time_s))
            if isinstance(record.content, Summary):
                # Its device's earlier waveforms come first.
                judged += assess_spread(subjects, steps, self._cores)
                subjects, days = [], profile.learning_days
                judged.append(
                    assess_summary(record.content, profile, memory, time_s, days, record.rpm)
                )
                continue
            running = self._knowledge.models.get(record.scid)
            model, trend = running and running.model, self._knowledge.trend_of(record.scid).model
            subjects.append(
                Subject(
                    record.content,
                    model if models and isinstance(model, WaveformModel) else None,
                    profile.channel,
                    record.rpm,
                    nameplate=profile,
                    memory=memory,
                    time_s=time_s,
                    learning_days=profile.learning_days,
                    trend=trend if models and isinstance(trend, TrendModel) else None,
                )
            )
        judged += assess_spread(subjects, steps, self._cores)
        memories.save()
        return judged

    def _assess_alone(self, record: Record) -> Case | Assessment:
        """A record that cannot be assessed must not hold up every other device for ever."""
        for models in (True, False):
            try:
                [case] = self._assess_together([record], models)
            except SQLAlchemyError:
                raise
            except Exception:
                log.exception("a record could not be assessed")
                continue
            if models or not isinstance(case, Case):
                return case
            return replace(case, assessment=_flagged(case.assessment, "the model failed"))
        recording = record.content if isinstance(record.content, Recording) else None
        bare = Assessment(
            status="learning",
            evidence=[],
            channels=[],
            unit=recording.unit if recording else None,
            sample_rate_hz=recording.sample_rate_hz if recording else None,
            duration_s=recording.duration_s if recording else 0,
        )
        flagged = _flagged(bare, "the assessment failed")
        return Case(Subject(recording), flagged) if recording else flagged

    def _result(self, record: Record, assessment: Assessment, shadows: list[Shadow]) -> Result:
        view, fields = self._knowledge.view, dict(assessment)
        is_waveform = isinstance(record.content, Recording)
        running = self._knowledge.models.get(record.scid) if is_waveform else None
        if record.clock_error_s:
            fields["evidence"] = [*assessment.evidence, describe_error(record.clock_error_s)]
        foreseen = assessment.remaining_life_s or any(
            s.scale == "trend" for s in assessment.forecast
        )
        link, link_shadows = self._links.judge(record.scid)
        return Result(
            **fields,
            id=result_id(record.scid, record.epoch, record.seq),
            did=view.did(record.scid),
            edge_did=self._edge_did,
            attested_by=record.attested_by,
            model=running.version if running else None,
            trend_model=self._knowledge.trend_of(record.scid).version if foreseen else None,
            measured_at=from_microseconds(record.time_us),
            received_at=datetime.fromtimestamp(record.received_at, UTC),
            clock_error_s=record.clock_error_s,
            epoch=record.epoch,
            seq=record.seq,
            parts=record.parts,
            ledger_size=view.trusted.size,
            ledger_root=view.trusted.root.hex(),
            rpm=record.rpm,
            relearn_at=view.profiles.get(record.scid, _NO_PROFILE).relearn_at,
            link=link,
            shadows=shadows + link_shadows,
        )
