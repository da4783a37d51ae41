from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from shaftwatch.datasets.report import DataReport, LabelSummary, report_on
from shaftwatch.recordings.manifest import LabelledRecording
from shaftwatch.recordings.recording import Recording


@pytest.fixture
def item():
    seeds = count()

    def make(label, samples=20_000, level=1.0, rate=1000.0, unit="g", names="xy", group=None):
        seed = next(seeds)
        noise = np.random.default_rng(seed).standard_normal((samples, len(names)), np.float32)
        recording = Recording(level * noise, rate, unit, tuple(names))
        return LabelledRecording(recording, label, f"{seed}.npy", group, None)

    return make


def only(kind, *items):
    (warning,) = report_on(items).warnings
    assert warning.kind == kind
    assert warning.text.isprintable()
    return warning


def test_clean_data_is_counted_and_gives_no_warning(item):
    report = report_on([item("a", group="1"), item("a", group="2"), item("b", 30_000)])
    labels = {
        "a": LabelSummary(files=2, duration_s=40, groups=2),
        "b": LabelSummary(files=1, duration_s=30, groups=0),
    }
    assert report == DataReport(labels=labels, warnings=[], repeats=[])


def test_imbalance_is_judged_by_time_and_not_by_files(item):
    assert only("imbalance", item("a"), item("b", 6000)).files == ["1.npy"]
    assert not report_on([item("a"), *(item("b", 2000) for _ in range(10))]).warnings


def test_a_copy_is_a_repeat_and_does_not_count_towards_balance(item):
    original, other = item("a"), item("b")
    items = [original, *(replace(original, file=f"copy{n}.npy") for n in range(3)), other]
    assert only("duplicate", *items).files == ["copy0.npy", "copy1.npy", "copy2.npy"]
    assert report_on(items).repeats == [1, 2, 3]


def test_a_copy_under_another_label_names_both(item):
    original = item("a")
    warning = only("duplicate", original, item("b"), replace(original, label="b", file="c.npy"))
    assert "TWO LABELS" in warning.text
    assert warning.files == ["c.npy", "0.npy"]


@pytest.mark.parametrize(
    ("kind", "spoil"),
    [
        ("clipped", lambda y: y.clip(-2.5, 2.5)),
        ("flat", lambda y: 0 * y),
        ("flat", lambda y: y * (np.arange(len(y)) > 500)),
    ],
)
def test_a_spoilt_channel_is_named(item, kind, spoil):
    items = [item(label) for label in "aabb"]
    items[1].recording.samples[:, 1] = spoil(items[1].recording.samples[:, 1])
    warning = only(kind, *items)
    assert "'y' of '1.npy'" in warning.text
    assert warning.files == ["1.npy"]


@pytest.mark.parametrize(("names", "cause"), [("YX", "another order"), ("xyz", "in number")])
def test_the_file_with_odd_channels_is_named(item, names, cause):
    warning = only("channels", item("a", names=names), item("a"), item("b"))
    assert cause in warning.text
    assert warning.files == ["0.npy"]


def test_channels_named_after_their_file_give_no_warning(item):
    assert not report_on([item("a", names=["X097_DE"]), item("b", names=["X105_DE"])]).warnings


def test_a_rate_gives_a_label_away_only_if_the_others_lack_it(item):
    items = [item("a", rate=2000), item("b"), item("c", rate=1004)]
    assert "'a' (2000 Hz) from 'b', 'c'" in only("rate", *items).text
    assert not report_on([*items, item("a")]).warnings


def test_only_the_label_that_level_gives_away_is_named(item):
    text = only("level", item("a"), item("b"), item("loud", level=1.5)).text
    assert "gives away 'loud':" in text
    assert "--normalise minmax" in text


def test_level_is_judged_on_short_files_too(item):
    only("level", *(item(x, 512, level) for x, level in [("a", 1), ("b", 2)] for _ in range(12)))


def test_a_level_that_does_not_carry_to_another_group_gives_nothing_away(item):
    levels = {("a", "1"): 1, ("b", "1"): 2, ("a", "2"): 3, ("b", "2"): 1.5}
    assert not report_on([item(x, level=v, group=g) for (x, g), v in levels.items()]).warnings


def test_another_unit_is_not_another_level(item):
    assert not report_on([item("a"), item("b", level=9.80665, unit="m/s2")]).warnings


def test_warnings_stay_small_however_much_is_wrong(item):
    items = [item(f"label {n}", 300, level=n % 2, rate=100 * 1.03**n) for n in range(300)]
    warnings = report_on([*items, *items]).warnings
    assert {w.kind for w in warnings} == {"duplicate", "flat", "imbalance", "rate"}
    assert max(len(w.model_dump_json()) for w in warnings) < 1000
