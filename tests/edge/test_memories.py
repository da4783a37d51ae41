"""A device's baseline, in the edge's real database and through a real stack."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from benchmarks.stack import until
from shaftwatch.messages.profiles import Profile
from tests.condition.rig import Rig
from tests.edge.test_intake import NOW, Edge
from tests.support import Sensor, frames


def record(seed, gain=1):
    rig = Rig(rate_hz=6400, seconds=1, seed=seed)
    return rig.record(gain * rig.healthy())


class Watched(Edge):
    sent = 0

    def profile(self, **fields):
        view, profile = self.knowledge.view, Profile(name="pump", rpm=1480, **fields)
        view = replace(view, profiles=view.profiles.updated({self.signer.scid: profile}))
        self.knowledge = replace(self.knowledge, view=view)

    def send(self, gains):
        """One transaction, with a record a minute. Gives their statuses."""
        batch = []
        for gain in gains:
            self.sent += 1
            time_us = int((NOW - 86_400 + 60 * self.sent) * 1e6)
            batch += frames(record(self.sent, gain), self.sent - 1, time_us=time_us)
        self.take(*batch)
        return [result["status"] for result in self.results()[-len(gains) :]]


@pytest.fixture
def edge(tmp_path):
    watched = Watched(tmp_path)
    watched.profile()
    assert watched.send([1] * 21)[18:] == ["learning", "healthy", "healthy"]
    return watched


def test_the_baseline_and_the_count_towards_an_alarm_survive_a_restart(edge, tmp_path):
    assert edge.send([6, 6]) == ["healthy", "healthy"]
    edge.database = Edge(tmp_path).database
    assert edge.send([6]) == ["warning"]


def test_relearning_clears_the_alarm_and_takes_the_new_level_for_normal(edge):
    assert edge.send([6] * 3)[-1] == "warning"
    edge.profile(relearn_at=datetime.fromtimestamp(NOW - 86_400 + 60 * edge.sent + 30, UTC))
    assert edge.send([6] * 10) + edge.send([6] * 10) == ["learning"] * 19 + ["healthy"]
    edge.profile()
    assert edge.send([6]) == ["healthy"]


def test_each_device_has_its_own_baseline(edge):
    edge.signer, edge.sent = edge.enrol("device"), 0
    edge.profile()
    assert edge.send([6] * 3) == ["learning"] * 3


def test_the_relearn_command_reaches_a_running_edge(stack):
    sensor = Sensor.register(stack, "repaired", rpm=1480)
    sensor.publish(*map(record, range(20)))
    assert sensor.health(20)["status"] == "healthy"
    stack.cli("device", "relearn", "repaired")

    def learning():
        records = sensor.health()["records"]
        sensor.publish(record(records))
        return sensor.health(records + 1)["status"] == "learning"

    assert until(learning)
