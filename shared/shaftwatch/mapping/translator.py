"""The one call that turns a sensor's messages into measurements, on the edge and in a test."""

from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import ConfigDict, TypeAdapter, with_config

from shaftwatch.link.counter import Counter
from shaftwatch.link.packets import Packet
from shaftwatch.mapping.assembly import Shelf
from shaftwatch.mapping.clock import Clock, read_time_s
from shaftwatch.mapping.decoder import Decoder, Session
from shaftwatch.mapping.joiner import Backlog, Joiner
from shaftwatch.mapping.outcome import Measurement, Message, Outcome
from shaftwatch.mapping.paths import Item, to_number
from shaftwatch.mapping.refusals import UnusableError, shown
from shaftwatch.mapping.repeats import Recent
from shaftwatch.mapping.spec import SensorMapping, SignalSource
from shaftwatch.recordings.recording import Recording
from shaftwatch.recordings.units import normalise_unit
from shaftwatch.summaries.summary import Signal, Summary

MAX_RPM = 1e6
# No more than this is counted as missing at once: such a leap is a garbled number.
MAX_GAP = 1 << 20


@with_config(ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
@dataclass
class Progress:
    """All that is kept of a sensor between its messages, but for the samples on its shelf."""

    backlog: Backlog = field(default_factory=lambda: Backlog({}))
    clock: Clock = field(default_factory=Clock)
    counter: Counter = field(default_factory=Counter)
    recent: Recent = field(default_factory=Recent)
    session: Session = field(default_factory=Session)

    @property
    def expires_s(self) -> float | None:
        return min((record.expires_s for record in self.backlog.records.values()), default=None)

    def start_again(self) -> None:
        """For another mapping. A Sparkplug birth stays, and is asked for again."""
        self.backlog, self.clock = Backlog({}, self.backlog.made), Clock()
        self.counter, self.recent, self.session.asked_s = Counter(), Recent(), 0.0
        if self.session.birth:
            self.session.birth.arrived_s = 0.0

    def to_json(self) -> bytes:
        return _ADAPTER.dump_json(self)

    @staticmethod
    def from_json(text: bytes) -> Progress:
        return _ADAPTER.validate_json(text)


_ADAPTER = TypeAdapter(Progress)


class Translator:
    def __init__(
        self, mapping: SensorMapping, progress: Progress, shelf: Shelf, listening_since_s: float = 0
    ) -> None:
        self._mapping, self._progress = mapping, progress
        self._decoder = Decoder(mapping, progress.session, listening_since_s)
        waveform = mapping.waveform
        self._joiner = Joiner(mapping, waveform, progress.backlog, shelf) if waveform else None
        self._units = {n: s.unit and normalise_unit(s.unit) for n, s in mapping.signals.items()}

    def take(self, message: Message) -> Outcome:
        """Follow one message to its measurements. A refusal is in the outcome, not raised."""
        outcome = self.expire(message.arrived_s)
        if message.retained:
            outcome.ignored.append("it is a retained message, of unknown age")
            return outcome
        unread = None
        try:
            items, metadata = self._decoder.decode(message, outcome)
        except UnusableError as error:
            items, unread = [], error
        outcome.duplicate = self._progress.recent.repeats(message, self._mapping, self._said(items))
        if unread:
            self._refuse(unread, outcome)
        for item in items:
            try:
                self._note_packet(item, message, len(items), outcome)
                if not outcome.duplicate:
                    self._read(item, metadata, message.arrived_s, outcome)
            except UnusableError as error:
                self._refuse(error, outcome)
        if outcome.duplicate:
            outcome.ignored.clear()
        return self._with_given_up(outcome)

    def expire(self, now_s: float) -> Outcome:
        """Give up the records that have waited too long."""
        if self._joiner:
            self._joiner.expire(now_s)
        return self._with_given_up(Outcome())

    def waiting(self) -> list[str]:
        """What each unfinished record lacks."""
        joiner, names = self._joiner, self._progress.backlog.records
        return [joiner.lacks(name) or "" for name in names] if joiner else []

    def _with_given_up(self, outcome: Outcome) -> Outcome:
        if self._joiner and self._joiner.refusals:
            outcome.refusals[:0], self._joiner.refusals = self._joiner.refusals, []
        return outcome

    def _refuse(self, error: UnusableError, outcome: Outcome) -> None:
        if not outcome.duplicate:
            outcome.refusals.append(error.refusal)
            if self._joiner:
                self._joiner.interrupt("the next message was refused")

    def _said(self, items: list[Item]) -> bytes | None:
        """Of numbered summaries. Copies that came by several gateways differ in all the rest."""
        mapping = self._mapping
        if mapping.waveform or not mapping.seq or not items:
            return None
        paths = (mapping.seq, mapping.radio.boot, mapping.time, mapping.when, mapping.rpm)
        with suppress(UnusableError):
            said = [
                [path and item.fresh(path) for path in paths]
                + [_fresh(item, source) for source in mapping.signals.values()]
                for item in items
            ]
            return None if any(each[0] is None for each in said) else repr(said).encode()
        return None

    def _note_packet(self, item: Item, message: Message, items: int, outcome: Outcome) -> None:
        """A message is one packet, unless its items are numbered each for itself."""
        mapping, radio = self._mapping, self._mapping.radio
        seq = item.integer(mapping.seq)
        if outcome.packets and seq in (None, outcome.packets[-1].seq):
            return

        def optional(source: str | float | None) -> float | None:
            with suppress(UnusableError):
                return item.number(source)
            return None

        retries, boot = optional(radio.retries), radio.boot and item.find(radio.boot)
        # A burst's time is that of its first sample, however much later a chunk is sent.
        dated = not (mapping.waveform and mapping.waveform.burst) and items == 1
        packet = Packet(
            message.arrived_s,
            None if seq is None else seq % (1 << (mapping.seq_bits or 0)),
            mapping.seq_bits,
            read_time_s(item, mapping) if dated else None,
            len(message.payload) // (1 if seq is None or not mapping.each else items),
            optional(radio.rssi_dbm),
            optional(radio.tx_power_dbm),
            None if retries is None else max(int(retries), 0),
            optional(radio.delay_s),
            None if boot is None else shown(boot),
        )
        outcome.packets.append(packet)
        if seq is None or outcome.duplicate:
            return
        counter = self._progress.counter
        newest, stray, step = counter.newest, counter.stray, counter.count(packet)
        # A broker's backlog comes faster than it was sent, so what it dropped looks like a restart.
        # But a counter that restarts goes down.
        if newest is not None and stray and step == seq - stray and 0 < stray - newest <= MAX_GAP:
            outcome.missing += stray - newest - 1
        if step is not None and (step or counter.skipped(packet)):
            outcome.missing += min(step - 1, MAX_GAP)
        follows = newest is not None and (seq - newest) % (1 << (mapping.seq_bits or 0)) == 1
        if self._joiner and not follows:
            self._joiner.interrupt("the next message's number does not follow")

    def _read(self, item: Item, metadata: bool, now_s: float, outcome: Outcome) -> None:
        mapping = self._mapping
        if mapping.when and not metadata and not item.holds(mapping.when):
            outcome.ignored.append(f"{mapping.when} does not hold")
            return
        summary = self._summary(item)
        if summary:
            said_s = read_time_s(item, mapping)
            if mapping.time and said_s is None:
                raise UnusableError("unmapped", f"it lacks time at {mapping.time}")
            rpm = item.number(mapping.rpm)
            outcome.measurements.append(self._dated(summary, said_s, now_s, now_s, rpm))
        taken = self._joiner.take(item, metadata, now_s) if self._joiner else False
        if isinstance(taken, tuple):
            recording, record = taken
            said_s, rpm = (_number(record.facts.get(name)) for name in ("time", "rpm"))
            start_s = min(record.first_arrived_s, now_s - recording.duration_s)
            outcome.measurements.append(
                self._dated(
                    recording, said_s, record.first_arrived_s, start_s, rpm, record.messages
                )
            )
        elif not (taken or summary):
            if mapping.format != "sparkplug":
                raise UnusableError("unmapped", self._nothing_found(item))
            outcome.ignored.append(self._nothing_found(item))

    def _nothing_found(self, item: Item) -> str:
        wanted = ("waveform.channels", "waveform.samples", "signals")
        paths = [path for name, path in self._mapping.paths() if name.startswith(wanted)]
        where = f" at {paths[0]}" + " or the other paths" * (len(paths) > 1) if paths else ""
        if any(source.topic_end for source in self._mapping.signals.values()):
            where = f" for a signal on {shown(item.topic)}"
        return f"it has nothing{where}: it is {shown(item.document)}"

    def _summary(self, item: Item) -> Summary | None:
        sources = self._mapping.signals
        if all(_fresh(item, source) is None for source in sources.values()):
            return None
        return Summary(
            tuple(
                Signal(
                    name,
                    to_number(value, source.path, finite=False) * source.scale + source.add,
                    self._units[name] or None,
                    source.statistic,
                )
                for name, source in sources.items()
                if source.is_on(item.topic) and (value := item.find(source.path)) is not None
            )
        )

    def _dated(
        self,
        content: Recording | Summary,
        said_s: float | None,
        arrived_s: float,
        undated_s: float,
        rpm: float | None,
        messages: int = 1,
    ) -> Measurement:
        """`undated_s` is the date of a record that has none of its own."""
        mapping, clock = self._mapping, self._progress.clock
        # A drive that runs backwards reports a negative speed.
        rpm = None if rpm is None or abs(rpm) > MAX_RPM else round(abs(rpm), 3)
        if said_s is None:
            return Measurement(content, max(undated_s, 0), None, rpm, messages)
        uptime = (mapping.time_unit or "").startswith("uptime")
        measured_s = clock.date(said_s, arrived_s, mapping.max_delay_s, uptime)
        error_s = None if uptime or clock.shift_s is None else -clock.shift_s
        return Measurement(content, measured_s, error_s, rpm, messages)


def _fresh(item: Item, source: SignalSource) -> object:
    return item.fresh(source.path) if source.is_on(item.topic) else None


def _number(fact: float | str | None) -> float | None:
    return None if fact is None else float(fact)
