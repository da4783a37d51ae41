"""A device's link health, in the edge's real database."""

from dataclasses import replace

import pytest

from shaftwatch.link.limits import LinkLimits
from shaftwatch.messages.profiles import Profile
from tests.edge.test_intake import NOW, Edge
from tests.support import frames, noise


def send(edge, numbers, copies=1):
    """A record every two seconds, dated a day back and an hour apart. Gives the last result."""
    for seq in numbers:
        [frame] = frames(noise(seed=seq), seq, time_us=int((NOW - 1e6 + 3600 * seq) * 1e6))
        edge.take(*[frame] * copies, at=NOW + 2 * seq)
    return edge.results()[-1]


@pytest.fixture
def edge(tmp_path):
    return Edge(tmp_path)


def test_resent_and_back_dated_records_make_a_good_link_from_the_fifth_on(edge):
    assert send(edge, range(4), copies=3)["link"]["status"] == "learning"
    assert send(edge, [4], copies=3)["link"]["status"] == "good"
    link = send(edge, range(5, 35), copies=3)["link"]
    assert (link["status"], link["packet_error_rate"], link["delay_s"]) == ("good", 0, None)
    assert link["model"] == "link-starter@1"


def test_a_poor_link_outlives_a_restart_and_changes_nothing_that_is_said_of_the_machine(
    edge, tmp_path_factory, tmp_path
):
    send(edge, range(0, 58, 2))
    edge.database = Edge(tmp_path).database
    lossy = send(edge, [58])
    assert (lossy["link"]["status"], lossy["link"]["holds_steps"]) == ("poor", 0)
    assert lossy["link"]["packet_error_rate"] == pytest.approx(0.5, abs=0.04)
    whole = Edge(tmp_path_factory.mktemp("whole"))
    for count, seq in enumerate(range(0, 60, 2)):
        time_us = int((NOW - 1e6 + 3600 * seq) * 1e6)
        whole.take(*frames(noise(seed=seq), count, time_us=time_us), at=NOW + 2 * seq)
    same = whole.results()[-1]
    assert same["link"]["status"] == "good"
    for field in ("status", "fault", "evidence", "advice"):
        assert lossy[field] == same[field]


def test_new_limits_apply_to_the_very_next_result(edge):
    assert send(edge, range(20))["link"]["status"] == "good"
    view = edge.knowledge.view
    profile = Profile(name="pump", link_limits=LinkLimits(min_throughput_bps=1e6, steps=8))
    view = replace(view, profiles=view.profiles.updated({edge.signer.scid: profile}))
    edge.knowledge = replace(edge.knowledge, view=view)
    link = send(edge, [20])["link"]
    assert (link["status"], link["steps"]) == ("poor", 8)
