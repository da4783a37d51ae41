"""All that the assessment keeps of one device between its records."""

from dataclasses import dataclass, field

from pydantic import ConfigDict, TypeAdapter, with_config

from shaftwatch.condition.baseline import RATE_BAND, SPEED_BAND, Baseline, distance
from shaftwatch.condition.persistence import Persistence, Sighting
from shaftwatch.recordings.recording import Recording
from shaftwatch.summaries.memory import SummaryMemory
from shaftwatch.trend.life import Life

# For each channel: every speed from full down to a twentieth.
MAX_BASELINES = 32
_MAX_ALL_BASELINES = 512


@with_config(ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
@dataclass
class Memory:
    baselines: list[Baseline] = field(default_factory=list)
    persistence: Persistence = field(default_factory=Persistence)
    life: Life = field(default_factory=Life)
    summaries: SummaryMemory | None = None

    def waveforms_show(self) -> Sighting:
        """What stood after the last waveform."""
        lines = [each.evidence for each in self.persistence.recent if each.level]
        return Sighting(self.life.level, self.life.fault, lines[-1] if lines else ())

    def confirm(self, seen: Sighting) -> Sighting:
        """Take what one record shows, and return what stands."""
        stands = self.life.hold(self.persistence.confirm(seen), seen)
        if not stands.level:
            # The wear that these were lowered by has passed.
            self.baselines = [each for each in self.baselines if not each.inherited]
        return stands

    def baseline(self, channel: str, recording: Recording, rpm: float | None) -> Baseline:
        """The channel's baseline for this speed, unit and rate; a new one if there is none."""
        own = [each for each in self.baselines if each.channel == channel]
        fitting = [
            each
            for each in own
            if each.unit == recording.unit
            and distance(each.sample_rate_hz, recording.sample_rate_hz) <= RATE_BAND
            and distance(each.rpm, rpm) <= SPEED_BAND
        ]
        if fitting:
            return min(fitting, key=lambda each: (not each.usable, distance(each.rpm, rpm)))
        for crowd, limit in ((own, MAX_BASELINES), (self.baselines, _MAX_ALL_BASELINES)):
            if len(crowd) >= limit:
                # Speeds that were only passed through go first.
                spare = min(crowd, key=lambda each: (each.usable, each.last_s or 0))
                self.baselines = [each for each in self.baselines if each is not spare]
                break
        self.baselines.append(Baseline(channel, recording.unit, recording.sample_rate_hz, rpm))
        return self.baselines[-1]

    def to_json(self) -> bytes:
        return _ADAPTER.dump_json(self, exclude_defaults=True)

    @staticmethod
    def from_json(text: bytes | str) -> Memory:
        return _ADAPTER.validate_json(text)


_ADAPTER = TypeAdapter(Memory)
