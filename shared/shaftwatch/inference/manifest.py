"""A bundle's description of itself: the schema of its manifest.json."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from shaftwatch.errors import InputError
from shaftwatch.inference.options import MAX_LABELS, Input, Label, Normalisation
from shaftwatch.inference.scale import Scale

# Raised only when an older release would misread a bundle. Readers ignore fields that they do
# not know, and keep the arithmetic of every earlier format.
FORMAT = 2
UNKNOWN = "unknown"
MAX_CHANNELS = 16


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Preprocessing(_Section):
    """Names the signal processing that runs before each network."""

    sam_input: Input
    normalise: Normalisation = "none"
    spm_input: Literal["wiener_draft"] = "wiener_draft"
    novelty: Literal["band_levels"] = "band_levels"
    history: int = Field(
        ge=512, le=65_536, multiple_of=2, description="Samples that SPM looks back"
    )


class Signal(_Section):
    """What a model expects to be given."""

    sample_rate_hz: float = Field(gt=0)
    unit: str | None = Field(max_length=64)
    channels: int = Field(ge=1, le=MAX_CHANNELS)
    window: int = Field(ge=256, le=16_384, multiple_of=256)


class Header(_Section):
    """What every manifest has. `files` pins the weights by their SHA-256."""

    format: int = Field(default=FORMAT, ge=1, le=FORMAT)
    training: dict[str, Any] = Field(default_factory=dict)
    scores: dict[str, Any] = Field(default_factory=dict)
    files: dict[str, Annotated[str, Field(pattern="^[0-9a-f]{64}$")]] = Field(default_factory=dict)


class Manifest(Header, Signal):
    """Everything about a waveform model but its weights."""

    kind: Literal["waveform"] = "waveform"
    labels: tuple[Label, ...] = Field(min_length=2, max_length=MAX_LABELS)
    healthy_labels: tuple[Label, ...]
    scale: Scale | None = None
    preprocessing: Preprocessing

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.labels)) < len(self.labels) or UNKNOWN in self.labels:
            raise ValueError(f"labels must be distinct, and none may be '{UNKNOWN}'")
        if not set(self.healthy_labels) <= set(self.labels):
            raise ValueError("healthy_labels must be among the labels")
        if self.preprocessing.history < 2 * self.window:
            raise ValueError("the history must hold at least two windows")
        if self.scale:
            try:
                [self.scale.value_of(label) for label in self.labels]
            except InputError as error:
                raise ValueError(str(error)) from None
        return self
