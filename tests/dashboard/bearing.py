"""A simulated bearing whose wear a test can set."""

import time
from contextlib import closing
from dataclasses import replace

from shaftwatch.mqtt.publisher import Publisher
from shaftwatch.simulation.machine import Machine
from tests.support import broker_of

NAMEPLATE = {"rpm": 1780, "bearing": "6205", "iso_group": 2, "support": "flexible"}
# Enough for a baseline and a trend.
SOUND = [0] * 32
WEARING = [0.1, 0.15, 0.2, 0.3, 0.45, 0.7, 1]
FAILING = [2, 4, 6, 8, 10]


def records(wears, fault="outer_race", seed=1, seconds=1.0):
    """A wear of 1 is the simulator's worst. More is that fault's signal, louder."""
    sound = Machine(seed, rpm=NAMEPLATE["rpm"])
    worn = Machine(seed, fault, 1.0, NAMEPLATE["rpm"])
    for wear in wears:
        base = sound.record(seconds)
        yield replace(
            base, samples=base.samples + wear * (worn.record(seconds).samples - base.samples)
        )


def send(stack, signer, recordings, hours_ago, hours_apart=1):
    with closing(Publisher(broker_of(stack))) as publisher:
        stream = publisher.open(signer)
        for index, recording in enumerate(recordings):
            time_s = time.time() - 3600 * (hours_ago - index * hours_apart)
            stream.add(recording, round(time_s * 1e6))
        publisher.flush(90)
