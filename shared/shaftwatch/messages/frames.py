"""A frame is one MQTT message of samples; a record is one or more frames in a row."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from shaftwatch.errors import InputError
from shaftwatch.messages.envelope import Signed
from shaftwatch.messages.fields import Rpm, Text
from shaftwatch.recordings.recording import Recording, Samples

MAX_FRAME_BYTES = 1 << 20
MAX_PARTS = 4096
# Samples times channels: 87 s of one channel at 48 kHz, and 16 MiB on the edge.
MAX_RECORD_VALUES = 1 << 22
# Above any 32-bit count, and low enough that a window's power still fits a float32.
MAX_MAGNITUDE = 1e12
# 128 KiB a frame: one signature for most one-second records, and well inside brokers' limits.
FRAME_VALUES = 1 << 15
# How far a frame's time may lie from the end of the one before. It allows for a time stamp read
# from a millisecond clock; a longer break means that samples were lost.
MAX_JITTER_US = 2000
YEAR_9000_US = 221_845_392_000_000_000
_DTYPES = {"int16": "<i2", "float32": "<f4"}


class Frame(Signed, frozen=True):
    """The fields are documented in docs/frames.md. The device is the envelope's signer."""

    content_type: ClassVar[str] = "application/vnd.shaftwatch.frame.v1+cbor"

    epoch: Annotated[int, Field(ge=0, lt=2**53)]
    seq: Annotated[int, Field(ge=0, lt=2**40)]
    time_us: Annotated[int, Field(ge=0, lt=YEAR_9000_US)]
    part: Annotated[int, Field(ge=0)]
    parts: Annotated[int, Field(ge=1, le=MAX_PARTS)]
    rate_hz: Annotated[float, Field(ge=1e-3, le=1e7)]
    unit: Text | None = None
    channels: Annotated[list[Text], Field(min_length=1, max_length=64)]
    format: Literal["int16", "float32"]
    scale: Annotated[float, Field(gt=0, le=MAX_MAGNITUDE)] = 1.0
    rpm: Rpm | None = None
    resends: bool | None = None
    samples: Annotated[bytes, Field(min_length=1, repr=False)]

    @model_validator(mode="after")
    def _check_layout(self) -> Self:
        if self.part >= self.parts or self.part > self.seq:
            raise ValueError("part must be below parts, and not above seq")
        if len(self.samples) % self._row_bytes:
            raise ValueError("samples does not hold a whole number of rows")
        return self

    @property
    def _row_bytes(self) -> int:
        return np.dtype(self.format).itemsize * len(self.channels)

    @property
    def rows(self) -> int:
        return len(self.samples) // self._row_bytes

    @property
    def first_seq(self) -> int:
        """The sequence number of the first frame of this frame's record."""
        return self.seq - self.part

    def values(self) -> Samples:
        """The samples in `unit`, as (samples, channels). Not to be written to."""
        raw = np.frombuffer(self.samples, _DTYPES[self.format]).reshape(-1, len(self.channels))
        if self.scale == 1:
            return raw.astype(np.float32, copy=False)
        with np.errstate(over="ignore", invalid="ignore"):
            values: Samples = np.multiply(raw, self.scale, dtype=np.float32)
        return values


class Confirmation(BaseModel):
    """The edge has every frame of this epoch, up to and including `seq`, on disk."""

    epoch: int
    seq: int


def check_values(values: Samples) -> None:
    # A NaN fails both comparisons.
    if not (values.min() >= -MAX_MAGNITUDE and values.max() <= MAX_MAGNITUDE):
        raise InputError(f"a sample is not finite, or lies beyond {MAX_MAGNITUDE:g}")


def check_record_size(values: int) -> None:
    if values > MAX_RECORD_VALUES:
        raise InputError(
            f"a record holds at most {MAX_RECORD_VALUES:,} samples over all its channels, "
            f"and this one has {values:,}"
        )


def split_record(
    recording: Recording,
    *,
    epoch: int,
    first_seq: int,
    time_us: int,
    rpm: float | None = None,
    frame_values: int = FRAME_VALUES,
    resends: bool | None = None,
) -> list[Frame]:
    """The frames that carry one record, whose first sample was taken at `time_us`."""
    check_record_size(recording.samples.size)
    check_values(recording.samples)
    rows = frame_values // len(recording.channels)
    starts = range(0, len(recording.samples), rows)
    return [
        Frame(
            epoch=epoch,
            seq=first_seq + part,
            time_us=time_us + round(start * 1e6 / recording.sample_rate_hz),
            part=part,
            parts=len(starts),
            rate_hz=recording.sample_rate_hz,
            unit=recording.unit,
            channels=list(recording.channels),
            format="float32",
            rpm=rpm,
            resends=resends,
            samples=recording.samples[start : start + rows].astype("<f4", copy=False).tobytes(),
        )
        for part, start in enumerate(starts)
    ]


def join_frames(frames: Sequence[Frame]) -> Recording:
    """The record that these frames carry. They must be all of it, in order and without a gap."""
    first = frames[0]
    if [(f.part, f.parts, f.epoch, f.first_seq) for f in frames] != [
        (part, len(frames), first.epoch, first.seq) for part in range(len(frames))
    ]:
        raise InputError("the frames are not the parts of one record")
    if len({(f.rate_hz, f.unit, *f.channels) for f in frames}) > 1:
        raise InputError("rate, unit or channels change within the record")
    check_record_size(sum(frame.rows for frame in frames) * len(first.channels))
    for before, after in pairwise(frames):
        end_us = before.time_us + before.rows * 1e6 / first.rate_hz
        if abs(after.time_us - end_us) > MAX_JITTER_US:
            raise InputError(f"there is a gap in time before frame {after.seq}")
    samples = first.values() if len(frames) == 1 else np.concatenate([f.values() for f in frames])
    return Recording(samples, first.rate_hz, first.unit, tuple(first.channels))
