"""A candidate against the current version: how often they agree, and where they do not."""

from collections import defaultdict
from collections.abc import Sequence

from pydantic import AwareDatetime, BaseModel, Field
from sqlalchemy import Connection

from shaftwatch.errors import ConflictError, NotFoundError
from shaftwatch.messages.releases import ListedVersion, find_version
from shaftwatch_services.monitor.tallies import (
    MAX_EXAMPLES,
    Counts,
    DevicePair,
    LabelPair,
    Tally,
    last_rival,
    read_tallies,
)
from shaftwatch_services.runtime.directory.view import View


class Example(BaseModel):
    device: str = Field(examples=["pump-01"])
    measured_at: AwareDatetime


class Disagreement(LabelPair):
    devices: int
    examples: list[Example] = Field(description="The latest few, newest first.")


class DeviceTally(Tally):
    name: str = Field(examples=["pump-01"])
    did: str


class Comparison(Counts):
    current: ListedVersion
    candidate: ListedVersion
    agreement: float | None = Field(description="Null until a record is compared.", examples=[0.98])
    disagreements: list[Disagreement] = Field(description="The commonest first.")
    device_count: int
    devices: list[DeviceTally] = Field(description="Those that disagree or fail most come first.")
    edge_problems: list[str] = Field([], description="A refused candidate is named here.")


def compare(
    connection: Connection, view: View, listed: Sequence[ListedVersion], reference: str, limit: int
) -> Comparison:
    current, candidate = _rivals(connection, listed, reference)
    devices = [
        DeviceTally(**dict(tally), name=view.profiles[scid].name, did=view.did(scid))
        for scid, tally in read_tallies(connection, candidate, current.version).items()
        if scid in view.profiles
    ]
    devices.sort(key=lambda d: (d.agreed - d.compared - d.unreadable - d.failed, d.name))
    totals = {name: sum(getattr(d, name) for d in devices) for name in Counts.model_fields}
    return Comparison(
        **totals,
        current=current,
        candidate=candidate,
        agreement=totals["agreed"] / totals["compared"] if totals["compared"] else None,
        disagreements=_by_labels(devices),
        device_count=len(devices),
        devices=devices[:limit],
    )


def _rivals(
    connection: Connection, listed: Sequence[ListedVersion], reference: str
) -> tuple[ListedVersion, ListedVersion]:
    """A version that is no longer the candidate is shown against the one that it last met."""
    named = find_version(reference, listed)
    if named is None:
        raise NotFoundError(f"no model is called {reference!r}")
    name, candidate = named.name, find_version(reference, listed, "candidate")
    if candidate is None:
        raise ConflictError(f"{name!r} has no candidate; {name}@N shows an earlier candidate")
    rival = name
    if candidate.role != "candidate":
        rival = f"{name}@{last_rival(connection, candidate) or 0}"
    current = find_version(rival, listed)
    if current is None:
        raise ConflictError(f"{reference} has not run in shadow; `model shadow` starts that")
    return current, candidate


def _by_labels(devices: Sequence[DeviceTally]) -> list[Disagreement]:
    groups: dict[tuple[str, str], dict[str, DevicePair]] = defaultdict(dict)
    for device in devices:
        for pair in device.disagreements:
            groups[pair.current, pair.candidate][device.name] = pair
    found = []
    for (current, candidate), pairs in groups.items():
        seen = sorted((at, name) for name, pair in pairs.items() for at in pair.measured_at)
        found.append(
            Disagreement(
                current=current,
                candidate=candidate,
                records=sum(pair.records for pair in pairs.values()),
                devices=len(pairs),
                examples=[Example(device=n, measured_at=at) for at, n in seen[::-1][:MAX_EXAMPLES]],
            )
        )
    return sorted(found, key=lambda each: -each.records)
