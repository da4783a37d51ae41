import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftwatch.datasets.duplicates import Repeat, find_repeats
from shaftwatch.simulation.machine import FAULTS, Machine

SIGNAL = Machine(3, "outer_race").record(0.5).samples
OTHER = Machine(4, "outer_race").record(0.5).samples

SAVED = {
    "as it is": lambda x: x,
    "in m/s² with gravity": lambda x: 9.81 * (x + 1),
    "upside down": lambda x: -x,
    "as float16": lambda x: x.astype(np.float16),
    "with two decimals": lambda x: x.round(2),
    "with three digits": lambda x: np.char.mod("%.3g", x).astype(float),
    "in 8 bits": lambda x: np.round(x / abs(SIGNAL).max() * 127),
}


@given(
    saved=st.sampled_from(list(SAVED)), start=st.integers(0, 8000), length=st.integers(1024, 4800)
)
def test_an_excerpt_is_found_however_it_was_saved(saved, start, length):
    excerpt = SAVED[saved](SIGNAL[start : start + length]).astype(np.float32)
    assert find_repeats([excerpt, OTHER, SIGNAL]) == [Repeat(0, 2, 1.0)]


def test_of_equal_copies_the_first_is_kept():
    assert find_repeats([OTHER, SIGNAL, SIGNAL, SIGNAL]) == [Repeat(2, 1, 1.0), Repeat(3, 1, 1.0)]


@given(hop=st.integers(64, 700), order=st.permutations(range(14)))
def test_of_overlapping_windows_those_kept_are_apart_and_none_more_would_fit(hop, order):
    starts = [hop * place for place in order]
    dropped = {r.index for r in find_repeats([SIGNAL[s : s + 1024] for s in starts])}
    kept = [start for index, start in enumerate(starts) if index not in dropped]
    # Each end may share under 2% of a window.
    assert np.diff(sorted(kept)).min(initial=1024) >= 1024 - 20
    assert all(min(abs(starts[index] - start) for start in kept) < 1024 for index in dropped)


def test_windows_that_only_touch_are_no_repeats():
    assert find_repeats(np.split(SIGNAL, 10)) == []


@pytest.mark.parametrize("severity", [0.7, 0.05])
def test_one_simulated_machine_with_different_faults_is_no_repeat(severity):
    twins = [Machine(7, fault, severity).record(0.5).samples for fault in ("none", *FAULTS)]
    assert find_repeats(twins) == []
    assert find_repeats([*twins, 2 * twins[0]]) == [Repeat(len(twins), 0, 1.0)]


def test_two_recordings_of_one_tone_are_no_repeats():
    rng, tone = np.random.default_rng(0), np.sin(np.arange(8000) * 0.3)[:, None]
    assert find_repeats([np.float32(tone + rng.normal(0, 0.02, tone.shape)) for _ in "abc"]) == []


def test_channels_may_be_swapped_but_one_shared_channel_makes_no_repeat():
    third = Machine(5).record(0.5).samples
    pairs = [np.hstack(pair) for pair in ([SIGNAL, OTHER], [OTHER, SIGNAL], [SIGNAL, third])]
    assert find_repeats(pairs) == [Repeat(1, 0, 1.0)]


def test_flat_and_tiny_signals_are_passed_over():
    assert find_repeats([0 * SIGNAL, 0 * SIGNAL, SIGNAL[:2], SIGNAL[:50]]) == []
