"""Resolving a did:webvh log: the version that was asked for, and its metadata."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from shaftwatch.durations import parse_time
from shaftwatch.errors import NotFoundError, VerificationError
from shaftwatch.identity.proofs import Json, verify_proof
from shaftwatch.identity.webvh import DidState, apply_entry, well_formed

# How far ahead of this clock an entry may be dated. Other resolvers allow as much.
MAX_SKEW = timedelta(minutes=5)


class Version(BaseModel, frozen=True, extra="forbid"):
    """Which version to resolve. With no field, the latest."""

    id: str | None = Field(None, alias="versionId")
    number: int | None = Field(None, alias="versionNumber", ge=1)
    time: Annotated[datetime, BeforeValidator(lambda given: parse_time(str(given)))] | None = Field(
        None, alias="versionTime"
    )

    def matches(self, state: DidState, following: DidState | None) -> bool:
        if self == LATEST:
            return following is None
        in_force = self.time is None or (
            state.time <= self.time and (following is None or self.time < following.time)
        )
        return (
            self.id in (None, state.version_id) and self.number in (None, state.number) and in_force
        )


LATEST = Version()


@dataclass(frozen=True)
class Resolution:
    state: DidState
    metadata: Json


def check_not_ahead(state: DidState, now: datetime) -> None:
    if state.time > now + MAX_SKEW:
        raise VerificationError(f"the log entry is dated in the future, at {state.version_time}")


def resolve_log(
    did: str | None,
    entries: Sequence[Json],
    now: datetime,
    version: Version = LATEST,
    witness_file: Callable[[], list[Json]] = list,
) -> Resolution:
    """Verify a log, which must name `did` if one is given. `witness_file` is read if needed.

    As the method asks, a version before a bad entry still resolves.
    """
    states, failure = list[DidState](), None
    try:
        for entry in entries:
            state = apply_entry(states[-1] if states else None, entry)
            check_not_ahead(state, now)
            states.append(state)
    except VerificationError as error:
        failure = VerificationError(f"version {len(states) + 1} of the DID is invalid: {error}")
    if any(state.parameters.get("witness") for state in states):
        with well_formed("did-witness.json"):
            approved = _count_approved(states, witness_file())
        if approved < len(states):
            failure = VerificationError(f"version {approved + 1} lacks its witnesses' approval")
            del states[approved:]
    if not any(did in (None, state.did) for state in states):
        raise failure or VerificationError("the log does not name the DID that was asked for")
    for state, following in zip(states, [*states[1:], None], strict=True):
        # What follows a bad entry is unknown, so the last good one is found by name only.
        certain = following or not failure or version.id or version.number
        if certain and version.matches(state, following):
            return Resolution(state, _metadata(states[0], state, following))
    raise failure or NotFoundError("the DID has no such version")


def _count_approved(states: list[DidState], witness_file: list[Json]) -> int:
    """How many entries in a row have their witnesses' proofs. A proof approves all before it."""
    numbers = {state.version_id: state.number for state in states}
    reached: dict[str, int] = {}
    for item in witness_file:
        if number := numbers.get(item["versionId"]):
            for proof in item["proof"]:
                witness = "did:key:" + verify_proof({"versionId": item["versionId"]}, proof)
                reached[witness] = max(number, reached.get(witness, 0))
    rule = None
    for state in states:
        # A new list takes over after its entry, unless there was none before.
        if rule := rule or state.parameters.get("witness"):
            count = sum(reached.get(each["id"], 0) >= state.number for each in rule["witnesses"])
            if count < rule["threshold"]:
                return state.number - 1
        rule = state.parameters.get("witness")
    return len(states)


def _metadata(first: DidState, state: DidState, following: DidState | None) -> Json:
    metadata = {
        "versionId": state.version_id,
        "versionTime": state.version_time,
        "created": first.version_time,
        "updated": state.version_time,
        "scid": state.scid,
        "portable": bool(state.parameters.get("portable")),
        "deactivated": state.deactivated,
        "watchers": state.parameters.get("watchers", []),
    }
    if rule := state.parameters.get("witness"):
        metadata["witness"] = rule | {"threshold": str(rule["threshold"])}
    if following:
        metadata |= {"nextVersionId": following.version_id, "nextUpdate": following.version_time}
    return metadata
