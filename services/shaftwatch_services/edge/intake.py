"""One transaction of the edge: messages in, results in the outbox."""

import logging
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from shaftwatch.condition.assessment import Case, Subject, assess_cases
from shaftwatch.condition.states import STATUSES, Assessment
from shaftwatch.durations import from_microseconds
from shaftwatch.errors import InputError, VerificationError
from shaftwatch.inference.model import WaveformModel
from shaftwatch.messages import topics
from shaftwatch.messages.envelope import Envelope, UnsignedError
from shaftwatch.messages.frames import MAX_FRAME_BYTES, Frame, check_values
from shaftwatch.messages.profiles import Profile
from shaftwatch.messages.results import Place, Result, Shadow, result_id
from shaftwatch.recordings.recording import Recording
from shaftwatch.trend.model import TrendModel
from shaftwatch_services.edge import counters, quarantine, records, results, waveforms
from shaftwatch_services.edge.counters import Reason, RefusedError, Tally
from shaftwatch_services.edge.memories import Memories
from shaftwatch_services.edge.quarantine import Arrival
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

# Records are assessed together until they hold this many samples, which bounds memory.
MAX_BATCH_VALUES = 1 << 20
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


@dataclass(frozen=True)
class _Record:
    scid: str
    first: Frame
    recording: Recording
    received_at: float


def _check_samples(frame: Frame) -> None:
    try:
        check_values(frame.values())
    except InputError:
        raise RefusedError("non_finite") from None


def _flagged(case: Case, failure: str) -> Case:
    assessment = case.assessment
    status = min(assessment.status, "watch", key=STATUSES.index)
    evidence = [f"{failure}; see the edge's log", *assessment.evidence]
    flagged = assessment.model_copy(update={"status": status, "evidence": evidence})
    return replace(case, assessment=flagged)


