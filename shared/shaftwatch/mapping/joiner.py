"""Follows a sensor's waveform from message to message: alone, as a stream, or in bursts."""

from dataclasses import dataclass

from shaftwatch.mapping.assembly import (
    MAX_OPEN_BURSTS,
    MAX_WAITING_BYTES,
    Facts,
    Shelf,
    Unfinished,
    join,
)
from shaftwatch.mapping.clock import read_time_s, tick_s
from shaftwatch.mapping.paths import Item
from shaftwatch.mapping.refusals import Refusal, UnusableError, shown
from shaftwatch.mapping.samples import MIN_RATE_HZ, Piece, read_piece
from shaftwatch.mapping.spec import Burst, SensorMapping, Waveform
from shaftwatch.messages.frames import MAX_JITTER_US
from shaftwatch.recordings.recording import Recording

_MAX_ID = 128


@dataclass
class Backlog:
    """Unfinished records by burst id, oldest first. Any other has an empty one."""

    records: dict[str, Unfinished]
    made: int = 0


class Joiner:
    """Records that are given up on the way are added to `refusals`."""

    def __init__(
        self, mapping: SensorMapping, waveform: Waveform, backlog: Backlog, shelf: Shelf
    ) -> None:
        self._mapping, self._waveform = mapping, waveform
        self._backlog, self._shelf = backlog, shelf
        self.refusals: list[Refusal] = []
        burst = waveform.burst or Burst()
        sources = {
            "chunks": burst.chunks,
            "length": waveform.length,
            "rate_hz": waveform.rate_hz,
            "unit": waveform.unit_from,
            "scale": waveform.scale,
            "time": mapping.time,
        }
        self._needed = {k: f"{k} at {v}" for k, v in sources.items() if isinstance(v, str)}
        if burst.metadata_topic:
            self._needed["metadata"] = f"its metadata on {burst.metadata_topic}"

    def take(self, item: Item, metadata: bool, now_s: float) -> tuple[Recording, Unfinished] | bool:
        """The record that this completes, or else whether it held any part of one."""
        waveform, burst = self._waveform, self._waveform.burst
        piece = None if metadata else read_piece(item, self._mapping, waveform)
        if piece is None and not (burst and (metadata or self._describes(item, burst))):
            return False
        facts = self._facts(item, piece, metadata)
        if burst:
            name = self._into_burst(item, burst, piece, facts, now_s)
        else:
            name = self._into_stream(piece or Piece(b"", ""), facts, now_s)
        record = self._backlog.records[name]
        record.learn(facts)
        record.messages, record.expires_s = record.messages + 1, now_s + waveform.timeout_s
        if record.is_oversized(waveform):
            self._drop(name)
            raise UnusableError("oversized", "the record is too large", record.messages)
        if lack := self.lacks(name):
            if not (burst or waveform.record_samples):
                self._drop(name)
                raise UnusableError("incomplete_record", lack)
            self._make_room()
            return True
        return join(record, self._drop(name), waveform), record

    def lacks(self, name: str) -> str | None:
        return self._backlog.records[name].lacks(self._waveform, self._needed)

    def give_up(self, name: str, cause: str) -> None:
        if record := self._backlog.records.get(name):
            self.refusals.append(record.refusal(name, f"{cause}, and {self.lacks(name)}"))
            self._drop(name)

    def expire(self, now_s: float) -> None:
        for name, record in list(self._backlog.records.items()):
            if now_s >= record.expires_s:
                self.give_up(name, f"nothing more came within {self._waveform.timeout_s:g} s")

    def interrupt(self, cause: str) -> None:
        """A stream's samples must follow on each other."""
        if self._waveform.record_samples:
            self.give_up("", cause)

    def _describes(self, item: Item, burst: Burst) -> bool:
        """Whether a message without samples is a burst's metadata."""
        waveform = self._waveform
        paths = (burst.chunks, waveform.length, waveform.rate_hz, waveform.scale)
        return any(isinstance(p, str) and item.fresh(p) is not None for p in paths)

    def _facts(self, item: Item, piece: Piece | None, metadata: bool) -> Facts:
        waveform = self._waveform
        unit = item.find(waveform.unit_from) if waveform.unit_from else waveform.unit
        if not isinstance(unit, str | None):
            raise UnusableError("unmapped", f"{waveform.unit_from} is {shown(unit)}, not a unit")
        found: dict[str, float | str | None] = {
            "rate_hz": item.number(waveform.rate_hz),
            "unit": unit and unit[:_MAX_ID],
            "scale": item.number(waveform.scale),
            "length": item.integer(waveform.length),
            "chunks": item.integer(waveform.burst.chunks) if waveform.burst else None,
            "time": read_time_s(item, self._mapping),
            "rpm": item.number(self._mapping.rpm),
            "dtype": piece.dtype if piece else None,
            "metadata": "seen" if metadata else None,
        }
        facts: Facts = {
            k: v if isinstance(v, str) else float(v) for k, v in found.items() if v is not None
        }
        if not waveform.burst and (
            absent := [v for k, v in self._needed.items() if k not in facts]
        ):
            raise UnusableError("unmapped", f"it lacks {absent[0]}, which is never guessed")
        return facts

    def _into_stream(self, piece: Piece, facts: Facts, now_s: float) -> str:
        waveform = self._waveform
        alone = Unfinished(0, now_s, now_s, facts, size_bytes=len(piece.data))
        rows = alone.rows(waveform)
        if not rows or len(piece.data) % alone.row_bytes(waveform):
            raise UnusableError("broken_record", "its samples do not fill a row of every channel")
        if piece.first_key not in (None, waveform.first_index):
            raise UnusableError(
                "incomplete_record",
                f"its first sample is number {piece.first_key}, "
                f"and first_index is {waveform.first_index}",
            )
        if rows == 1 and not waveform.record_samples:
            raise UnusableError("unmapped", "it has one sample: set record_samples to join them")
        if waveform.record_samples:
            # In a stream, it is each message that has a length.
            if rows != facts.get("length", rows):
                raise UnusableError("incomplete_record", f"its {rows:,} samples are not its length")
            facts["length"] = 0.0
        duration_s = rows / max(float(facts["rate_hz"]), MIN_RATE_HZ)
        start_s = float(facts["time"]) if "time" in facts else None
        if before := self._backlog.records.get(""):
            # Half a message, so that a lost one shows, if the clock is fine enough for that.
            slack_s = max(duration_s / 2, tick_s(self._mapping), MAX_JITTER_US / 1e6)
            if changed := before.contradicts(facts):
                self.interrupt(f"its {changed} changed")
            elif start_s is not None and abs(start_s - before.next_s) > slack_s:
                self.interrupt(
                    f"the next message's time does not follow at {facts['rate_hz']:g} Hz"
                )
        record = self._open("", now_s)
        record.next_s = (start_s or 0) + duration_s
        self._shelve(record, record.pieces, piece)
        return ""

    def _into_burst(
        self, item: Item, burst: Burst, piece: Piece | None, facts: Facts, now_s: float
    ) -> str:
        given = item.find(burst.id) if burst.id else ""
        if not isinstance(given, str | int | float):
            raise UnusableError("unmapped", f"{burst.id} is {shown(given)}, not a burst's id")
        name, place = str(given)[:_MAX_ID], 0
        if piece:
            path = burst.index or burst.offset
            if (number := item.integer(path) if path else piece.first_key) is None:
                raise UnusableError(
                    "unmapped", f"it lacks its place in the burst, {path or 'keys'}"
                )
            place = number - self._waveform.first_index
        if before := self._backlog.records.get(name):
            kept = self._shelf.get(before.number, place) if piece else None
            if before.contradicts(facts) or (piece and kept not in (None, piece.data)):
                self.give_up(name, "another began under its id")
            elif kept is not None:
                piece = None
        record = self._open(name, now_s)
        if piece:
            self._shelve(record, place, piece)
        return name

    def _open(self, name: str, now_s: float) -> Unfinished:
        backlog = self._backlog
        if name not in backlog.records:
            backlog.records[name] = Unfinished(backlog.made, now_s, now_s)
            backlog.made += 1
        return backlog.records[name]

    def _shelve(self, record: Unfinished, place: int, piece: Piece) -> None:
        self._shelf.put(record.number, place, piece.data)
        record.pieces, record.size_bytes = record.pieces + 1, record.size_bytes + len(piece.data)

    def _drop(self, name: str) -> dict[int, bytes]:
        return self._shelf.take(self._backlog.records.pop(name).number)

    def _make_room(self) -> None:
        records = self._backlog.records
        while (
            len(records) > MAX_OPEN_BURSTS
            or sum(record.size_bytes for record in records.values()) > MAX_WAITING_BYTES
        ):
            self.give_up(next(iter(records)), "newer bursts needed its room")
