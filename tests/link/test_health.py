"""The bundled model's word on links whose truth is known, and the inputs that it reads."""

import numpy as np
import pytest

from shaftwatch.inference.bundle import bundled
from shaftwatch.link.examples import examples_of, measure
from shaftwatch.link.features import fit_edges, one_hot, quantize
from shaftwatch.link.health import judge
from shaftwatch.link.limits import LinkLimits
from shaftwatch.link.manifest import STARTER
from shaftwatch.link.meter import Meter, Step
from shaftwatch.link.model import LinkModel
from shaftwatch.link.packets import Packet
from shaftwatch.link.scores import score_log
from shaftwatch.simulation.links import simulate_link, simulate_log

MODEL = LinkModel.load(bundled(STARTER))


def health(packets, **limits):
    limits = LinkLimits(**limits)
    return judge(measure(packets, limits, Meter()), limits, MODEL, "starter@1")


@pytest.mark.parametrize("interval_s", [0.02, 1, 600])
def test_a_wired_link_is_good_at_any_pace(interval_s):
    found = health(simulate_link(1, 10 * max(5 * interval_s, 30), interval_s, wired=True))
    assert (found.status, found.advice, found.packet_error_rate) == ("good", None, 0)
    assert found.probability > 0.9
    assert found.holds_steps >= 4
    assert found.step_s == pytest.approx(max(30, 5 * interval_s), rel=0.05)


@pytest.mark.parametrize("interval_s", [0.2, 600])
def test_a_link_that_loses_half_is_poor_and_a_weak_signal_is_named(interval_s):
    packets = [Packet(i * interval_s, i, rssi_dbm=-91) for i in range(0, 2000, 2)]
    found = health(packets)
    assert (found.status, found.holds_steps) == ("poor", 0)
    assert found.advice.startswith("Packets are being lost: the signal is weak")


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ({"max_delay_s": 0.2}, "late"),
        ({"min_throughput_bps": 2000}, "little data"),
        ({"max_utilisation": 0.01}, "capacity"),
        ({"max_energy_nj_per_bit": 2}, "energy"),
    ],
)
def test_each_limit_alone_can_make_a_link_poor(limit, cause):
    packets = [Packet(i, i, size_bytes=100, tx_power_dbm=0, delay_s=0.4) for i in range(600)]
    assert health(packets).status == "good"
    found = health(packets, **limit)
    assert found.status == "poor"
    assert cause in found.advice


def test_a_sensor_with_no_counter_and_no_time_is_not_called_good():
    assert health([Packet(i) for i in range(200)]).status == "unknown"


def test_the_largest_n_is_the_last_whose_chance_reaches_the_confidence():
    packets = [Packet(i, i) for i in range(900) if i % 14]
    holds = health(packets, confidence=0.8).holds_steps
    assert health(packets, steps=holds).probability >= 0.8
    assert health(packets, steps=holds + 1).probability < 0.8


def test_on_new_simulated_links_it_beats_the_base_rate_and_keeps_its_word():
    scores = score_log(MODEL, simulate_log(0, 40, 3600, 2))
    assert scores["brier"] < 0.75 * scores["held_share"] * (1 - scores["held_share"])
    assert scores["confident_right"] > 0.87


def test_lloyd_max_finds_the_published_boundaries_for_a_normal_distribution():
    values = np.random.default_rng(0).normal(size=200_000)
    # Max, 1960, table I.
    assert fit_edges(values, 4, "lloyd-max") == pytest.approx([-0.9816, 0, 0.9816], abs=0.02)
    assert fit_edges(values, 4, "uniform") == pytest.approx([0.25, 0.5, 0.75])


def test_a_value_sets_one_input_and_an_unknown_one_sets_none():
    levels = quantize(np.array([[[0.1, 0.9, np.nan]]]), np.full((3, 1), 0.5))
    assert one_hot(levels, 2).tolist() == [[1, 0, 0, 1, 0, 0]]


def test_an_outcome_comes_after_its_window_and_never_from_beyond_the_end():
    steps = np.array([Step(n, 1, 9, loss) for n, loss in enumerate([0, 0.2, 0, 0.5, 0, 0, 0, 1])])
    found = examples_of(steps, LinkLimits(), 2, end_s=6)
    assert found.held.tolist() == [2, 1, 0, 3, 2, 1]
    assert found.seen.tolist() == [6, 5, 4, 3, 2, 1]
    assert (found.windows[:, -1, 0] > 0).tolist() == [False, True, False, True, False, False]
