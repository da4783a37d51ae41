import numpy as np
import pytest

from shaftwatch.recordings.manifest import read_manifest
from shaftwatch.simulation.cases import simulate_case
from tests.datasets.commands import run, run_json


def test_a_simulated_dataset_reads_back_as_it_was_made_and_says_what_it_is(tmp_path):
    answer = run_json("simulate", "spindle", "--out", tmp_path, "--seed", 2, "--seconds", 0.05)
    assert (answer["simulated"], answer["files"]) == (True, 40)
    assert "Simulated" in (tmp_path / "README.txt").read_text()
    for read, made in zip(read_manifest(tmp_path), simulate_case("spindle", 2, 0.05), strict=True):
        assert (read.label, read.rpm, read.group) == (made.label, made.rpm, None)
        assert (read.recording.sample_rate_hz, read.recording.unit) == (25_600, "g")
        np.testing.assert_array_equal(read.recording.samples, made.recording.samples)


def test_the_report_names_a_copy_in_another_format_and_shows_labels_as_text(tmp_path):
    first, second = np.random.default_rng(0).normal(size=(2, 2000))
    for label, samples in (("[bold]a", first), ("b", second)):
        (tmp_path / label).mkdir()
        np.save(tmp_path / label / "1.npy", samples)
    np.savetxt(tmp_path / "b" / "2.csv", second[500:] * 9.81, "%.2f")
    answer = run_json("report", tmp_path, "--rate", 1000)
    assert answer["labels"]["b"] == {"files": 2, "duration_s": 3.5, "groups": 0}
    assert (answer["repeats"], answer["repeated_files"]) == ([2], ["b/2.csv"])
    text = run("report", tmp_path, "--rate", 1000).stdout
    assert "[bold]a" in text
    assert "100% of 'b/2.csv' is also in 'b/1.npy'" in text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("report {}/absent", "No such file"),
        ("report {}", "lists lives"),
        ("simulate pumps --out {}/new", "spindle"),
        ("simulate gears --out {}/new --seconds 0", "seconds must be"),
        ("simulate gears --out {}/manifest.csv --seconds 0.1", "Not a directory"),
        ("fetch cwru --out {}/new --load 4 --mirror http://127.0.0.1:1", "--load is 0, 1, 2 or 3"),
    ],
)
def test_bad_input_gives_one_line(tmp_path, arguments, cause):
    (tmp_path / "manifest.csv").write_text("file,interval_s\nlife,60\n")
    done = run(*(argument.format(tmp_path) for argument in arguments.split()))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
    assert not (tmp_path / "new").exists()
