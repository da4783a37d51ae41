"""What `train` says of a model, and what it does to keep that honest."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from shaftwatch.errors import InputError
from shaftwatch.inference.bundle import build_bundle, read_bundle
from shaftwatch.inference.options import TrainOptions
from shaftwatch.recordings.manifest import LabelledRecording, read_manifest
from shaftwatch.recordings.recording import Recording
from shaftwatch.report.card import card_of, card_page
from shaftwatch.simulation.machine import Machine
from shaftwatch_services.cloud.training.material import prepare
from shaftwatch_services.cloud.training.pipeline import train
from shaftwatch_services.cloud.training.rehearsal import recall
from shaftwatch_services.cloud.training.transfer import Base
from tests.cli.terminal import run_in
from tests.report.browser import rendered

MARKUP = "<img src=x onerror=document.title=1>{accuracy}"
LABELS = {"healthy": "none", MARKUP: "outer_race", "unbalance": "unbalance"}
SIGNAL = ("--rate", "25600", "--unit", "g")


@pytest.fixture(scope="module")
def trained(tmp_path_factory, briefly):
    """A folder of recordings, trained on by the command."""
    folder = tmp_path_factory.mktemp("trained")
    for label, fault in LABELS.items():
        (folder / "rig" / label).mkdir(parents=True)
        # Rounded, so that their mean does not depend on the order in which they are added.
        samples = np.round(Machine(1, fault).record(2).samples * 256) / 256
        np.save(folder / "rig" / label / "1.npy", samples)
    code, out, _ = run_in(
        folder, "train", "rig", "--out", "rig.bundle", "--epochs", "3", *SIGNAL, "--json"
    )
    assert code == 0
    return folder, json.loads(out), read_bundle((folder / "rig.bundle").read_bytes())


def test_the_cards_figures_agree_with_its_confusion_matrix(trained):
    folder, printed, _ = trained
    card = json.loads((folder / "rig.card.json").read_text())
    details, scores = card["details"], card["scores"]
    matrix = np.array(details["confusion"])
    right = matrix.diagonal()
    assert matrix.shape == (3, 4) and matrix.sum() == scores["windows"] == 30
    assert right.sum() / 30 == scores["accuracy"] == printed["accuracy"] > 0.8
    assert scores["recall"] == pytest.approx(np.mean(right / matrix.sum(1)))
    assert scores["precision"] == pytest.approx(np.mean(right / matrix.sum(0)[:3]))
    for each in details["labels"].values():
        false, true = np.array(each["roc"]).T
        assert np.trapezoid(true, false) == pytest.approx(each["auc"], abs=1e-3)
    bins = details["calibration"]
    assert sum(each["accuracy"] * each["windows"] for each in bins) == pytest.approx(right.sum())
    assert scores["forecast_rmse"] > scores["forecast_mae"] > 0
    losses = details["learning"]["validation_loss"]
    assert (len(losses), details["learning"]["chosen_epoch"]) == (3, 1 + np.argmin(losses))
    noise = {each["snr_db"]: each["logistic_accuracy"] for each in details["noise"]}
    assert noise[-8] < scores["baselines"]["logistic_accuracy"]
    assert card["size_bytes"] == (folder / "rig.bundle").stat().st_size
    assert card["latency"]["window_us"] > 0


def test_a_browser_shows_the_card_with_labels_as_text(trained):
    page = rendered(trained[0] / "rig.card.html")
    assert "<title>Model card</title>" in page and "<img" not in page.replace('="<img', "")
    assert "&lt;img src=x onerror=document.title=1&gt;{accuracy}" in page
    assert page.count("<svg") == 5 + len(LABELS)


@pytest.mark.parametrize(
    "scores",
    [
        {},
        {"accuracy": MARKUP, "warnings": 3, "int8": [], MARKUP: 1},
        {"validation_accuracy": 10**400},
    ],
)
def test_a_bundle_with_other_scores_still_has_a_card(trained, scores):
    bundle = trained[2]
    files = {name: data for name, data in bundle.files.items() if name != "card.json"}
    odd = build_bundle(bundle.manifest.model_copy(update={"scores": scores}), files)
    assert card_of(odd)["details"] is None and "<img" not in card_page(odd)


def test_a_damaged_card_is_refused_with_its_cause(trained):
    bundle = trained[2]
    with pytest.raises(InputError, match=r"card\.json is bad"):
        card_of(build_bundle(bundle.manifest, {**bundle.files, "card.json": b"{}"}))


def test_evaluating_on_training_files_says_so_even_when_they_are_renamed(trained, tmp_path):
    folder = trained[0]
    shutil.copy(folder / "rig/healthy/1.npy", tmp_path / "copy.npy")
    np.save(tmp_path / "new.npy", Machine(2).record(1).samples)
    (tmp_path / "manifest.csv").write_text("file,label\ncopy.npy,Healthy\nnew.npy,HEALTHY\n")
    _, out, _ = run_in(tmp_path, "evaluate", str(folder / "rig.bundle"), ".", *SIGNAL, "--json")
    scores = json.loads(out)
    assert (scores["files_seen_in_training"], scores["labels_not_in_model"]) == (["copy.npy"], [])
    assert "no test" in scores["warnings"][0]


def test_the_test_samples_choose_nothing(trained):
    """With the last fifth of every file reversed, the same weights come out."""
    folder, _, bundle = trained
    changed = []
    for item in read_manifest(folder / "rig", rate=25_600, unit="g"):
        samples = item.recording.samples.copy()
        samples[40_960:] = samples[40_960:][::-1].copy()
        changed.append(replace(item, recording=replace(item.recording, samples=samples)))
    other = train(changed, TrainOptions(epochs=3), lambda *_: None)
    assert other.file("card.json") != bundle.file("card.json")
    for name in ("sam_weights.npy", "measured_radii.npy", "filter_taps.npy"):
        assert other.file(name) == bundle.file(name)


def test_tuning_on_what_the_base_learnt_or_was_tested_on_is_noticed(trained):
    folder, _, bundle = trained
    base, own = Base(bundle, TrainOptions()), read_manifest(folder / "rig", rate=25_600, unit="g")
    same = base.material(own)
    assert not base.has_learnt(same.split, own)
    assert len(same.rehearsed.test) == len(recall(bundle).test)

    # Each file now starts with its old test part, and ends with an old training part.
    turned = [
        replace(i, recording=replace(i.recording, samples=np.roll(i.recording.samples, 20_000, 0)))
        for i in own
    ]
    material = base.material(turned)
    assert base.has_learnt(material.split, turned)
    assert len(material.rehearsed.test) < len(same.rehearsed.test) / 2


def item(label, seed, group=None, gain=1.0):
    rng, steps = np.random.default_rng(seed), np.arange(12_000)
    samples = gain * (np.sin(0.3 * steps) + 0.1 * rng.standard_normal(len(steps)))
    recording = Recording(samples[:, None].astype(np.float32), 1e4, "g", ("x",))
    return LabelledRecording(recording, label, f"{label}-{seed}-{group}", group, None)


def test_a_copy_of_a_training_file_never_reaches_the_test_set():
    items = [item("a", 1, "x"), item("b", 2, "x"), item("a", 3, "y"), item("b", 4, "y")]
    material = prepare([*items, item("a", 1, "y", 2)], TrainOptions(test_groups=["y"]))
    assert [clip.file for clip in material.split.test] == ["a-3-y", "b-4-y"]
    assert "duplicate" in [warning.kind for warning in material.report.warnings]


def test_a_label_that_is_only_a_copy_of_another_is_refused():
    with pytest.raises(InputError, match="every recording of 'c' is a duplicate"):
        prepare([item("a", 1), item("b", 2), item("c", 1)], TrainOptions())


def test_micrometres_become_ordered_classes_and_are_scored_in_micrometres(briefly):
    errors = {"5.1 um": 1, "4,9 µm": 1.02, "7.5 um": 2, "10.4 um": 4}
    items = [item(label, seed, gain=gain) for seed, (label, gain) in enumerate(errors.items())]
    bundle = train(items, TrainOptions(window=256, epochs=3, limit=9), lambda *_: None)
    manifest, tuning = bundle.manifest, Base(bundle, TrainOptions()).material([item("9 um", 9)])
    assert tuning.healthy_labels == ("5 µm", "7.5 µm", "9 µm")
    assert manifest.labels == ("5 µm", "7.5 µm", "10.5 µm")
    assert manifest.healthy_labels == ("5 µm", "7.5 µm")
    scores = manifest.scores
    assert scores["value_mae_of_median"] == pytest.approx((1.2 + 1.4 + 1.2 + 4.1) / 4)
    assert scores["value_unit"] == "µm" and 0.07 < scores["value_mae"] < 0.3


@pytest.mark.slow
def test_sweep_prints_both_tables_and_goes_on_past_a_window_that_is_too_long(trained):
    grid = ("--network", "lenet", "--transform", "stft", "--window", "1024", "--window", "4096")
    for label in LABELS:
        (path := trained[0] / "short" / label).mkdir(parents=True)
        np.save(path / "1.npy", np.load(trained[0] / "rig" / label / "1.npy")[:25_600])
    code, out, _ = run_in(trained[0], "sweep", "short", *grid, "--epochs", "1", *SIGNAL)
    rows = {line.split()[0]: line for line in out.splitlines() if line.strip()}
    assert code == 0 and "%" in rows["lenet"] and "%" in rows["1024"]
    assert "too little data" in rows["4096"] and "Best" in rows
