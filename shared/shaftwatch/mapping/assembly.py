"""Joins messages into records, within bounds of time and size. Nothing partial comes out."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from shaftwatch.errors import InputError
from shaftwatch.mapping.refusals import Refusal, UnusableError, shown
from shaftwatch.mapping.samples import MAX_RATE_HZ, MIN_RATE_HZ
from shaftwatch.mapping.spec import Waveform
from shaftwatch.messages.frames import MAX_RECORD_VALUES, check_values
from shaftwatch.recordings.recording import Recording
from shaftwatch.recordings.units import normalise_unit

# For each sensor. Past either, its oldest unfinished burst is given up.
MAX_OPEN_BURSTS = 8
MAX_WAITING_BYTES = 48 << 20
MAX_RECORD_MESSAGES = 65_536

Facts = dict[str, float | str]
# These may differ between a record's messages, and the lowest counts.
_VARYING = ("time", "rpm")


class Shelf:
    """Where samples wait, by record and by place in it. The edge's is on its disk."""

    def __init__(self) -> None:
        self.pieces: dict[int, dict[int, bytes]] = defaultdict(dict)

    def get(self, record: int, place: int) -> bytes | None:
        return self.pieces[record].get(place)

    def put(self, record: int, place: int, data: bytes) -> None:
        self.pieces[record][place] = data

    def take(self, record: int) -> dict[int, bytes]:
        return self.pieces.pop(record, {})


@dataclass
class Unfinished:
    """A record of which something has come. `facts` are its rate, unit and so on, so far."""

    number: int
    first_arrived_s: float
    expires_s: float
    facts: Facts = field(default_factory=dict)
    messages: int = 0
    pieces: int = 0
    size_bytes: int = 0
    # Of a stream: the sensor's time at which the next message should start.
    next_s: float = 0.0

    def contradicts(self, facts: Facts) -> str | None:
        known = self.facts
        return next(
            (k for k in facts if k not in _VARYING and known.get(k, facts[k]) != facts[k]), None
        )

    def learn(self, facts: Facts) -> None:
        for name, value in facts.items():
            self.facts[name] = min(self.facts.get(name, value), value)

    def row_bytes(self, waveform: Waveform) -> int:
        return np.dtype(str(self.facts.get("dtype", "<f4"))).itemsize * len(waveform.channels)

    def rows(self, waveform: Waveform) -> int:
        return self.size_bytes // self.row_bytes(waveform)

    def is_oversized(self, waveform: Waveform) -> bool:
        values = self.rows(waveform) * len(waveform.channels)
        return values > MAX_RECORD_VALUES or self.messages > MAX_RECORD_MESSAGES

    def lacks(self, waveform: Waveform, needed: dict[str, str]) -> str | None:
        """What it still waits for. `needed` are facts, each with the place that it comes from."""
        facts, rows = self.facts, self.rows(waveform)
        if rows < (waveform.record_samples or 0):
            return f"it has {rows:,} of {waveform.record_samples:,} samples"
        if self.pieces < float(facts.get("chunks", 0)):
            return f"it has {self.pieces:,} of {facts['chunks']:,.0f} chunks"
        if rows < (length := max(float(facts.get("length", 0)), 1)):
            return f"it has {rows:,} of {length:,.0f} samples"
        return next(
            (f"it lacks {place}" for name, place in needed.items() if name not in facts), None
        )

    def refusal(self, name: str, cause: str) -> Refusal:
        what = f"burst {shown(name)}" if name else "a record"
        return Refusal("incomplete_record", f"{what} was given up: {cause}", self.messages)


def join(record: Unfinished, pieces: dict[int, bytes], waveform: Waveform) -> Recording:
    """The whole record in its unit. Raises UnusableError for all of its messages."""
    try:
        data = _in_order(record, pieces, waveform)
        rate_hz, facts = float(record.facts["rate_hz"]), record.facts
        if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ or not facts["scale"]:
            raise InputError(f"a rate of {rate_hz:g} Hz or a scale of {facts['scale']} is unusable")
        unit = normalise_unit(str(facts["unit"]))
    except InputError as error:
        raise UnusableError("broken_record", str(error), record.messages) from None
    raw = np.frombuffer(data, str(facts["dtype"])).reshape(-1, len(waveform.channels))
    with np.errstate(over="ignore", invalid="ignore"):
        samples = np.multiply(raw, float(facts["scale"]), dtype=np.float32)
    try:
        check_values(samples)
    except InputError as error:
        raise UnusableError("non_finite", str(error), record.messages) from None
    return Recording(samples, rate_hz, unit, tuple(waveform.channels))


def _in_order(record: Unfinished, pieces: dict[int, bytes], waveform: Waveform) -> bytes:
    burst, row_bytes, rows = waveform.burst, record.row_bytes(waveform), record.rows(waveform)
    by_offset, places, expected = burst and not burst.index, sorted(pieces), 0
    for place in places:
        if place != expected:
            what = "sample" if by_offset else "chunk"
            raise InputError(
                f"{what} {place + waveform.first_index} stands where "
                f"{expected + waveform.first_index} should; is first_index right?"
            )
        expected += len(pieces[place]) // row_bytes if by_offset else 1
    if record.size_bytes % row_bytes:
        raise InputError(f"{record.size_bytes:,} bytes are not whole rows of {row_bytes} bytes")
    if record.pieces != record.facts.get("chunks", record.pieces):
        raise InputError(f"it has {record.pieces:,} chunks, more than it states")
    if not waveform.record_samples and rows != record.facts.get("length", rows):
        raise InputError(f"it has {rows:,} samples, more than it states")
    return b"".join(pieces[place] for place in places[:: -1 if burst and burst.counts_down else 1])
