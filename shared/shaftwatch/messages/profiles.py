"""A device's profile: what changes or is private, and so stays out of its DID document."""

from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, Field

from shaftwatch.condition.nameplate import DEFAULT_LEARNING_DAYS, Nameplate
from shaftwatch.link.limits import LinkLimits
from shaftwatch.mapping.spec import SensorMapping
from shaftwatch.messages.fields import ModelReference, Text


def check_name(name: str) -> str:
    """A name stands in URLs where a DID can, so it must be one path segment and no DID."""
    if name != name.strip() or "/" in name or name.startswith("did:") or not name.strip("."):
        raise ValueError(
            "a name may not hold '/', start with 'did:', be only dots, or start or end with a space"
        )
    return name


class Profile(Nameplate, frozen=True, extra="forbid"):
    name: Annotated[Text, AfterValidator(check_name)] = Field(examples=["pump-01"])
    site: Text = Field("default", examples=["north"])
    line: Text = Field("default", examples=["cooling"])
    model: ModelReference | None = Field(
        None,
        description="`name` follows that model's current version; `name@3` pins one.",
        examples=["starter"],
    )
    trend_model: ModelReference | None = Field(
        None, description="Your own trend model. Null runs the bundled one.", examples=[None]
    )
    link_model: ModelReference | None = Field(
        None, description="Your own link model. Null runs the bundled one.", examples=[None]
    )
    link_limits: LinkLimits | None = Field(
        None, description="What makes its link usable. Null takes its model's.", examples=[None]
    )
    channel: Text | None = Field(
        None,
        description="The channel to assess, by name or index, or several as x,y. Default: all.",
        examples=["0"],
    )
    stale_after_s: float | None = Field(
        None,
        gt=0,
        le=1e9,
        description="The silence after which it is `stale`. Default: the monitor's setting.",
        examples=[300],
    )
    learning_days: float = Field(
        DEFAULT_LEARNING_DAYS,
        ge=0,
        le=3650,
        description="How long a baseline goes on learning the machine's normal range.",
    )
    relearn_at: AwareDatetime | None = Field(
        None,
        description="Give it a new value, as after a repair, and a new life starts.",
        examples=[None],
    )
    mapping: SensorMapping | None = Field(
        None,
        exclude_if=lambda mapping: mapping is None,
        description="How the edge reads a sensor that cannot sign. It is set through /sensors.",
        examples=[None],
    )
