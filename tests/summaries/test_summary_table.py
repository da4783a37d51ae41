import json

import pytest

from tests.cli.terminal import run_in

HEADER = "time,velocity (mm/s),peak (mm/s),temperature (°C),rpm,label\n"
REPLAY = ("replay", "pump.csv", "--summaries", "--interval", "600")


def write(folder, header=HEADER):
    """The temperature rises in every row, as an axis would, and the times are uneven."""
    rows = [
        f"2027-01-04 {n // 6:02}:{n % 6}{n % 5}:00,{(1.2 if n < 50 else 3.3) + n % 3 / 100:.2f},"
        f"{5 + n % 4 / 10},{40 + n / 100},{1480 if n else 0},0\n"
        for n in range(60)
    ]
    (folder / "pump.csv").write_text(header + "".join(rows), encoding="utf-8")


def test_a_table_replays_with_its_units_its_speed_and_no_labels(tmp_path):
    write(tmp_path)
    code, out, errors = run_in(tmp_path, *REPLAY, "--iso-group=2", "--support=rigid", "--json")
    items = [json.loads(line) for line in out.splitlines()]
    assert (code, errors) == (0, "Left out, as not signals: 'label'\n")
    assert [(items[n]["status"], items[n]["iso_zone"]) for n in (0, 1, 49, 59)] == [
        ("stopped", None),
        ("learning", "A"),
        ("healthy", "A"),
        ("warning", "C"),
    ]
    assert [(each["name"], each["unit"]) for each in items[-1]["signals"]] == [
        ("velocity", "mm/s"),
        ("peak", "mm/s"),
        ("temperature", "°C"),
    ]


def test_the_text_shows_each_chosen_signal_beside_its_baseline(tmp_path):
    write(tmp_path)
    _, out, _ = run_in(tmp_path, *REPLAY, "--channel", "velocity")
    assert "Signals   velocity 3.32 mm/s, usually 1.2" in out
    assert ", 100% of the anomaly\n" in out


@pytest.mark.parametrize(
    ("header", "option", "cause"),
    [
        (HEADER.replace("peak", "velocity"), [], "2 columns are named 'velocity'"),
        (HEADER, ["--report", "pump.html"], "--summaries takes no"),
        (HEADER, ["--channel", "flow"], "flow"),
    ],
)
def test_what_cannot_be_replayed_is_refused_in_one_line(tmp_path, header, option, cause):
    write(tmp_path, header)
    code, out, errors = run_in(tmp_path, *REPLAY, *option)
    assert (code, out, errors.count("\n")) == (2, "", 1)
    assert cause in errors


@pytest.mark.parametrize(
    ("rms", "peak"), [("mm/s RMS", "mm/s pk"), ("mm/srms", "mm/s p-p"), ("mm/s rms", "mm/s Peak")]
)
def test_a_unit_that_states_its_statistic_is_graded_by_its_rms_alone(tmp_path, rms, peak):
    write(tmp_path, f"time,a ({rms}),b [{peak}],temperature (°C),rpm,label\n")
    _, out, _ = run_in(tmp_path, *REPLAY, "--iso-group=2", "--support=rigid", "--json")
    last = json.loads(out.splitlines()[-1])
    assert (last["status"], last["iso_zone"], last["velocity_rms_mm_s"]) == ("warning", "C", 3.32)
    assert [each["unit"] for each in last["signals"]] == [rms, peak, "°C"]
