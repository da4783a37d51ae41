"""What rotation, revocation and a quorum do to frames."""

from datetime import timedelta

import pytest

from shaftwatch_services.edge import tables
from tests.edge.test_intake import Edge
from tests.support import frames, noise


@pytest.fixture
def edge(tmp_path):
    return Edge(tmp_path)


def frame(epoch, seq, time):
    return frames(noise(), seq=seq, epoch=epoch, time_us=int(time.timestamp() * 1e6))[0]


def assessed(edge):
    return [(result["epoch"], result["seq"]) for result in edge.results()]


def test_an_old_key_is_good_for_its_backlog_and_for_nothing_later(edge):
    before, after = edge.authority.now, edge.authority.now + timedelta(seconds=2)
    new = edge.authority.rotate(edge.signer, 7, 1)
    edge.learn()
    backlog = [frame(6, 900, before), frame(7, 0, before), frame(7, 1, after)]
    later = [frame(7, 2, before), frame(8, 0, before), frame(5, 0, after)]
    edge.take(*later, *backlog)
    assert edge.counts().refused == {"retired_key": 3}
    assert edge.take(later[0], signer=new) == 2
    assert assessed(edge) == [(6, 900), (7, 0), (7, 1), (7, 2)]


def test_each_old_key_keeps_its_own_end_through_later_rotations(edge):
    time, first = edge.authority.now, edge.signer
    second = edge.authority.rotate(first, 1, 0)
    third = edge.authority.rotate(second, 2, 0)
    edge.authority.rotate(third)
    edge.learn()
    for signer in (first, second, third):
        edge.take(*(frame(epoch, 0, time) for epoch in (1, 2, 3)), signer=signer)
    assert assessed(edge) == [(1, 0), (2, 0)]
    assert (edge.counts().refused, edge.counts().duplicates) == ({"retired_key": 6}, 1)


@pytest.mark.parametrize("end", ["deactivate", "bar"])
def test_a_revoked_device_is_refused_whatever_its_frames_date_and_without_a_quorum(edge, end):
    long_before = edge.authority.now - timedelta(days=30)
    edge.take(frame(1, 0, long_before))
    getattr(edge.authority, end)(edge.signer)
    edge.learn(trusted=1)
    assert edge.take(frame(1, 1, long_before)) is None
    assert (assessed(edge), edge.counts().refused) == ([(1, 0)], {"revoked": 1})


def test_without_a_quorum_the_old_key_ends_at_once_and_the_new_one_waits(edge):
    time, new = edge.authority.now, edge.authority.rotate(edge.signer, 1, 0)
    edge.learn(trusted=1)
    edge.take(frame(2, 0, time))
    edge.take(frame(2, 0, time), signer=new, at=-1)
    assert (edge.counts().refused, edge.rows(tables.quarantine)) == ({"retired_key": 1}, 1)
    edge.learn()
    assert edge.take() == 0
    assert [result["ledger_size"] for result in edge.results()] == [2]
