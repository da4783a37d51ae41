"""What the monitor's routes answer."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field

from shaftwatch.condition.states import ChannelLevel, Status, Verdict
from shaftwatch.identity.documents import Last
from shaftwatch.messages.profiles import Profile
from shaftwatch.messages.releases import ModelVersion
from shaftwatch.messages.results import EdgeCounts
from shaftwatch_services.runtime.schemas import EXAMPLE_DID, WitnessState

StatusCounts = dict[Status, int]
_EXAMPLE_COUNTS = {"warning": 1, "healthy": 7}


class Health(Verdict, frozen=True):
    """A device's current condition. When it is `stale`, the other fields are the last known."""

    did: str = Field(examples=[EXAMPLE_DID])
    name: str = Field(examples=["pump-01"])
    site: str = Field(examples=["north"])
    line: str = Field(examples=["cooling"])
    records: int = Field(0, description="How many were assessed.", examples=[1440])
    measured_at: AwareDatetime | None = Field(None, description="By the device's clock.")
    received_at: AwareDatetime | None = Field(None, description="By the edge's clock.")
    channels: tuple[ChannelLevel, ...] = ()
    unit: str | None = Field(None, examples=["g"])
    model: ModelVersion | None = None
    trend_model: ModelVersion | None = None
    attested_by: Literal["device"] | None = Field(None, description="Whose key signed the samples.")
    edge_did: str | None = None
    revoked: Literal["deactivated", "barred"] | None = Field(
        None, description="Its DID is deactivated, or the administrator has barred it."
    )
    last_frame: Last | None = Field(None, description="The end of the record that this is from.")


class Device(Health, frozen=True):
    profile: Profile
    keys: dict[str, str] = Field(description="The keys that may sign now, as Multikeys, by key id.")
    frames: EdgeCounts = Field(description="Frames on its topic that gave no result.")


class Registered(BaseModel):
    name: str = Field(examples=["pump-01"])
    did: str | None = Field(examples=[EXAMPLE_DID])


class Line(BaseModel):
    line: str = Field(examples=["cooling"])
    counts: StatusCounts = Field(examples=[_EXAMPLE_COUNTS])


class Site(BaseModel):
    site: str = Field(examples=["north"])
    counts: StatusCounts = Field(examples=[_EXAMPLE_COUNTS])
    lines: list[Line]


class Fleet(BaseModel):
    devices: int = Field(description="Revoked ones are in no other field.", examples=[8])
    revoked: int
    counts: StatusCounts = Field(examples=[_EXAMPLE_COUNTS])
    sites: list[Site]
    attention: list[Health] = Field(description="Most urgent first.")
    refused: dict[str, int] = Field(
        description="Frames that the edges refused, by reason.", examples=[{"bad_signature": 2}]
    )


class Edge(BaseModel):
    did: str
    keys: dict[str, str] = Field(description="Its key as a Multikey, by key id.")
    online: bool = Field(description="It has reported lately, and is subscribed at its broker.")
    reported_at: AwareDatetime | None = None
    backlog: int = Field(0, description="Results that it has not delivered yet.")
    ledger_size: int = Field(0, description="How much of the ledger it trusts.")
    problems: list[str] = Field([], description="What it refuses or cannot reach.")
    frames: EdgeCounts = EdgeCounts()


class LedgerState(BaseModel):
    key: str = Field(description="The registry's verifier key, as the monitor has pinned it.")
    size: int = Field(description="How much of the ledger the monitor has verified.")
    checkpoint: str | None = Field(description="The last one that the monitor accepted.")
    problem: str | None = Field(description="Why the monitor cannot follow it now.")
    witnesses: list[WitnessState]


class BrokerLogin(BaseModel):
    host: str | None = Field(description="Null means the host that this API is on.")
    port: int = Field(examples=[1883])
    tls: bool
    username: str | None = Field(examples=["publisher"])
    password: str | None
