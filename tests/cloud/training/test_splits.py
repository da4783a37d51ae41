from dataclasses import replace

import numpy as np
import pytest

from shaftwatch.errors import InputError
from shaftwatch_services.cloud.training.dataset import Clip
from shaftwatch_services.cloud.training.disturbances import add_noise
from shaftwatch_services.cloud.training.sampling import Sampler
from shaftwatch_services.cloud.training.splits import split_clips

WINDOW = 256


def clips(groups, length=10_000):
    """Two labels in each group. Every sample is its own number, counting from 1."""
    places = [(label, group) for group in groups for label in "ab"]
    signals = np.arange(1, len(places) * length + 1, dtype=np.float32).reshape(-1, 1, length)
    return [Clip(signals[i], label, f"file{i}", group) for i, (label, group) in enumerate(places)]


def sides(split):
    return split.train, split.validation, split.test


@pytest.mark.parametrize("groups", [[None], ["slow"], ["x", "y", "z", None]])
def test_without_enough_groups_each_record_is_split_70_10_20_by_time(groups):
    split = split_clips(clips(groups), WINDOW, 0)
    assert split.name == "time"
    spans = [side[0].signal[0, [0, -1]].tolist() for side in sides(split)]
    assert spans == [[1, 7000], [7001, 8000], [8001, 10_000]]


@pytest.mark.parametrize("count", [2, 3, 4, 20])
def test_a_test_group_is_on_no_other_side_and_no_sample_is_on_two(count):
    split = split_clips(clips(map(str, range(count))), WINDOW, 1)
    train, validation, test = ({clip.group for clip in side} for side in sides(split))
    assert split.name == "group"
    assert len(test) == max(1, count // 5)
    assert not test & (train | validation)
    samples = np.concatenate([clip.signal[0] for side in sides(split) for clip in side])
    assert len(np.unique(samples)) == len(samples) == count * 20_000


def test_a_label_with_one_group_falls_back_to_time():
    rare = Clip(np.ones((1, 10_000), np.float32), "c", "rare", "0")
    assert split_clips([*clips("0123"), rare], WINDOW, 0).name == "time"


def test_files_too_short_to_cut_are_split_whole():
    split = split_clips(clips([None] * 10, WINDOW), WINDOW, 0)
    assert (split.name, [len(side) for side in sides(split)]) == ("file", [14, 2, 4])


def test_too_little_data_says_how_much_is_needed():
    with pytest.raises(InputError, match=r"too little data for 'a'.* 2560 samples"):
        split_clips(clips([None], 2000), WINDOW, 0)


def test_drawn_windows_stay_inside_their_side_and_balance_the_labels():
    long, short = split_clips(clips([None]), WINDOW, 0).train
    sampler = Sampler([long] * 9 + [short], "ab", WINDOW, np.random.default_rng(0))
    windows, classes = sampler.windows(2000)
    assert np.isin(windows[classes == 0], long.signal).all()
    assert np.isin(windows[classes == 1], short.signal).all()
    assert classes.mean() == pytest.approx(0.5, abs=0.04)


def test_noise_at_0_db_has_the_signals_power():
    signal = np.full((1, 100_000), 3, np.float32)
    assert add_noise(signal, 0.0, np.random.default_rng(0)).std() == pytest.approx(3, rel=0.01)


def test_named_groups_are_the_test_set_in_any_letter_case():
    split = split_clips(clips(["Slow", "mid", "fast"]), WINDOW, 0, test_groups=["slow", "fast"])
    assert [{clip.group for clip in side} for side in sides(split)] == [
        {"mid"},
        {"mid"},
        {"Slow", "fast"},
    ]


def test_a_split_by_time_can_be_asked_for_and_then_learns_every_group():
    split = split_clips(clips("xyz"), WINDOW, 0, "time")
    assert (split.name, {clip.group for clip in split.train}) == ("time", set("xyz"))


@pytest.mark.parametrize(
    ("groups", "by", "tested", "cause"),
    [
        ("xy", None, ["z"], "no group is called 'z', only x, y"),
        ("xy", None, ["x", "y"], "in a test group and in another"),
        ("x", "group", None, "in a test group and in another"),
        (["x", None], "group", None, "a group for every recording"),
        ("xy", "time", ["x"], "split by time"),
    ],
)
def test_a_split_by_group_that_was_asked_for_never_becomes_another(groups, by, tested, cause):
    with pytest.raises(InputError, match=cause):
        split_clips(clips(groups), WINDOW, 0, by, tested)


def test_windows_that_were_saved_as_files_are_split_in_order_and_never_shuffled():
    for seed in range(3):
        split = split_clips(clips([None] * 10, WINDOW), WINDOW, seed)
        numbers = [int(clip.file[4:]) for side in sides(split) for clip in side]
        assert numbers == list(range(20))


@pytest.mark.parametrize("groups", [[None], ["x", "y"]])
def test_short_files_beside_long_ones_are_all_used_and_some_are_tested(groups):
    short = [replace(c, file=f"short{i}") for i, c in enumerate(clips(groups * 20, WINDOW + 9))]
    split = split_clips(clips(groups) + short, WINDOW, 0)
    used = [clip.file for side in sides(split) for clip in side if clip.file.startswith("short")]
    assert sorted(used) == sorted(clip.file for clip in short)
    assert len(split.test) >= 2 + len(short) // 5


def test_what_a_base_kept_of_a_label_is_drawn_as_often_as_all_that_is_new():
    new, other = clips([None])
    old = replace(new, signal=-new.signal[:, :WINDOW], kept=True)
    windows, classes = Sampler([new, old, other], "ab", WINDOW, np.random.default_rng(0)).windows(
        4000
    )
    assert (classes.mean(), np.mean(windows < 0)) == pytest.approx((0.5, 0.25), abs=0.03)
