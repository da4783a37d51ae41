"""Turns a message into the items that a mapping's paths are applied to."""

from dataclasses import dataclass

from shaftwatch.mapping import patterns, sparkplug
from shaftwatch.mapping.outcome import Message, Outcome
from shaftwatch.mapping.paths import Item
from shaftwatch.mapping.payloads import read_binary, read_json
from shaftwatch.mapping.refusals import UnusableError, shown
from shaftwatch.mapping.spec import SensorMapping

# 400,000 samples as JSON, or 4 million as int16.
MAX_MESSAGE_BYTES = 8 << 20
MAX_ITEMS = 10_000
# Each reading of a Sparkplug message is seen beside all the values that hold.
MAX_HELD_VALUES = 1 << 20
# A node that does not answer is not asked more often than this.
REBIRTH_EVERY_S = 30.0


@dataclass
class Session:
    """What is known of a Sparkplug sensor."""

    birth: sparkplug.Birth | None = None
    asked_s: float = 0.0


class Decoder:
    """`listening_since_s` is when the edge last connected: it may have missed a birth before."""

    def __init__(self, mapping: SensorMapping, session: Session, listening_since_s: float) -> None:
        self._mapping, self._session, self._since_s = mapping, session, listening_since_s
        self._patterns = mapping.patterns

    def decode(self, message: Message, outcome: Outcome) -> tuple[list[Item], bool]:
        """The items, and whether they came on a burst's metadata topic."""
        mapping = self._mapping
        if len(message.payload) > MAX_MESSAGE_BYTES:
            raise UnusableError("oversized", f"it is larger than {MAX_MESSAGE_BYTES >> 20} MiB")
        for pattern in self._patterns:
            if (levels := patterns.captures(pattern, message.topic)) is not None:
                break
        else:
            raise UnusableError("unmapped", f"its topic is not {' or '.join(self._patterns)}")
        if mapping.format == "sparkplug":
            return self._sparkplug(message, levels, outcome), False
        metadata = pattern == mapping.metadata_topic
        if mapping.format == "binary" and not metadata:
            return [Item(read_binary(message.payload, mapping), message.topic, levels)], False
        whole = Item(read_json(message.payload), message.topic, levels)
        if not mapping.each or metadata:
            return [whole], metadata
        elements = whole.fresh(mapping.each)
        if not (isinstance(elements, list) and elements):
            raise UnusableError(
                "unmapped", f"{mapping.each} finds no list in {shown(whole.document)}"
            )
        _check_count(len(elements))
        return [Item(element, message.topic, levels) for element in elements], False

    def _sparkplug(self, message: Message, levels: dict[str, str], outcome: Outcome) -> list[Item]:
        session, kind = self._session, message.topic.split("/")[2][1:]
        parsed = sparkplug.parse(message.payload)
        seq = {sparkplug.SEQ: parsed.seq if parsed.HasField("seq") else None}
        if kind != "DATA":
            # Even a birth that cannot be read ends the aliases of the one before.
            session.birth = None
            if kind == "BIRTH":
                session.birth = sparkplug.read_birth(parsed, message.arrived_s)
            outcome.ignored.append(f"a {kind.lower()} message is no measurement")
            return []
        birth = session.birth
        try:
            sets = sparkplug.read_data(parsed, birth)
        except UnusableError as error:
            if error.refusal.reason == "no_birth":
                self._ask_for_rebirth(message.arrived_s, outcome)
            raise
        if (birth.arrived_s if birth else 0) < self._since_s > session.asked_s:
            self._ask_for_rebirth(message.arrived_s, outcome)
        _check_count(len(sets))
        if birth and len(sets) * len(birth.values) > MAX_HELD_VALUES:
            raise UnusableError("oversized", f"{len(sets):,} readings are too many for this birth")
        items = []
        for values in sets:
            held = None
            if birth:
                birth.hold(values)
                held = sparkplug.nested(birth.values | values)
            items.append(Item(sparkplug.nested(values | seq), message.topic, levels, held))
        if not items:
            outcome.ignored.append("it has no metrics")
        return items

    def _ask_for_rebirth(self, now_s: float, outcome: Outcome) -> None:
        if abs(now_s - self._session.asked_s) >= REBIRTH_EVERY_S:
            self._session.asked_s = now_s
            [topic] = patterns.sparkplug_topics(self._mapping.topic[0], ["NCMD"])
            outcome.replies.append((topic, sparkplug.rebirth_request(now_s)))


def _check_count(items: int) -> None:
    if items > MAX_ITEMS:
        raise UnusableError("oversized", f"it holds more than {MAX_ITEMS:,} readings")
