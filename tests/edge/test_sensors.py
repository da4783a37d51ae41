"""Unsigned messages in the edge's transaction, on its real database and without a broker."""

import json
from dataclasses import replace
from datetime import datetime

import pytest

from shaftwatch.mapping.files import parse_mapping, read_mapping
from shaftwatch.mapping.outcome import Message
from shaftwatch.mapping.translator import Translator
from shaftwatch.messages.profiles import Profile
from shaftwatch.mqtt.address import BrokerAddress
from shaftwatch.mqtt.link import Link
from shaftwatch_services.edge import counters, tables
from shaftwatch_services.edge.gateway import Gateway
from shaftwatch_services.edge.intake import Intake
from shaftwatch_services.runtime.settings import Settings
from tests.edge.test_intake import NOW, Edge
from tests.mapping.test_joining import burst, counts
from tests.support import frames, noise, vibration


class Site(Edge):
    def __init__(self, folder):
        self.profiles = {}
        super().__init__(folder)
        self.restart()

    def restart(self):
        # It is never polled, so it never connects.
        self.gateway = Gateway(Link(BrokerAddress("127.0.0.1", 1)))

    def learn(self, trusted=None):
        view = self.authority.view(trusted)
        view = replace(view, profiles=view.profiles.updated(self.profiles))
        self.knowledge = replace(self.knowledge, view=view)

    def add(self, mapping, scid=None, **profile):
        scid = scid or self.authority.enrol("device", keyless=True).scid
        self.profiles[scid] = Profile(name=scid, mapping=mapping.for_sensor("s1"), **profile)
        self.learn()
        return scid

    def hear(self, *messages, at=NOW, **flags):
        self.gateway.follow(self.knowledge.view)
        arrivals = [
            Message(
                topic, data if isinstance(data, bytes) else json.dumps(data).encode(), at, **flags
            )
            for data, topic in messages
        ]
        with self.database.write() as connection:
            intake = Intake(connection, self.knowledge, "did:edge", Settings(), self.shadows)
            intake.take_mapped(self.gateway, arrivals, at)
            self.retained += [json.loads(out.payload) for out in intake.finish() if out.retain]


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def summary(number, time_s, velocity=100):
    fields = {"SequenceNumber": number, "DeviceTime": time_s, "XOAVelocity": velocity}
    return fields, "wise/s1/data"


def test_a_burst_outlasts_a_restart_and_what_is_delivered_again_gives_no_second_result(site):
    site.add(read_mapping("chunked-binary"))
    messages = burst("a", counts(0))
    site.hear(*messages[:3])
    assert site.rows(tables.pieces) == 3
    site.restart()
    site.hear(*messages, at=NOW + 100, redelivered=True)
    site.restart()
    site.hear(*messages, at=NOW + 200, redelivered=True)
    [result] = site.results()
    assert (result["attested_by"], result["sample_rate_hz"]) == ("gateway", 876.5)
    assert [c["rms"] for c in result["channels"]] == pytest.approx(counts(0).std(0) / 4096, 1e-4)
    assert (site.rows(tables.pieces), site.counts().refused) == (0, {})


@pytest.mark.parametrize("ending", ["silence", "revocation", "another mapping"])
def test_an_unfinished_burst_is_counted_and_leaves_nothing_behind(site, ending):
    scid = site.add(read_mapping("chunked-binary"))
    site.hear(*burst("a", counts(0))[1:])
    if ending == "revocation":
        site.authority.bar(replace(site.signer, scid=scid))
        site.learn()
    elif ending == "another mapping":
        site.add(read_mapping("esp32"), scid)
    assert site.gateway.expires_s == NOW + 300
    site.hear(at=NOW + 300)
    assert (site.results(), site.rows(tables.pieces)) == ([], 0)
    assert site.counts().refused == {"incomplete_record": 5}


def test_a_device_with_a_key_takes_no_unsigned_data_whatever_its_profile_says(site):
    site.add(read_mapping("summaries"), site.signer.scid)
    site.hear(summary(0, NOW))
    assert (site.results(), site.counts().refused) == ([], {"unknown_device": 1})


def test_nothing_can_be_signed_in_the_name_of_a_sensor(site):
    forged = replace(site.signer, scid=site.add(read_mapping("summaries")))
    site.knowledge = replace(site.knowledge, asked_at=NOW + 1)
    site.take(*frames(noise()), signer=forged)
    assert (site.results(), site.counts().refused) == ([], {"unknown_device": 1})


def test_a_sensor_is_heard_only_once_the_witnesses_vouch_for_it(site):
    site.add(read_mapping("summaries"))
    site.learn(trusted=1)
    site.hear(summary(0, NOW))
    assert not site.results()
    site.knowledge = replace(
        site.knowledge, view=replace(site.knowledge.view, trusted=site.authority.head())
    )
    site.hear(summary(1, NOW))
    assert len(site.results()) == 1


def test_summaries_get_a_zone_and_a_wrong_clock_is_named_beside_the_arrival(site):
    site.add(read_mapping("summaries"), iso_group=2, support="rigid")
    site.hear(summary(0, NOW - 4 * 365 * 86400, velocity=500))
    [result] = site.results()
    assert (result["iso_zone"], result["clock_error_s"]) == ("D", -4 * 365 * 86400)
    assert result["measured_at"] == result["received_at"]
    assert "clock is 1460 d behind" in result["evidence"][-1]


def test_a_stored_reading_that_comes_late_is_history_and_not_health(site):
    site.add(read_mapping("summaries"))
    site.hear(summary(0, NOW))
    site.hear(summary(1, NOW - 3600))
    site.restart()
    site.hear(summary(2, NOW - 1800), summary(3, NOW + 5))
    assert len({result["id"] for result in site.results()}) == 4
    dates = [datetime.fromisoformat(health["measured_at"]).timestamp() for health in site.retained]
    assert dates == [NOW, NOW + 5]


def test_summaries_and_waveforms_of_one_sensor_are_assessed_in_order(site):
    site.add(
        parse_mapping(
            'topic = "t"\n[waveform]\nchannels = { x = "x" }\nrate_hz = 25600\nunit = "g"\n'
            '[signals]\nheat = { path = "heat", unit = "°C" }'
        )
    )
    waveform = {"x": vibration(seconds=0.1).samples[:, 0].tolist()}, "t"
    site.hear(waveform, ({"heat": 40}, "t"), waveform)
    assert [(r["seq"], "signals" in r) for r in site.results()] == [
        (0, False),
        (1, True),
        (2, False),
    ]


def test_a_lossy_sensor_has_a_poor_link_and_counted_gaps(site):
    site.add(read_mapping("summaries"))
    for number in range(200, 320, 2):
        site.hear(summary(number % 256, NOW + 2 * number), at=NOW + 2 * number)
    link = site.results()[-1]["link"]
    assert (link["status"], site.counts().missing) == ("poor", 59)
    assert link["packet_error_rate"] == pytest.approx(0.5, abs=0.05)


def test_a_refusal_is_kept_with_its_cause_and_a_failure_holds_up_nothing(site, monkeypatch):
    scid = site.add(read_mapping("summaries"))
    site.hear(({"speed": 1}, "wise/s1/data"))
    with site.database.read() as connection:
        assert "unmapped: it has nothing at XOA" in counters.load(connection)[1][scid].last_refusal
    monkeypatch.setattr(Translator, "take", lambda *_: 1 / 0)
    site.hear(summary(0, NOW))
    assert site.counts().refused == {"unmapped": 1, "malformed": 1}