class Intake:
    def __init__(
        self,
        connection: Connection,
        knowledge: Knowledge,
        edge_did: str,
        settings: Settings,
        shadows: Shadows,
    ) -> None:
        self._connection, self._knowledge = connection, knowledge
        self._edge_did, self._settings, self._shadows = edge_did, settings, shadows
        self._tally = Tally()
        self._streams = Streams(connection, self._tally)
        self._records: list[_Record] = []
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
            # After its number is used, so that a bad sample never holds back the confirmations.
            _check_samples(opened[0])
            whole = records.collect(self._connection, self._tally, scid, *opened, arrival.at)
        except RefusedError as refusal:
            # Anyone can make up a topic, so only registered devices get counters of their own.
            owner = scid if scid in self._knowledge.view.profiles else ""
            self._tally[owner, refusal.reason] += refusal.frames
            return
        if whole:
            first, recording = whole
            self._records.append(_Record(scid, first, recording, arrival.at))
            if sum(record.recording.samples.size for record in self._records) >= MAX_BATCH_VALUES:
                self._assess()

    def finish(self) -> list[Outgoing]:
        """Write all that is left, and return what to publish after the commit."""
        self._assess()
        counters.save(self._connection, self._tally)
        health = [
            Outgoing(topics.HEALTH + s, text.encode(), True) for s, text in self._health.items()
        ]
        return health + [
            Outgoing(topics.CONFIRMED + scid, confirmation.model_dump_json().encode())
            for scid, confirmation in self._streams.save()
        ]

    def _open(self, arrival: Arrival) -> tuple[Frame, bytes] | None:
        """The verified frame and its payload, or None if it has to wait in quarantine."""
        if len(arrival.message) > MAX_FRAME_BYTES:
            raise RefusedError("oversized")
        try:
            envelope = Envelope.parse(arrival.message)
            if envelope.scid != arrival.scid:
                raise RefusedError("wrong_topic")
            frame = self._knowledge.view.open(Frame, envelope, "device")
        except (UnknownSignerError, UnwitnessedError):
            if not self._knowledge.may_yet_trust(arrival.scid, envelope.key_id, arrival.at):
                raise RefusedError("unknown_device") from None
            quarantine.hold(self._connection, arrival, envelope)
            return None
        except InputError as error:
            raise RefusedError(_REASONS.get(type(error), "malformed")) from None
        return frame, envelope.payload

    def _assess(self) -> None:
        batch, self._records = self._records, []
        if not batch:
            return
        try:
            cases = self._assess_together(batch)
        except Exception:
            cases = [self._assess_alone(record) for record in batch]
        owned = [(record.scid, case) for record, case in zip(batch, cases, strict=True)]
        shadows = self._shadows.run(self._knowledge, owned)
        made = [
            (record.scid, self._result(record, case.assessment, said))
            for record, case, said in zip(batch, cases, shadows, strict=True)
        ]
        self._health |= results.store(self._connection, made)
        samples = [(*own, case.subject.recording) for own, case in zip(made, cases, strict=True)]
        waveforms.keep_due(self._connection, samples, self._settings.waveform_every_s)
        self.assessed += [scid for scid, _ in made]

    def _assess_together(self, batch: list[_Record], models: bool = True) -> list[Case]:
        """The memories are written only if every record was assessed."""
        profiles = self._knowledge.view.profiles
        memories = Memories(self._connection, {record.scid for record in batch}, profiles)
        subjects = []
        for record in batch:
            first, profile = record.first, profiles.get(record.scid, _NO_PROFILE)
            running = self._knowledge.models.get(record.scid)
            model, trend = running and running.model, self._knowledge.trend_of(record.scid).model
            place = Place(first.epoch, first.seq, first.time_us / 1e6)
            subjects.append(
                Subject(
                    record.recording,
                    model if models and isinstance(model, WaveformModel) else None,
                    profile.channel,
                    first.rpm,
                    nameplate=profile,
                    memory=memories.for_record(record.scid, place),
                    time_s=place.measured_s,
                    learning_days=profile.learning_days,
                    trend=trend if models and isinstance(trend, TrendModel) else None,
                )
            )
        cases = assess_cases(subjects, self._settings.rollforward_steps)
        memories.save()
        return cases

    def _assess_alone(self, record: _Record) -> Case:
        """A record that cannot be assessed must not hold up every other device for ever."""
        for models in (True, False):
            try:
                [case] = self._assess_together([record], models)
            except SQLAlchemyError:
                raise
            except Exception:
                log.exception("a record could not be assessed")
                continue
            return case if models else _flagged(case, "the model failed")
        recording = record.recording
        bare = Assessment(
            status="learning",
            evidence=[],
            channels=[],
            unit=recording.unit,
            sample_rate_hz=recording.sample_rate_hz,
            duration_s=recording.duration_s,
        )
        return _flagged(Case(Subject(recording), bare), "the assessment failed")

    def _result(self, record: _Record, assessment: Assessment, shadows: list[Shadow]) -> Result:
        view, first = self._knowledge.view, record.first
        running = self._knowledge.models.get(record.scid)
        foreseen = assessment.remaining_life_s or any(
            s.scale == "trend" for s in assessment.forecast
        )
        return Result(
            **dict(assessment),
            id=result_id(record.scid, first.epoch, first.seq),
            did=view.did(record.scid),
            edge_did=self._edge_did,
            attested_by="device",
            model=running.version if running else None,
            trend_model=self._knowledge.trend_of(record.scid).version if foreseen else None,
            measured_at=from_microseconds(first.time_us),
            received_at=datetime.fromtimestamp(record.received_at, UTC),
            epoch=first.epoch,
            seq=first.seq,
            parts=first.parts,
            ledger_size=view.trusted.size,
            ledger_root=view.trusted.root.hex(),
            rpm=first.rpm,
            relearn_at=view.profiles.get(record.scid, _NO_PROFILE).relearn_at,
            shadows=shadows,
        )
