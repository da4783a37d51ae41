"""Roll-ups and trend lines."""

from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import func, select

from shaftwatch.durations import microseconds
from shaftwatch_services.monitor.expiry import expire
from shaftwatch_services.monitor.sparklines import MAX_POINTS, Sparkline
from shaftwatch_services.monitor.tables import batches
from tests.monitor.plant import START, Machine


def test_a_long_history_comes_from_roll_ups_that_agree_with_its_results(plant):
    machine = Machine(plant, "rolled", iso_group=2, support="rigid")
    velocities = np.random.default_rng(0).uniform(1, 3, 1200)
    texts = [
        machine.results(
            "watch" if index == 7 else "healthy",
            measured_at=START + timedelta(seconds=10 * index),
            velocity_rms_mm_s=velocity,
            indicators_db={"velocity": 20 * np.log10(velocity / 1.5)},
        )[0]
        for index, velocity in enumerate(velocities)
    ]
    # Out of order, and overlapping.
    for start in range(1050, -1, -150):
        plant.deliver(*texts[start : start + 200]).raise_for_status()
    trend, minutes = plant.stack.get("/devices/rolled/trend"), velocities.reshape(-1, 6)
    assert (trend["span_s"], trend["status"][:3]) == (60, ["healthy", "watch", "healthy"])
    for name, expected in {"low": np.min, "mean": np.mean, "high": np.max}.items():
        assert trend["series"]["velocity"][name] == pytest.approx(expected(minutes, axis=1))
    assert trend["baseline_velocity_mm_s"] == pytest.approx(1.5)
    assert trend["limits_mm_s"] == [1.4, 2.8, 4.5]
    close = plant.stack.get("/devices/rolled/trend", end=f"{START + timedelta(minutes=1):%FT%T}")
    assert close["series"]["velocity"]["mean"] == pytest.approx(velocities[:6])
    assert plant.stack.api.get("/devices/rolled/history.csv").text.count("\n") == 1201


def test_expiry_takes_old_results_and_leaves_their_hours_and_the_newer_ones(plant):
    machine, day = Machine(plant, "expiring"), START - timedelta(days=1000)
    for hours in ((0, 0.5), (1, 2.5), (3,)):
        times = (day + timedelta(hours=hour) for hour in hours)
        texts = [machine.results("healthy", measured_at=t, velocity_rms_mm_s=2)[0] for t in times]
        plant.deliver(*texts).raise_for_status()
    expire(plant.database, (day + timedelta(hours=2.9)).timestamp())
    assert [r["seq"] for r in plant.stack.get("/devices/expiring/history")["items"]] == [4, 3]
    trend = plant.stack.get("/devices/expiring/trend")
    assert (trend["span_s"], trend["series"]["velocity"]["mean"]) == (3600, [2] * 4)
    with plant.database.read() as connection:
        old = batches.c.newest_us < microseconds(day + timedelta(days=1))
        assert connection.scalar(select(func.count()).where(old)) == 2


@given(st.lists(st.integers(-20, 60), min_size=1, max_size=300))
def test_a_trend_line_covers_the_whole_life_and_loses_no_peak(levels):
    line = Sparkline()
    for level in levels:
        line.add(SimpleNamespace(relearn_at=None, indicators_db={"rms": level}))
    steps = range(0, len(levels), line.step)
    assert line.points == [max(levels[start : start + line.step]) for start in steps]
    assert len(line.points) <= MAX_POINTS
