"""The edge's transaction, on its real database and without a broker."""

import json
import random
from dataclasses import replace

import cbor2
import numpy as np
import pytest
from sqlalchemy import func, select

from shaftwatch.inference.bundle import starter_bundle
from shaftwatch.inference.model import WaveformModel
from shaftwatch.messages.envelope import Envelope
from shaftwatch.messages.releases import ModelVersion
from shaftwatch_services.edge import counters, quarantine, records, streams, tables
from shaftwatch_services.edge.intake import Intake
from shaftwatch_services.edge.models import Running
from shaftwatch_services.edge.quarantine import Arrival
from shaftwatch_services.edge.results import backlog
from shaftwatch_services.edge.shadows import Shadows
from shaftwatch_services.edge.sync import Knowledge
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.directory.view import View
from shaftwatch_services.runtime.settings import Settings
from tests.authority import Authority
from tests.support import frames, noise, vibration

NOW = 1_800_000_000.0


class Edge:
    def __init__(self, folder):
        self.database = Database(f"sqlite:///{folder}/edge.sqlite")
        self.database.migrate("shaftwatch_services.edge")
        self.authority = Authority()
        self.knowledge = Knowledge(View(), {})
        self.signer = self.enrol("device")
        self.retained = []
        self.shadows = Shadows()

    def enrol(self, role):
        signer = self.authority.enrol(role)
        self.learn()
        return signer

    def learn(self, trusted=None):
        self.knowledge = replace(self.knowledge, view=self.authority.view(trusted))

    def take(self, *items, signer=None, at=NOW):
        return self.take_from([(signer or self.signer, item) for item in items], at)

    def take_from(self, items, at=NOW):
        """Run one transaction, and return the last confirmed sequence number."""
        with self.database.write() as connection:
            intake = Intake(connection, self.knowledge, "did:edge", Settings(), self.shadows)
            for arrival in quarantine.release(connection, self.knowledge):
                intake.take(arrival)
            for signer, item in items:
                message = item if isinstance(item, bytes) else item.sign(signer)
                intake.take(Arrival(signer.scid, message, at))
            outgoing = intake.finish()
        self.retained += [json.loads(out.payload) for out in outgoing if out.retain]
        confirmed = [json.loads(out.payload) for out in outgoing if not out.retain]
        return confirmed[-1]["seq"] if confirmed else None

    def results(self):
        with self.database.read() as connection:
            return [json.loads(r) for r in connection.scalars(select(tables.outbox.c.result))]

    def counts(self):
        with self.database.read() as connection:
            return counters.load(connection)[0]

    def rows(self, table):
        with self.database.read() as connection:
            return connection.scalar(select(func.count()).select_from(table))


@pytest.fixture
def edge(tmp_path):
    return Edge(tmp_path)


@pytest.mark.parametrize("seed", range(8))
def test_any_order_with_any_repeats_gives_each_record_one_result(edge, seed):
    luck, recordings, sent = random.Random(seed), [noise(10 * n + 5, seed=n) for n in range(6)], []
    for recording in recordings:
        sent += frames(recording, seq=len(sent), frame_values=10)
    arriving = sent + luck.choices(sent, k=15)
    luck.shuffle(arriving)
    for start in range(0, len(arriving), 1 + seed):
        confirmed = edge.take(*arriving[start : start + 1 + seed])
    results = sorted(edge.results(), key=lambda result: result["seq"])
    assert [r["channels"][0]["rms"] for r in results] == pytest.approx(
        [recording.samples.std() for recording in recordings], rel=1e-4
    )
    assert confirmed == len(sent) - 1
    assert edge.counts().model_dump() == {"refused": {}, "duplicates": 15, "missing": 0}
    assert edge.rows(tables.frames) == 0


def test_a_lost_frame_is_a_counted_gap_that_holds_back_its_record_and_the_confirmation(edge):
    first, lost, last = frames(noise(30), frame_values=10)
    assert edge.take(first, last, *frames(noise(), seq=3)) == 0
    assert ([r["seq"] for r in edge.results()], edge.counts().missing) == ([3], 1)
    assert edge.take(lost) == 3
    assert ([r["seq"] for r in edge.results()], edge.counts().missing) == ([3, 0], 0)


