"""Publishes signed records from Python, for a device that keeps its own key."""

import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError

from shaftwatch.errors import InputError, describe
from shaftwatch.identity.documents import FIRST_KEY_ID
from shaftwatch.identity.keys import from_pem
from shaftwatch.identity.webvh import scid_of
from shaftwatch.messages.envelope import Signer
from shaftwatch.mqtt.address import BrokerAddress
from shaftwatch.mqtt.publisher import Publisher
from shaftwatch.recordings.files import blaming
from shaftwatch.recordings.recording import Recording
from shaftwatch.recordings.units import normalise_unit

# 128 MiB at most. Past this, `send` takes no new record until the edge has some of these.
MAX_WAITING_FRAMES = 1024


class Device:
    """`broker` is mqtt[s]://user:password@host[:port], and `ca_file` the CA of its certificate."""

    def __init__(
        self,
        did: str,
        key_file: str | Path,
        broker: str,
        *,
        key_id: str = FIRST_KEY_ID,
        ca_file: str | Path | None = None,
        timeout_s: float = 30,
    ) -> None:
        scid = scid_of(did)
        with blaming(key_file):
            signer = Signer(scid, key_id, from_pem(Path(key_file).read_bytes()))
        address = BrokerAddress.parse(broker, None if ca_file is None else Path(ca_file))
        self._publisher, self._timeout_s = Publisher(address), timeout_s
        self._stream = self._publisher.open(signer)

    def send(
        self,
        samples: ArrayLike,
        *,
        rate_hz: float,
        unit: str,
        channels: Sequence[str] | None = None,
        rpm: float | None = None,
        time_s: float | None = None,
    ) -> None:
        """Send one record, as (samples,) or (samples, channels). Returns once the edge has it.

        `time_s` dates its first sample; by default it ends now. After an UnavailableError the
        record still waits in memory, and goes before the next one.
        """
        recording = _recording(samples, rate_hz, unit, channels)
        if len(self._stream.unconfirmed) >= MAX_WAITING_FRAMES:
            self._publisher.flush(self._timeout_s)
        start_s = time.time() - recording.duration_s if time_s is None else time_s
        try:
            self._stream.add(recording, round(start_s * 1e6), rpm)
        except ValidationError as error:
            raise InputError(describe(error.errors())) from None
        self._publisher.flush(self._timeout_s)

    def close(self) -> None:
        self._publisher.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _recording(
    samples: ArrayLike, rate_hz: float, unit: str, channels: Sequence[str] | None
) -> Recording:
    try:
        values = np.asarray(samples, np.float32)
    except ValueError, TypeError:
        raise InputError("samples must be numbers, and as many in each row") from None
    if values.ndim == 1:
        values = values[:, None]
    if values.ndim != 2 or not 0 < values.shape[1] < len(values):
        raise InputError(f"samples must be (samples,) or (samples, channels), not {values.shape}")
    given = [channels] if isinstance(channels, str) else channels
    names = tuple(map(str, range(values.shape[1]) if given is None else given))
    if len(names) != values.shape[1]:
        raise InputError(f"{len(names)} channels are named, and the samples have {values.shape[1]}")
    if not 0 < rate_hz < math.inf:
        raise InputError("rate_hz must be a positive number")
    return Recording(values, float(rate_hz), normalise_unit(unit), names)
