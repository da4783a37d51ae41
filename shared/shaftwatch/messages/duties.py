"""Which devices an edge serves, and the states that travel when one moves to another edge.

A term numbers one edge's time with one device. It only ever grows.
"""

from typing import Annotated, ClassVar

from pydantic import BaseModel, Field

from shaftwatch.identity.webvh import SCID_PATTERN
from shaftwatch.messages.envelope import Signed

MAX_STATES = 100
Scid = Annotated[str, Field(pattern=f"^{SCID_PATTERN}$")]


class DeviceState(BaseModel, frozen=True):
    """With a `final` one, the edge has stopped serving the device. Only edges read `data`."""

    scid: Scid
    term: int = Field(ge=0, lt=2**53)
    final: bool
    seized: bool = Field(description="It is still the state that a dead edge left.")
    data: bytes


class States(Signed, frozen=True):
    content_type: ClassVar[str] = "application/vnd.shaftwatch.states.v1+cbor"

    items: list[DeviceState] = Field(max_length=MAX_STATES)


class Standing(Signed, frozen=True):
    """`version` is that of the duties that the edge acts on, and `hears` those it waits for."""

    content_type: ClassVar[str] = "application/vnd.shaftwatch.standing.v1+cbor"

    version: str = Field(max_length=64)
    everything: bool
    hears: list[Scid]


class Duties(BaseModel, frozen=True):
    """Devices go by their SCIDs."""

    version: str
    revision: int = Field(0, description="The registry's, which these duties follow from.")
    everything: bool = Field(False, description="It serves every device, listed or not.")
    held: dict[str, int] = Field({}, description="Its devices, each with its term.")
    seized: list[str] = Field([], description="Of those, the ones that no edge handed over.")
    leaving: list[str] = Field([], description="Of those, the ones that their next edge hears.")
    awaited: list[str] = Field([], description="Another edge has yet to hand these over.")


class StateWanted(Signed, frozen=True):
    content_type: ClassVar[str] = "application/vnd.shaftwatch.state-wanted.v1+cbor"

    scid: Scid
