"""Counts what candidates say in shadow, so that a comparison never reads the history."""

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

from pydantic import AwareDatetime, BaseModel, Field
from sqlalchemy import Connection, select, tuple_

from shaftwatch.messages.releases import ModelVersion
from shaftwatch.messages.results import Result, Shadow
from shaftwatch_services.monitor.tables import tallies
from shaftwatch_services.runtime.database import upsert

MAX_EXAMPLES = 3
_KEY = ("name", "candidate", "current", "scid")


class Counts(BaseModel):
    """Records on which the current version named a state."""

    compared: int = 0
    agreed: int = Field(0, description="Of those compared, how many got the same label.")
    skipped: int = Field(0, description="The edge had no time to spare for the candidate.")
    unreadable: int = Field(0, description="The candidate could not read them.")
    failed: int = Field(0, description="The candidate failed on them.")


class LabelPair(BaseModel):
    current: str = Field(examples=["healthy"])
    candidate: str = Field(examples=["outer_race"])
    records: int = 0


class DevicePair(LabelPair):
    measured_at: list[AwareDatetime] = Field([], description="The latest few, newest first.")


class Tally(Counts):
    """One device's."""

    disagreements: list[DevicePair] = Field([], description="The commonest first.")
    problem: str | None = Field(None, description="Why it last could not read a record, or failed.")

    def add(self, shadow: Shadow, measured_at: datetime) -> None:
        setattr(self, shadow.outcome, getattr(self, shadow.outcome) + 1)
        self.problem = shadow.problem or self.problem
        if shadow.state is None:
            return
        labels = shadow.current_label, shadow.state.label
        if labels[0] == labels[1]:
            self.agreed += 1
            return
        pair = next((p for p in self.disagreements if (p.current, p.candidate) == labels), None)
        if pair is None:
            self.disagreements.append(pair := DevicePair(current=labels[0], candidate=labels[1]))
        pair.records += 1
        pair.measured_at = sorted([*pair.measured_at, measured_at], reverse=True)[:MAX_EXAMPLES]
        self.disagreements.sort(key=lambda pair: -pair.records)


def count_shadows(connection: Connection, by_device: Mapping[str, Sequence[Result]]) -> None:
    """Call it in the transaction that first stores these results, so that each counts once."""
    said = [
        ((shadow.model.name, shadow.model.version, shadow.current_version, scid), shadow, result)
        for scid, results in by_device.items()
        for result in results
        for shadow in result.shadows
    ]
    if not said:
        return
    wanted = tuple_(*tallies.c[_KEY]).in_({key for key, _, _ in said})
    found: dict[tuple[object, ...], Tally] = defaultdict(Tally)
    for text, *stored in connection.execute(select(*tallies.c["tally", *_KEY]).where(wanted)):
        found[tuple(stored)] = Tally.model_validate_json(text)
    for key, shadow, result in said:
        found[key].add(shadow, result.measured_at)
    rows = [
        dict(zip(_KEY, key, strict=True), counted_at=time.time(), tally=tally.model_dump_json())
        for key, tally in found.items()
    ]
    upsert(connection, tallies, rows)


def last_rival(connection: Connection, candidate: ModelVersion) -> int | None:
    """The version that it last ran beside."""
    query = select(tallies.c.current).filter_by(name=candidate.name, candidate=candidate.version)
    current: int | None = connection.scalar(query.order_by(tallies.c.counted_at.desc()).limit(1))
    return current


def read_tallies(connection: Connection, candidate: ModelVersion, current: int) -> dict[str, Tally]:
    """By SCID."""
    query = select(*tallies.c["scid", "tally"]).filter_by(
        name=candidate.name, candidate=candidate.version, current=current
    )
    return {scid: Tally.model_validate_json(text) for scid, text in connection.execute(query)}
