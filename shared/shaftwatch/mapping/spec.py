"""What a mapping says. docs/mappings.md describes every field."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    StringConstraints,
    model_serializer,
)

from shaftwatch.mapping import patterns
from shaftwatch.messages.fields import Text
from shaftwatch.summaries.summary import MAX_SIGNALS, Statistic

MAX_CHANNELS = 64
# Longer than a holiday weekend with the network down.
DEFAULT_MAX_DELAY_S = 7 * 24 * 3600.0
# A battery sensor's burst can pause for minutes between chunks.
DEFAULT_TIMEOUT_S = 300.0

Path = Annotated[str, StringConstraints(min_length=1, max_length=256)]
Topic = Annotated[str, StringConstraints(min_length=1, max_length=256)]
Topics = Annotated[
    tuple[Topic, ...],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    Field(min_length=1, max_length=8),
]
Finite = Annotated[float, Field(allow_inf_nan=False, strict=True)]
Count = Annotated[int, Field(ge=1, le=1 << 22, strict=True)]
Encoding = Literal["int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64"]
TimeUnit = Literal["s", "ms", "us", "ns", "iso", "uptime_s", "uptime_ms", "uptime_us"]


class Part(BaseModel, frozen=True, extra="forbid"):
    @model_serializer(mode="wrap")
    def _without_defaults(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        """It stays the few lines that its author wrote. A return type would hide the schema."""
        fields = type(self).model_fields
        return {k: v for k, v in dump(self).items() if getattr(self, k) != fields[k].default}


class Burst(Part, frozen=True):
    """One record in several messages, which may come in any order."""

    id: Path | None = None
    index: Path | None = None
    offset: Path | None = None
    chunks: Count | Path | None = None
    counts_down: bool = False
    metadata_topic: Topic | None = None


class Waveform(Part, frozen=True):
    channels: (
        Annotated[dict[Text, Path], Field(min_length=1, max_length=MAX_CHANNELS)]
        | Annotated[tuple[Text, ...], Field(min_length=1, max_length=MAX_CHANNELS)]
    ) = Field(description="A path for each name; or the names of the columns of `samples`.")
    samples: Path | None = None
    encoding: Encoding | None = None
    rate_hz: Finite | Path | None = None
    unit: Text | None = None
    unit_from: Path | None = None
    scale: Finite | Path = 1.0
    length: Count | Path | None = None
    first_index: Literal[0, 1] = 0
    record_samples: Count | None = None
    burst: Burst | None = None
    timeout_s: float = Field(DEFAULT_TIMEOUT_S, gt=0, le=24 * 3600)


class SignalSource(Part, frozen=True):
    path: Path
    unit: Annotated[str, StringConstraints(max_length=32)] = Field(
        description="Empty for a pure number, such as kurtosis."
    )
    scale: Finite = 1.0
    add: Finite = 0.0
    statistic: Statistic = "rms"
    topic_end: Text | None = Field(
        None, description="Read it only on topics with these last levels."
    )

    def is_on(self, topic: str) -> bool:
        return self.topic_end is None or f"/{topic}".endswith(f"/{self.topic_end.lstrip('/')}")


class Radio(Part, frozen=True):
    rssi_dbm: Path | None = None
    tx_power_dbm: Finite | Path | None = None
    retries: Path | None = None
    delay_s: Path | None = None
    boot: Path | None = None


class SensorMapping(Part, frozen=True):
    """`check_mapping` has the rules between fields, so that a stored profile always opens."""

    topic: Topics = Field(examples=["plant/{id}/vibration"])
    id: Text | None = Field(None, description="Stands for `{id}`. Default: the sensor's name.")
    format: Literal["json", "binary", "sparkplug"] = "json"
    header: Annotated[dict[Text, Encoding], Field(max_length=64)] = {}
    byte_order: Literal["little", "big"] = "little"
    each: Path | None = None
    when: Path | None = None
    time: Path | None = None
    time_unit: TimeUnit | None = None
    max_delay_s: float = Field(DEFAULT_MAX_DELAY_S, ge=0, le=1e10)
    seq: Path | None = None
    seq_bits: int | None = Field(None, ge=2, le=53)
    rpm: Path | None = None
    radio: Radio = Radio()
    waveform: Waveform | None = None
    signals: Annotated[dict[Text, SignalSource], Field(max_length=MAX_SIGNALS)] = {}

    @property
    def metadata_topic(self) -> str | None:
        return self.waveform.burst.metadata_topic if self.waveform and self.waveform.burst else None

    @property
    def patterns(self) -> list[str]:
        """What the edge listens to. Where two match a topic, the first counts."""
        if self.format == "sparkplug":
            level = self.topic[0].split("/")[2][0]
            kinds = (level + kind for kind in ("DATA", "BIRTH", "DEATH"))
            return patterns.sparkplug_topics(self.topic[0], kinds)
        return [*filter(None, [self.metadata_topic]), *self.topic]

    @property
    def filters(self) -> list[str]:
        return list(dict.fromkeys(map(patterns.to_filter, self.patterns)))

    @property
    def writes(self) -> list[str]:
        """What the sensor's login may publish to. A Sparkplug device speaks through its node."""
        return list(dict.fromkeys(self.filters + self._sparkplug("NBIRTH", "NDATA", "NDEATH")))

    @property
    def reads(self) -> list[str]:
        """What its login may subscribe to."""
        commands = self._sparkplug("NCMD", "DCMD")
        return commands and [*commands, f"{patterns.SPARKPLUG}/STATE/+"]

    def _sparkplug(self, *kinds: str) -> list[str]:
        return patterns.sparkplug_topics(self.topic[0], kinds) if self.format == "sparkplug" else []

    def for_sensor(self, default_id: str) -> SensorMapping:
        """With `{id}` filled in. The id stays, for the mapping that replaces this one."""
        fields = self.model_dump()
        fields["id"] = sensor_id = self.id or default_id
        fields["topic"] = [patterns.fill(topic, sensor_id) for topic in self.topic]
        if self.metadata_topic:
            filled = patterns.fill(self.metadata_topic, sensor_id)
            fields["waveform"]["burst"]["metadata_topic"] = filled
        return SensorMapping.model_validate(fields)

    def paths(self) -> Iterator[tuple[str, str]]:
        """Every path, with the field that it is in."""
        waveform = self.waveform
        burst = waveform and waveform.burst
        sources: list[tuple[str, Any]] = [
            (prefix + name, getattr(part, name))
            for prefix, part, names in (
                ("", self, ("each", "when", "time", "seq", "rpm")),
                ("radio.", self.radio, Radio.model_fields),
                ("waveform.", waveform, ("samples", "rate_hz", "unit_from", "scale", "length")),
                ("waveform.burst.", burst, ("id", "index", "offset", "chunks")),
            )
            if part
            for name in names
        ]
        if waveform and isinstance(waveform.channels, dict):
            sources += [(f"waveform.channels.{n}", p) for n, p in waveform.channels.items()]
        sources += [(f"signals.{name}", source.path) for name, source in self.signals.items()]
        return ((field, path) for field, path in sources if isinstance(path, str))
