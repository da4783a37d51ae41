from types import SimpleNamespace

import pytest

from shaftwatch_services.edge.gathering import FULL_BATCH, GATHER_S, REVIEW_S, Gathering


class Traffic:
    """A link and its clock. One is due every `apart_s`, but only `in_flight` go unanswered."""

    def __init__(self, apart_s, in_flight=1000, size=100):
        self.apart_s, self.in_flight, self.size = apart_s, in_flight, size
        self.now_s, self.sent, self.unanswered, self.problem = 0.0, 0, 0, None

    def poll(self, timeout_s):
        due_s = self.sent * self.apart_s
        if self.unanswered >= self.in_flight or due_s > self.now_s + timeout_s:
            self.now_s += timeout_s + 1e-9
            return []
        self.now_s, self.sent = max(self.now_s, due_s), self.sent + 1
        self.unanswered += 1
        return [SimpleNamespace(payload=range(self.size), at_s=self.now_s)]

    def batches(self, work_s=0.001):
        """Each batch's size, and how long its first message waited."""
        gathering, batches = Gathering(self, lambda: self.now_s), []
        while self.now_s < 10 * REVIEW_S:
            if messages := gathering.poll(0.2):
                batches.append((len(messages), self.now_s - messages[0].at_s))
                self.now_s, self.unanswered = self.now_s + work_s, 0
        return tuple(zip(*batches, strict=True))


@pytest.mark.parametrize("rate_hz", [50, 117, 1000])
def test_a_busy_edge_takes_batches_and_no_message_waits_long(rate_hz):
    sizes, waits_s = Traffic(1 / rate_hz).batches()
    assert min(sizes[-20:]) >= min(rate_hz * GATHER_S, FULL_BATCH)
    assert max(waits_s) <= GATHER_S + 1e-6


def test_a_quiet_edge_never_waits():
    assert max(Traffic(0.1).batches()[1]) == 0


@pytest.mark.parametrize("in_flight", [1, 20])
def test_a_broker_that_holds_messages_back_loses_little_time(in_flight):
    _, waits_s = Traffic(0, in_flight).batches(work_s=0.02)
    assert sum(waits_s) <= 10 * GATHER_S


def test_large_messages_do_not_pile_up():
    assert max(Traffic(0, size=4 << 20).batches()[0]) == 2


def test_a_broken_link_is_not_polled_again_while_messages_are_unanswered():
    traffic = Traffic(0)
    traffic.problem = "closed"
    assert max(traffic.batches(work_s=0.02)[0]) == 1
