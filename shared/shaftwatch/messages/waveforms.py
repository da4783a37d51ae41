"""The samples of one assessed record, as an edge sends them up now and then."""

from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from shaftwatch.condition.states import Fault, Status
from shaftwatch.messages.envelope import Signed
from shaftwatch.messages.frames import YEAR_9000_US
from shaftwatch.recordings.recording import Recording

Occasion = Literal["change", "schedule", "request"]


class Waveform(Signed, frozen=True):
    """The channels that were assessed, after the profile's sensitivity, as float32 rows."""

    content_type: ClassVar[str] = "application/vnd.shaftwatch.waveform.v1+cbor"

    id: str = Field(pattern="^[0-9a-f]{32}$")
    scid: str
    measured_us: int = Field(ge=0, lt=YEAR_9000_US)
    status: Status
    fault: Fault | None = None
    reason: Occasion
    rpm: float | None = None
    sample_rate_hz: float = Field(gt=0)
    unit: str | None = None
    channels: list[str] = Field(min_length=1)
    samples: bytes = Field(min_length=1, repr=False)

    @model_validator(mode="after")
    def _check_layout(self) -> Self:
        if len(self.samples) % (4 * len(self.channels)):
            raise ValueError("samples does not hold a whole number of rows")
        return self

    @property
    def recording(self) -> Recording:
        samples = np.frombuffer(self.samples, "<f4").reshape(-1, len(self.channels))
        return Recording(samples, self.sample_rate_hz, self.unit, tuple(self.channels))
