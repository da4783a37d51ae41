import json
from functools import partial

import numpy as np
import pytest

from tests.cli.terminal import run_in
from tests.condition.rig import Rig

SIGNAL = ("--rate", "25600", "--unit", "g")
MACHINE = (*SIGNAL, "--rpm", "1500", "--bearing", "6205")


@pytest.fixture
def analyze(tmp_path, monkeypatch):
    """Runs the command among a few files, and gives its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)
    rig = Rig(seconds=1)
    np.save("good.npy", rig.healthy())
    np.save("bad.npy", rig.bearing("inner_race"))
    np.save("heavy.npy", rig.noise() + rig.orders({1: 4}))
    np.save("flat.npy", np.zeros(25_600))

    return partial(run_in, tmp_path, "analyze")


def rows(output, *keys):
    return [tuple(json.loads(line)[key] for key in keys) for line in output.splitlines()]


def test_json_has_a_line_for_each_file(analyze):
    iso = ("--iso-group", "2", "--support", "rigid")
    code, output, _ = analyze("good.npy", "bad.npy", "heavy.npy", *MACHINE, *iso, "--json")
    assert code == 0
    assert rows(output, "file", "iso_zone", "fault") == [
        ("good.npy", "A", "none"),
        ("bad.npy", "A", "inner_race"),
        ("heavy.npy", "C", "unbalance"),
    ]
    expected = (np.load("heavy.npy").std(), 4)
    assert rows(output, "rms", "velocity_rms_mm_s")[2] == pytest.approx(expected, rel=0.02)


def test_with_no_speed_and_no_group_there_is_no_fault_and_no_zone(analyze):
    output = analyze("bad.npy", *SIGNAL, "--json")[1]
    assert rows(output, "fault", "iso_zone") == [(None, None)]


def test_the_text_gives_the_fault_its_evidence_the_advice_and_the_true_speed(analyze):
    output = analyze("bad.npy", *MACHINE)[1]
    for words in ("Fault     inner_race", "inner race: 133.", "Advice    Plan", "1480 rpm"):
        assert words in output


def test_a_baseline_shows_an_unbalance_that_is_small_by_itself(analyze):
    alone = analyze("heavy.npy", *MACHINE, "--json")[1]
    compared = analyze("heavy.npy", "--baseline", "good.npy", *MACHINE, "--json")[1]
    assert rows(alone + compared, "fault") == [("none",), ("unbalance",)]


def test_a_sensitivity_is_applied_once_to_the_file_and_to_the_baseline(analyze):
    volts = ("--rate", "25600", "--unit", "V", "--sensitivity", "500 mV/g", "--rpm", "1480")
    output = analyze("heavy.npy", "--baseline", "heavy.npy", *volts, "--json")[1]
    assert rows(output, "status", "velocity_rms_mm_s") == [("watch", pytest.approx(8, rel=0.02))]


def test_one_report_holds_every_file(analyze, tmp_path):
    assert analyze("good.npy", "flat.npy", *MACHINE, "--report", "a.html")[0] == 0
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "Healthy" in page
    assert "Sensor fault" in page


def test_a_refused_file_does_not_stop_the_others(analyze):
    code, output, errors = analyze("absent.npy", "good.npy", *MACHINE, "--json")
    assert (code, rows(output, "file")) == (2, [("good.npy",)])
    assert "absent.npy" in errors


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "--rate"),
        ((*SIGNAL, "--rpm", "0"), "above 0 rpm"),
        ((*SIGNAL, "--rpm", "-5"), "rpm"),
        ((*SIGNAL, "--rpm", "nan"), "rpm"),
        ((*SIGNAL, "--teeth", "2"), "teeth"),
        ((*SIGNAL, "--bearing", "9999"), "9999"),
        ((*SIGNAL, "--fault-orders", "3.5,5.4"), "give 4 numbers"),
        ((*SIGNAL, "--fault-orders", "3.5,5.4,x,0.4"), "valid number"),
        ((*SIGNAL, "--fault-orders", "5.4,3.5,2.3,0.4"), "below BPFI"),
        ((*SIGNAL, "--iso-group", "2"), "--support"),
        ((*SIGNAL, "--channel", "z"), "no channel"),
        ((*SIGNAL, "--baseline", "flat.npy"), "baseline cannot be used: flat line"),
        ((*SIGNAL, "--report", "good.npy"), ".html"),
        ((*SIGNAL, "--report", "absent/a.html"), "no folder"),
    ],
)
def test_bad_input_exits_2_with_one_line_that_names_the_cause(analyze, options, cause):
    code, output, errors = analyze("good.npy", *options)
    assert (code, output, errors.count("\n")) == (2, "", 1)
    assert cause in errors
