"""Tells a repeated message from a new one that happens to say the same."""

import struct
from dataclasses import dataclass
from hashlib import blake2b

from shaftwatch.link.counter import REPEAT_WITHIN_S
from shaftwatch.mapping.outcome import Message
from shaftwatch.mapping.spec import SensorMapping

# As many as our Mosquitto has in flight, all of which come again after a crash.
KEPT_MESSAGES = 256
_ENTRY = struct.Struct("<8sd")


@dataclass
class Recent:
    """The digest and arrival time of each of the last messages, packed, oldest first."""

    entries: bytes = b""

    def repeats(self, message: Message, mapping: SensorMapping, said: bytes | None) -> bool:
        """A steady reading is the same bytes each time, unless it is dated or numbered.

        `said` is what the mapping reads in it, and stands for its topic and bytes if it is given.
        """
        hasher = blake2b(said or message.topic.encode() + b"\0", digest_size=8)
        hasher.update(b"" if said else message.payload)
        digest = hasher.digest()
        if (place := self.entries.rfind(digest)) >= 0 and not place % _ENTRY.size:
            age_s = message.arrived_s - _ENTRY.unpack_from(self.entries, place)[1]
            since = (len(self.entries) - place) // _ENTRY.size
            burst = mapping.waveform and mapping.waveform.burst
            numbered = since < 1 << mapping.seq_bits - 1 if mapping.seq_bits else burst and burst.id
            if message.redelivered or (numbered and age_s < REPEAT_WITHIN_S):
                return True
            if not burst and _is_dated(mapping) and not _is_dense(mapping):
                return True
        kept = self.entries[-(KEPT_MESSAGES - 1) * _ENTRY.size :]
        self.entries = kept + _ENTRY.pack(digest, message.arrived_s)
        return False


def _is_dated(mapping: SensorMapping) -> bool:
    return mapping.format == "sparkplug" or mapping.time is not None


def _is_dense(mapping: SensorMapping) -> bool:
    """A stream can have several messages within one tick of its clock."""
    return bool(mapping.waveform and mapping.waveform.record_samples)
