"""From labelled recordings to a model on a running edge."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest

from benchmarks.stack import Stack, until
from shaftwatch.inference.bundle import bundled_path
from shaftwatch_services.cloud.datasets import MAX_FILES
from tests.support import Sensor, vibration

LABELS = {"Good": "none", "broken tooth": "gear"}


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    folder, lines = tmp_path_factory.mktemp("recordings"), ["file,label,sample_rate,unit"]
    for label, fault in LABELS.items():
        np.save(folder / f"{fault}.npy", vibration(fault, 3).samples)
        lines.append(f"{fault}.npy,{label},25600,g")
    (folder / "manifest.csv").write_text("\n".join(lines))
    return folder / "manifest.csv"


def zipped(files):
    archive = io.BytesIO()
    with ZipFile(archive, "w", ZIP_DEFLATED) as writer:
        for name, content in files.items():
            writer.writestr(name, content)
    return archive.getvalue()


def start_job(stack, manifest, name, **options):
    files = {f"rig/{path.name}": path.read_bytes() for path in manifest.parent.iterdir()}
    dataset = stack.api.post("/datasets", content=zipped(files)).raise_for_status().json()
    assert dataset["labels"] == dict.fromkeys(LABELS, 1)
    return stack.api.post(
        "/jobs", json={"dataset": dataset["id"], "name": name, "options": options}
    )


def job_when(stack, job, check):
    return until(lambda: check(found := stack.get(f"/jobs/{job['id']}")) and found, 180)


def test_models_trained_in_the_cloud_or_pushed_to_it_reach_a_running_edge(
    stack, manifest, tmp_path
):
    sensor, edge = Sensor.register(stack, "learner", model="starter"), stack.child("edge")

    def runs(model):
        sensor.publish(vibration("gear", 4))
        return (health := sensor.health())["model"]["hash"] == model["hash"] and health

    remote = stack.cli("train", manifest, "--remote", "--name", "rig", "--epochs", 2)
    stack.cli("model", "assign", "rig", "learner")
    health = until(lambda: runs(remote))
    assert (health["state"]["label"], health["fault"]) == ("broken tooth", "gear")

    bundle = tmp_path / "rig.bundle"
    stack.cli("model", "pull", "rig", "--out", bundle)
    assert stack.cli("evaluate", bundle, manifest)["accuracy"] > 0.9
    pushed = stack.cli("model", "push", bundled_path("starter"), "--name", "rig", "--promote")
    assert until(lambda: runs(pushed))["model"]["version"] == pushed["version"] == 2

    stack.cli("device", "set", "learner", "--model", "rig@1")
    assert until(lambda: runs(remote))["model"]["version"] == 1
    assert edge.is_running()


@pytest.mark.slow
def test_a_folder_of_one_new_label_tunes_the_clouds_model_and_starts_in_shadow(
    stack, manifest, tmp_path
):
    remote = stack.cli("train", manifest, "--remote", "--name", "tuned", "--epochs", 2)
    (tmp_path / "new" / "loose").mkdir(parents=True)
    np.save(tmp_path / "new/loose/1.npy", vibration("looseness", 2).samples)
    options = ("--remote", "--name", "tuned", "--base", "tuned@1", "--epochs", 2)
    tuned = stack.cli("train", tmp_path / "new", *options, "--rate", 25_600, "--unit", "g")
    assert (tuned["version"], tuned["role"]) == (2, "candidate")
    assert tuned["tuning"]["base"] == remote["hash"] and tuned["accuracy"] > 0.8
    assert stack.cli("model", "card", "tuned@2")["labels"] == [*LABELS, "loose"]


def test_a_job_runs_in_its_own_process_and_a_cancelled_one_publishes_nothing(stack, manifest):
    job = start_job(stack, manifest, "endless", epochs=1000).json()
    job_when(stack, job, lambda found: found["progress"] > 0)
    (trainer,) = stack.child("cloud").children()
    assert stack.api.delete(f"/datasets/{job['dataset']}").status_code == 409
    assert stack.cli("job", "cancel", job["id"])["state"] == "cancelled"
    assert until(lambda: not trainer.is_running())
    assert stack.api.get("/models/endless").status_code == 404
    assert stack.api.delete(f"/datasets/{job['dataset']}").status_code == 204


def test_a_failed_job_says_why(stack, manifest):
    job = start_job(stack, manifest, "misnamed", healthy_labels=["absent"]).json()
    assert "absent" in job_when(stack, job, lambda j: j["state"] == "failed")["message"]
    assert stack.api.get("/models/misnamed").status_code == 404


def test_without_pytorch_the_cloud_serves_bundles_and_says_how_to_enable_training(
    tmp_path, manifest
):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['torch'] = None\n")
    with Stack(tmp_path) as stack:
        stack.env["PYTHONPATH"] = f"{tmp_path}:{stack.env.get('PYTHONPATH', '')}"
        stack.serve("cloud", "monitor")
        assert stack.api.get("/models/starter/bundle").content.startswith(b"PK")
        assert "[train]" in start_job(stack, manifest, "rig").json()["detail"]
        for options in (["--remote"], []):
            done = stack.run("train", manifest, "--out", tmp_path / "rig.bundle", *options)
            assert (done.returncode, done.stderr.count("\n")) == (2, 1)
            assert "[train]" in done.stderr


def pickled():
    file = io.BytesIO()
    np.save(file, np.array([{}], object))
    return file.getvalue()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"plain text", "zip"),
        (zipped({"a.npy": ""}), "manifest.csv"),
        (zipped({"manifest.csv": "file,label\n../../../cloud.sqlite,a"}), "outside"),
        (
            zipped({"manifest.csv": "file,label,sample_rate\na.npy,a,1", "a.npy": pickled()}),
            "a.npy",
        ),
        (zipped({str(number): "" for number in range(MAX_FILES + 1)}), "at most"),
    ],
    ids=["no zip", "no manifest", "file outside", "pickle", "too many files"],
)
def test_a_bad_dataset_is_refused_with_its_cause(stack, body, cause):
    answer = stack.api.post("/datasets", content=body)
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]
    assert str(stack.data_dir) not in answer.text


def test_a_file_that_is_no_bundle_never_becomes_a_model(stack):
    assert stack.api.post("/models/junk", content=zipped({"a": "b"})).status_code == 422
    assert stack.api.get("/models/junk").status_code == 404
