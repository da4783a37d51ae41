import io
from zipfile import ZipFile

import numpy as np
import pytest
from scipy.io import wavfile

from shaftwatch.errors import InputError
from shaftwatch.recordings.manifest import read_manifest
from shaftwatch_services.cloud import tables
from shaftwatch_services.cloud.datasets import Datasets
from shaftwatch_services.runtime.database import Database


@pytest.fixture
def database(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/cloud.sqlite")
    with database.write() as connection:
        tables.metadata.create_all(connection)
    return database


@pytest.fixture
def datasets(database, tmp_path):
    return Datasets(database, tmp_path)


def zipped(seeds):
    with ZipFile(archive := io.BytesIO(), "w") as file:
        for name, seed in seeds.items():
            samples = np.random.default_rng(seed).standard_normal(2000, np.float32)
            wavfile.write(content := io.BytesIO(), 1000, samples)
            file.writestr(name, content.getvalue())
    return archive


@pytest.mark.parametrize("top", ["", "pumps/"])
def test_a_zip_of_labels_folders_is_kept_with_its_warnings(datasets, tmp_path, top):
    seeds = {f"{top}a/1.wav": 1, f"{top}a/2.wav": 1, f"{top}b/1.wav": 2, "__MACOSX/a/._1.wav": 3}
    dataset, other = datasets.add(zipped(seeds)), datasets.add(zipped(seeds))
    assert dataset.labels == {"a": 2, "b": 1}
    assert [(w.kind, w.files) for w in dataset.warnings] == [("duplicate", ["a/2.wav"])]
    assert datasets.all() == [dataset, other]
    datasets.remove(dataset.id)
    with pytest.raises(InputError, match="files are gone"):
        datasets.unpack(dataset.id, tmp_path / "removed")
    manifest = datasets.unpack(other.id, tmp_path / "kept")
    assert [item.label for item in read_manifest(manifest)] == ["a", "a", "b"]


def test_a_dataset_that_an_earlier_release_kept_in_a_folder_still_reads(
    database, datasets, tmp_path
):
    row = {"id": "old", "created_at": 0, "summary": '{"labels": {"a": 1}, "duration_s": 2}'}
    with database.write() as connection:
        connection.execute(tables.datasets.insert().values(row))
    assert [(each.labels, each.warnings) for each in datasets.all()] == [({"a": 1}, [])]
    ZipFile(zipped({"a/1.wav": 1, "a/2.wav": 2})).extractall(tmp_path / "datasets/old")
    datasets.take_in(tmp_path / "datasets")
    assert list((tmp_path / "datasets").iterdir()) == []
    manifest = datasets.unpack("old", tmp_path / "unpacked")
    assert [item.label for item in read_manifest(manifest)] == ["a", "a"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([], "^the dataset: it holds no recordings"),
        (["a/1.wav", "2.wav"], "^the dataset: '2.wav' is in no label's folder"),
        (["a/1.npy", "b/1.wav"], "^the dataset: a/1.npy: "),
        (["a/manifest.csv", "b/manifest.csv"], "more than one manifest.csv"),
    ],
)
def test_a_bad_zip_is_refused_without_the_servers_paths(datasets, names, cause):
    with pytest.raises(InputError, match=cause):
        datasets.add(zipped(dict.fromkeys(names, 0)))
    assert datasets.all() == []
