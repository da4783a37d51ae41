"""Request and response bodies that more than one service speaks."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from shaftwatch.identity.documents import Last
from shaftwatch.identity.webvh import SCID_PATTERN, check_depth
from shaftwatch.ledger.evidence import Binary
from shaftwatch.messages.profiles import Profile
from shaftwatch_services.runtime.edge_names import EdgeName

MAX_REGISTRATIONS = 1000

EXAMPLE_DID = (
    "did:webvh:QmYwAPJzv5CZsnA625s3Xf2nemtYgPpHdWEz79ojWnPbdG:"
    "registry.shaftwatch.internal:device:3fa9c1d2e4b70a55"
)


class Page[T](BaseModel):
    items: list[T]
    next: str | None = Field(
        None, description="Pass it as `cursor` for the next page; null on the last."
    )


LogEntry = Annotated[dict[str, Any], AfterValidator(check_depth)]
PublicKeyText = Annotated[
    str,
    Field(
        max_length=256,
        description="Ed25519, as a Multikey or as PEM. The private key stays with its holder.",
        examples=["z6MkrJVnaZkeFzdQyMZu1cgjg7k1pZZ6pvBQ7XJPt4swbTQ2"],
    ),
]


class Registration(BaseModel, extra="forbid"):
    public_key: PublicKeyText | None = None
    log: list[LogEntry] | None = Field(
        None,
        description="In place of the key: the entries of a DID whose owner holds its update key.",
        examples=[None],
    )
    profile: Profile

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        if self.public_key is not None and self.log is not None:
            raise ValueError("give public_key or log, not both")
        return self


class Registrations(BaseModel, extra="forbid"):
    items: list[Registration] = Field(min_length=1, max_length=MAX_REGISTRATIONS)


class SameChanges(BaseModel, extra="forbid"):
    scids: list[Annotated[str, Field(pattern=f"^{SCID_PATTERN}$")]] = Field(
        min_length=1, max_length=MAX_REGISTRATIONS
    )
    changes: dict[str, Any]


class Enrolment(BaseModel, extra="forbid"):
    name: EdgeName = Field(description="It is public, as the end of the DID.", examples=["north"])
    public_key: PublicKeyText


class Rotation(BaseModel, extra="forbid"):
    public_key: PublicKeyText
    last: Last | None = Field(None, description="The last that the old key signed.")
    next_key_hash: str | None = Field(
        None,
        pattern=f"^{SCID_PATTERN}$",
        description="Starts pre-rotation: only the update key with this hash can sign the next "
        "entry, so its holder becomes the DID's owner.",
        examples=[None],
    )


class EvidenceRequest(BaseModel):
    scids: list[str]
    releases: list[str]
    seal: Binary = Field(
        description="One that the monitor has stored, for the registry to endorse."
    )
    size: int = Field(ge=0, lt=2**53)


class WitnessState(BaseModel):
    key: str = Field(description="Its verifier key.")
    url: str
    size: int = Field(description="Of the last checkpoint that it cosigned.")
    problem: str | None


class ProfileChange(BaseModel):
    scid: str
    profile: Profile


class Changes(BaseModel):
    """Profiles that changed after a revision, with a checkpoint that covers their devices."""

    revision: int = Field(description="Ask again from here.")
    more: bool
    profiles: list[ProfileChange]
    checkpoint: str
    cosigned: list[str] = Field(description="The latest checkpoint of each witness.")
