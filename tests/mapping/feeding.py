"""Feeds messages to a mapping, whose progress goes through JSON after each, as on an edge."""

import json
from collections import Counter

from shaftwatch.mapping.assembly import Shelf
from shaftwatch.mapping.files import parse_mapping, read_mapping
from shaftwatch.mapping.outcome import Message
from shaftwatch.mapping.translator import Progress, Translator

NOW = 1_800_000_000.0


class Feed:
    def __init__(self, text=None, example=None):
        self.mapping = (read_mapping(example) if example else parse_mapping(text)).for_sensor("s1")
        self.progress, self.shelf, self.listening_since_s = Progress(), Shelf(), 0
        self.made, self.causes, self.replies, self.counts = [], [], [], Counter()

    def send(self, payload, topic=None, at=NOW, **flags):
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        translator = Translator(self.mapping, self.progress, self.shelf, self.listening_since_s)
        outcome = translator.take(Message(topic or self.mapping.topic[0], data, at, **flags))
        self.progress = Progress.from_json(self.progress.to_json())
        self.made += outcome.measurements
        self.replies += outcome.replies
        self.causes += [refusal.cause for refusal in outcome.refusals]
        for refusal in outcome.refusals:
            self.counts[refusal.reason] += refusal.messages
        self.counts += Counter(
            duplicates=outcome.duplicate, ignored=len(outcome.ignored), missing=outcome.missing
        )
        return outcome

    @property
    def records(self):
        return [measurement.content.samples.tolist() for measurement in self.made]

    @property
    def waiting_bytes(self):
        return sum(len(data) for pieces in self.shelf.pieces.values() for data in pieces.values())


def waveform(lines, top=""):
    return Feed(f'topic = "t"\n{top}\n[waveform]\nrate_hz = 100\nunit = "g"\n{lines}')