def test_each_kind_of_bad_frame_is_counted_by_reason_and_stops_no_good_one(edge):
    good = frames(noise())[0]
    envelope, other = Envelope.parse(good.sign(edge.signer)), edge.enrol("device")
    nan = np.array([1, np.nan], "<f4").tobytes()
    early, late = frames(noise(20), seq=1, frame_values=10)
    edge.take(
        b"\xff not cbor",
        bytes(2**20 + 1),
        envelope.payload,
        cbor2.dumps([envelope.protected, {}, envelope.payload, b""]),
        good.sign(replace(edge.signer, key=other.key)),
        good.sign(other),
        good.model_copy(update={"samples": nan, "epoch": 2}),
        good,
        frames(noise(seed=1))[0],
        early,
        late.model_copy(update={"time_us": late.time_us + 10**6}),
    )
    edge.take(good, signer=edge.enrol("edge"))
    assert edge.counts().refused == {
        "malformed": 1,
        "oversized": 1,
        "unsigned": 2,
        "bad_signature": 1,
        "wrong_topic": 1,
        "non_finite": 1,
        "reused_sequence": 1,
        "broken_record": 2,
        "wrong_role": 1,
    }
    assert len(edge.results()) == 1


def test_a_non_finite_frame_is_refused_but_holds_back_no_confirmation(edge):
    bad = frames(noise())[0].model_copy(update={"samples": np.float32("inf").tobytes()})
    assert edge.take(bad, *frames(noise(), seq=1)) == 1
    assert (edge.counts().refused, edge.counts().missing) == ({"non_finite": 1}, 0)


def test_a_late_record_never_replaces_the_retained_health(edge):
    for epoch, seq, time_us in [(8, 1, 500), (8, 0, 400), (7, 5, 100), (9, 0, 0)]:
        edge.take(*frames(noise(), seq=seq, epoch=epoch, time_us=time_us))
    assert [(health["epoch"], health["seq"]) for health in edge.retained] == [(8, 1), (9, 0)]


def test_the_backlog_follows_the_outbox_as_it_fills_and_drains(edge):
    seen = []
    for epoch, delivered_up_to in enumerate([0, 0, 1, 4, 0]):
        edge.take(*frames(noise(), epoch=epoch))
        with edge.database.write() as connection:
            connection.execute(tables.outbox.delete().where(tables.outbox.c.id <= delivered_up_to))
            seen.append(backlog(connection))
    assert seen == [1, 2, 2, 0, 1]


def test_age_alone_refuses_nothing_and_a_new_epoch_reuses_numbers(edge):
    edge.take(*frames(noise(), epoch=2), *frames(noise(), epoch=1, time_us=0))
    assert edge.results()[1]["measured_at"] == "1970-01-01T00:00:00Z"


def test_a_replay_gives_no_second_result_even_after_its_digest_is_forgotten(edge):
    frame = frames(noise())[0]
    edge.take(frame)
    with edge.database.write() as connection:
        connection.execute(streams.digests.delete())
    assert edge.take(frame) == 0
    assert (len(edge.results()), edge.counts().duplicates) == (1, 1)


def test_an_unknown_device_waits_until_the_ledger_has_been_asked(edge):
    newcomer, stranger = edge.authority.enrol("device"), Authority().enrol("device")
    for signer in (newcomer, stranger):
        assert edge.take(*frames(noise()), signer=signer) is None
    edge.learn()
    assert edge.take() == 0
    assert (len(edge.results()), edge.counts().refused) == (1, {})
    edge.knowledge = replace(edge.knowledge, asked_at=NOW + 1)
    edge.take()
    assert (edge.counts().refused, edge.rows(tables.quarantine)) == ({"unknown_device": 1}, 0)


def test_the_quarantine_is_bounded(edge):
    stranger = replace(edge.signer, key_id="key-9")
    edge.take(*frames(noise(quarantine.MAX_FRAMES + 5), frame_values=1), signer=stranger)
    assert edge.counts().refused == {"quarantine_full": 5}


def test_unfinished_records_are_bounded_in_number_and_age_and_counted(edge):
    def first_half(number):
        return frames(noise(20), seq=2 * number, frame_values=10)[0]

    for number in range(100):
        edge.take(first_half(number), at=NOW + number)
    assert edge.rows(tables.frames) == records.MAX_WAITING_RECORDS + 1
    edge.take(first_half(100), at=NOW + 100 + records.MAX_WAITING_S)
    assert (edge.counts().refused, edge.results()) == ({"incomplete_record": 100}, [])


def test_a_model_that_fails_on_one_device_holds_up_no_other(edge):
    class Failing(WaveformModel):
        def read(self, prepared, steps):
            raise RuntimeError("the graph cannot run")

    bundle, other = starter_bundle(), edge.enrol("device")
    version = ModelVersion(name="starter", version=1, hash=bundle.digest)
    edge.knowledge.models[edge.signer.scid] = Running(version, bundle, Failing(bundle))
    edge.knowledge.models[other.scid] = Running(version, bundle, WaveformModel(bundle))
    edge.take_from([(signer, frames(vibration())[0]) for signer in (edge.signer, other)])
    assert [result["status"] for result in edge.results()] == ["watch", "healthy"]
