"""Metrics from packets, against what the sender really did."""

import math
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shaftwatch.link.counter import Counter
from shaftwatch.link.examples import measure
from shaftwatch.link.features import column
from shaftwatch.link.limits import LinkLimits
from shaftwatch.link.meter import MAX_HISTORY, Meter, Step
from shaftwatch.link.packets import Packet

quick = settings(max_examples=40, derandomize=True, deadline=None)


def metric(name, packets, on_grid=False, **limits):
    return column(measure(packets, LinkLimits(**limits), Meter(on_grid)), name)


def losses(numbers, interval_s=1, **fields):
    """None is a packet that was lost."""
    sent = enumerate(numbers)
    packets = [Packet(i * interval_s, n, **fields) for i, n in sent if n is not None]
    return metric("packet_error_rate", packets)


@quick
@given(st.sampled_from([8, 16, 32, 64]), st.integers(1, 200), st.booleans())
def test_a_counter_that_wraps_loses_nothing(bits, before, stated):
    numbers = [(i - before) % 2**bits for i in range(600)]
    assert losses(numbers, seq_bits=bits if stated else None).max() == 0


@quick
@given(st.sampled_from([8, 16, None]), st.integers(7, 245), st.sampled_from([1, 5, 600]))
def test_a_counter_that_restarts_loses_nothing(bits, reached, interval_s):
    numbers = [*range(reached), *range(200)]
    assert losses(numbers, interval_s, seq_bits=bits).max() == 0


@quick
@given(st.integers(0, 1000), st.sampled_from([0.1, 1, 600]), st.sampled_from([8, 16]))
def test_the_packets_lost_in_all_steps_add_up_to_those_that_were(seed, interval_s, bits):
    rng = random.Random(seed)
    kept = [i for i in range(1500) if i < 20 or i % 256 < 2 or rng.random() > 0.15]
    packets = [Packet(i * interval_s, i % 2**bits, bits) for i in kept]
    steps = measure(packets, LinkLimits(), Meter())
    came, lost = column(steps, "packets"), column(steps, "packet_error_rate")
    due = np.where(came > 0, came / np.maximum(1 - lost, 1e-9), 5).sum()
    assert due == pytest.approx(kept[int(came.sum())], abs=3)


def test_repeats_cost_energy_and_neither_hide_a_loss_nor_add_throughput():
    once = [Packet(i, i, size_bytes=100, tx_power_dbm=0) for i in range(200) if i % 10 != 5]
    twice = [packet for packet in once for _ in range(2)]
    for name in ("packet_error_rate", "throughput_bps"):
        assert metric(name, twice) == pytest.approx(metric(name, once))
    assert metric("packet_error_rate", twice) == pytest.approx(0.1)
    assert metric("sends_per_packet", twice) == pytest.approx(19 / 9)


def test_the_metrics_are_those_of_the_papers_equations():
    packets = [Packet(i, i, size_bytes=100, tx_power_dbm=-19) for i in range(200) if i % 10 != 5]
    step = Step(*measure(packets, LinkLimits(), Meter())[1])
    assert step.throughput_bps == pytest.approx(800 * 0.9)
    assert step.energy_nj_per_bit == pytest.approx(10**-1.9 * 1e6 * 121 * 4e-6 / (100 * 0.9))
    assert step.utilisation == pytest.approx(0.0135 + 121 * 8 * 4e-6)


def test_packets_that_overtake_each_other_are_not_lost():
    assert losses([i + (1, -1, 0)[i % 3] for i in range(300)]).max() < 0.04


def test_one_wild_number_is_neither_a_loss_nor_a_restart():
    assert losses([*range(50), 40_000, *range(50, 200)], seq_bits=16).max() == 0


def test_a_new_epoch_starts_the_count_again_anywhere():
    packets = [Packet(i, i % 7 + 20 * (i // 7), epoch=i // 7) for i in range(200)]
    assert metric("packet_error_rate", packets).max() == 0


def test_a_pause_is_no_outage_but_a_gap_in_the_counter_is():
    paused = [Packet(i + 3000 * (i >= 100), i) for i in range(200)]
    assert metric("packet_error_rate", paused).max() == 0
    assert (losses([*range(90), *[None] * 300, *range(390, 500)]) == 1).sum() == 10
    assert (metric("packet_error_rate", paused, on_grid=True) == 1).sum() == MAX_HISTORY


@pytest.mark.parametrize("burst", [1, 20])
def test_a_sensor_that_sends_every_ten_minutes_gets_steps_that_hold_packets(burst):
    packets = [Packet(600 * (i // burst) + i % burst / 50, i) for i in range(400)]
    assert set(metric("duration_s", packets)) == {3000 if burst == 1 else 600}
    assert metric("packet_error_rate", packets).max() == 0


@quick
@given(st.floats(-2e9, 2e9), st.floats(-0.03, 0.03), st.sampled_from([1, 600]))
def test_a_wrong_and_drifting_clock_is_no_delay(offset_s, drift, interval_s):
    times = np.arange(400.0) * interval_s
    packets = [Packet(t, i, sent_s=offset_s + t * (1 + drift)) for i, t in enumerate(times)]
    assert np.nanmax(metric("delay_s", packets)) < 0.05


@pytest.mark.parametrize("jump_s", [-3600, 3600, -1.7e9])
def test_a_clock_that_is_set_is_no_delay(jump_s):
    packets = [Packet(i, i, sent_s=1.7e9 + i + jump_s * (i > 200)) for i in range(500)]
    assert np.nanmax(metric("delay_s", packets)) < 0.05


def test_a_queue_shows_through_a_wrong_clock():
    packets = [Packet(i + 4 * (i >= 300), i, sent_s=i - 1e6) for i in range(400)]
    assert metric("delay_s", packets)[[9, 11]] == pytest.approx([0, 4], abs=0.01)


@quick
@given(
    st.lists(
        st.builds(
            Packet,
            st.floats(0, 2000),
            st.none() | st.integers(-5, 2**70),
            st.sampled_from([None, 8, 16]),
            st.none() | st.floats(),
            st.none() | st.integers(0, 10**6),
            *[st.none() | st.floats()] * 2,
            st.none() | st.integers(-5, 10**9),
            st.none() | st.floats(),
            st.sampled_from([None, 1]),
        ),
        min_size=20,
    )
)
def test_any_packets_give_metrics_that_are_possible(packets):
    for step in (Step(*row) for row in measure(packets, LinkLimits(), Meter())):
        assert step.duration_s > 0
        assert not any(map(math.isinf, step))
        assert not step.packet_error_rate < 0
        assert not step.packet_error_rate > 1
        assert not step.delay_s < 0


def test_a_late_number_was_skipped_only_if_it_follows_the_first_that_was_heard():
    counter = Counter()
    for seq in (254, 1):
        counter.count(Packet(0, seq, 8))
    assert [counter.skipped(Packet(0, seq, 8)) for seq in (253, 255, 0)] == [False, True, True]
