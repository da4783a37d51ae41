"""Alarms that time raises, on the monitor's real database, with the clock in the test's hands."""

import time
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from benchmarks.stack import Stack
from shaftwatch.messages.results import EdgeCounts, EdgeReport, Result
from shaftwatch_services.monitor.alarms.episodes import Episodes
from shaftwatch_services.monitor.alarms.schemas import all_alarms
from shaftwatch_services.monitor.alarms.timers import Timers
from shaftwatch_services.monitor.alarms.watching import follow
from shaftwatch_services.monitor.edges import Edges
from shaftwatch_services.monitor.results import advance
from shaftwatch_services.monitor.tables import alarms, events
from shaftwatch_services.runtime.database import Database
from tests.monitor.plant import Machine, Plant


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("timers")) as stack:
        plant = Plant(stack.serve("registry", "monitor"), "")
        machines = [Machine(plant, name, stale_after_s=5) for name in "abc"]
    return plant, machines


class Site:
    def __init__(self, plant, url):
        self.database, self.view, self.edge = Database(url), plant.view(), plant.signer.scid
        self.database.migrate("shaftwatch_services.monitor")
        self.timers = Timers(self.database, SimpleNamespace(view=self.view), 300)
        self.now = time.time()

    def hears(self, machine, statuses="healthy healthy"):
        texts = machine.results(statuses, received_at=datetime.fromtimestamp(self.now, UTC))
        new = {machine.sensor.signer.scid: list(map(Result.model_validate_json, texts))}
        with self.database.write_in_turn() as connection:
            follow(Episodes(connection, self.view, self.now), advance(connection, new))

    def waits(self, seconds, reporting=True, **changes):
        """Returns each alarm's kind and state."""
        fields = {"connected": True, "backlog": 0, "ledger_size": 0, "problems": []} | changes
        for _ in range(seconds // 20):
            self.now += 20
            if reporting:
                report = EdgeReport(**fields, frames=EdgeCounts(), devices={})
                Edges(self.database).store(self.edge, report, self.now)
            self.timers.look(self.now)
        with self.database.read() as connection:
            return [
                (row.kind, row.state)
                for row in connection.execute(all_alarms.order_by(alarms.c.id))
            ]


@pytest.fixture
def site(fleet, database_url):
    site = Site(fleet[0], database_url)
    site.waits(20)
    return site


@pytest.mark.parametrize("how", [{"reporting": False}, {"connected": False}], ids=["dead", "deaf"])
def test_a_dead_edge_is_one_alarm_and_its_devices_get_time_when_it_is_back(fleet, site, how):
    for machine in fleet[1]:
        site.hears(machine)
    assert site.waits(400, **how) == [("edge", "unacknowledged")]
    assert site.waits(100) == [("edge", "returned_unacknowledged")]
    site.hears(fleet[1][0])
    assert site.waits(120)[1:] == [("silence", "unacknowledged")] * 2


def test_a_sensor_is_silent_once_it_has_missed_three_records(fleet, site):
    site.hears(fleet[1][0])
    assert site.waits(160) == []
    assert site.waits(60, backlog=5000) == []
    assert site.waits(40) == [("silence", "unacknowledged")]
    assert site.waits(60, reporting=False) == [
        ("silence", "suppressed"),
        ("edge", "unacknowledged"),
    ]
    assert site.waits(20)[0] == ("silence", "unacknowledged")
    site.hears(fleet[1][0])
    assert site.waits(20)[0] == ("silence", "returned_unacknowledged")


def test_an_edge_that_reports_but_delivers_nothing_is_an_alarm(fleet, site):
    site.hears(fleet[1][0])
    assert site.waits(400, backlog=5000) == [("edge", "unacknowledged")]


def test_silence_after_a_failure_is_told_once_within_its_episode(fleet, site):
    site.hears(fleet[1][0], "healthy critical")
    assert site.waits(300) == [("machine", "unacknowledged")]
    with site.database.read() as connection:
        assert connection.scalars(select(events.c.action)).all().count("silence") == 1
