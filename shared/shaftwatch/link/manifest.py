"""A link bundle's description of itself, and what a user may choose about training one."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from shaftwatch.inference.manifest import Header
from shaftwatch.link.features import FEATURES, Quantizer
from shaftwatch.link.limits import LinkLimits
from shaftwatch.link.meter import MAX_HISTORY

STARTER = "link-starter"
MAX_LEVELS = 32


class LinkManifest(Header):
    """`edges` holds the boundaries between each feature's levels."""

    kind: Literal["link"] = "link"
    limits: LinkLimits
    history: int = Field(ge=1, le=MAX_HISTORY)
    quantizer: Quantizer
    edges: list[Annotated[list[float], Field(min_length=1, max_length=MAX_LEVELS - 1)]]

    @model_validator(mode="after")
    def _fitting(self) -> Self:
        if len(self.edges) != len(FEATURES) or len({len(row) for row in self.edges}) > 1:
            raise ValueError(f"edges must be {len(FEATURES)} lists of one length")
        return self

    @property
    def levels(self) -> int:
        return len(self.edges[0]) + 1


class LinkOptions(BaseModel, extra="forbid", frozen=True):
    """How to train a link model on a packet log."""

    limits: LinkLimits = LinkLimits()
    history: int = Field(32, ge=1, le=MAX_HISTORY, description="L: the steps that it looks back.")
    levels: int = Field(8, ge=2, le=MAX_LEVELS, description="Of each quantized input.")
    quantizer: Quantizer = "lloyd-max"
    int8: bool = Field(True, description="Export in 8 bits.")
    epochs: int | None = Field(None, ge=1, le=1000, description="Null takes the default.")
    seed: int = Field(0, ge=0, lt=2**32, description="Seeds the weights and the batches.")
