"""What the monitor's routes answer."""

from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field

from shaftwatch.condition.states import ChannelLevel, Fault, RemainingLife, Status, Verdict, Zone
from shaftwatch.identity.documents import Last
from shaftwatch.link.states import LinkHealth
from shaftwatch.messages.profiles import Profile
from shaftwatch.messages.releases import ModelVersion
from shaftwatch.messages.results import EdgeCounts
from shaftwatch_services.monitor.alarms.schemas import State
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
    clock_error_s: float | None = Field(
        None, description="How far ahead a wrong clock is. `measured_at` then goes by arrival."
    )
    channels: tuple[ChannelLevel, ...] = ()
    unit: str | None = Field(None, examples=["g"])
    model: ModelVersion | None = None
    trend_model: ModelVersion | None = None
    link: LinkHealth | None = Field(None, description="It has no say in the machine's status.")
    attested_by: Literal["device", "gateway"] | None = Field(
        None, description="`device` signed the samples; for `gateway`, the edge vouches for them."
    )
    edge_did: str | None = None
    revoked: Literal["deactivated", "barred"] | None = Field(
        None, description="Its DID is deactivated, or the administrator has barred it."
    )
    last_frame: Last | None = Field(None, description="The end of the record that this is from.")
    out_of_service: bool = Field(False, description="It then raises no alarms.")


class AlarmState(BaseModel):
    id: int
    state: State


class Machine(BaseModel):
    """What the fleet's page shows of a device."""

    did: str
    name: str
    site: str
    line: str
    status: Status
    fault: Fault | None = None
    remaining_life_s: RemainingLife | None = None
    velocity_rms_mm_s: float | None = None
    iso_zone: Zone | None = None
    measured_at: AwareDatetime | None = None
    trend: list[float] = Field([], description="This life so far, in dB over the baseline.")
    alarm: AlarmState | None = Field(description="Its open alarm: the machine's, if it has two.")
    out_of_service: bool
    link: str | None = Field(None, description="The status of its wireless link.")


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


class AlarmCounts(BaseModel):
    open: int
    unacknowledged: int


class Fleet(BaseModel):
    devices: int = Field(description="Revoked ones are in no other field.", examples=[8])
    revoked: int
    counts: StatusCounts = Field(examples=[_EXAMPLE_COUNTS])
    sites: list[Site]
    alarms: AlarmCounts
    work_orders: int = Field(description="Those that are open.")
    attention: list[Health] = Field(description="Most urgent first.")
    refused: dict[str, int] = Field(
        description="Frames that the edges refused, by reason.", examples=[{"bad_signature": 2}]
    )


class Assigned(BaseModel):
    site: str = Field(examples=["north"])
    line: str | None = Field(description="Null is every line that has no edge of its own.")


class ServedLine(BaseModel):
    site: str = Field(examples=["north"])
    line: str = Field(examples=["cooling"])
    devices: int


class Edge(BaseModel):
    did: str
    name: str = Field(examples=["first"])
    retired: bool = False
    default: bool = Field(False, description="It serves all that is assigned to no edge.")
    assigned: list[Assigned] = []
    lines: list[ServedLine] = Field([], description="Those with devices, assigned or by default.")
    moving: int = Field(0, description="Devices that are on their way to it, or from it.")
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
