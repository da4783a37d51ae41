import numpy as np
import pytest

from shaftwatch.errors import InputError
from shaftwatch.recordings import folders
from shaftwatch.recordings.listing import lists_lives
from shaftwatch.recordings.manifest import read_manifest


def tree(folder, *names):
    """A name that ends in a slash is an empty folder."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).mkdir() if name.endswith("/") else np.savetxt(folder / name, [1, 3, 2, 1])
    return folder


def read(folder, **options):
    return [(i.file, i.label, i.group) for i in read_manifest(folder, rate=100, **options)]


def test_subfolders_are_labels_in_natural_order(tmp_path):
    names = ["7.5 µm/2.csv", "7.5 µm/10.csv", "10.0 µm/1.csv", "~15 µm/2003.10.22"]
    assert read(tree(tmp_path, *names)) == [(name, name.split("/")[0], None) for name in names]
    assert not lists_lives(tmp_path)


def test_a_second_level_names_the_group(tmp_path):
    assert read(tree(tmp_path, "a/rig 1/1.csv", "a/rig 2/1.csv", "b/Rig 1/1.csv")) == [
        ("a/rig 1/1.csv", "a", "rig 1"),
        ("a/rig 2/1.csv", "a", "rig 2"),
        ("b/Rig 1/1.csv", "b", "rig 1"),
    ]


def test_litter_and_notes_are_skipped(tmp_path):
    litter = [".DS_Store", "__MACOSX/a/._1.csv", ".git/HEAD", "README", "LICENSE.txt", "plot.py"]
    litter += ["a/Thumbs.db", "a/desktop.ini", "a/~$1.xlsx", "a/ReadMe.md", "a/rig.JPG", "a/Icon\r"]
    assert read(tree(tmp_path, "a/1.csv", *litter)) == [("a/1.csv", "a", None)]


def test_a_manifest_in_the_folder_decides(tmp_path):
    (tree(tmp_path, "a/1.csv", "b/1.csv") / "Manifest.csv").write_text("file,label\nb/1.csv,c\n")
    assert read(tmp_path) == [("b/1.csv", "c", None)]
    (tmp_path / "Manifest.csv").write_text("file,interval_s\na,60\n")
    assert lists_lives(tmp_path)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ([], "no recordings"),
        (["a/1.csv", "2.csv"], "'2.csv' is in no label's folder"),
        (["a/1.csv", "b/"], "b: it holds no recordings"),
        (["a/1.csv", "a/old/1.csv"], "only one of 'a/1.csv' and 'a/old/1.csv' is in a group"),
        (["a/rig/1.csv", "b/1.csv"], "only one of"),
        (["a/rig/day/1.csv"], "a/rig: the folder 'day' is deeper"),
        (["train/a/1.csv", "test/a/1.csv"], "'test' names a part of a split"),
        (["set/manifest.csv"], "set: it has its own manifest.csv"),
        (["a/01-02-2024.csv", "a/02-01-2024.csv"], "year first"),
        (["a/1.json"], "a/1.json: .json files are not read"),
        ([f"{'x' * 65}/1.csv"], "a label is 1 to 64"),
    ],
)
def test_a_doubtful_folder_is_refused_with_its_cause(tmp_path, names, cause):
    with pytest.raises(InputError, match=cause):
        read(tree(tmp_path, *names))


def test_a_folder_has_a_manifests_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_ROWS", 2)
    assert len(read(tree(tmp_path, "a/1.csv", "b/1.csv"))) == 2
    with pytest.raises(InputError, match="more than 2 recordings"):
        read(tree(tmp_path, "b/2.csv"))


@pytest.mark.parametrize(("link", "target"), [("b", "other"), ("a/2.csv", "other/1.csv")])
def test_a_confined_folder_follows_no_link_out(tmp_path, link, target):
    folder = tree(tmp_path, "set/a/1.csv", "other/1.csv") / "set"
    (folder / link).symlink_to(tmp_path / target)
    assert len(read(folder)) == 2
    with pytest.raises(InputError, match="outside"):
        read(folder, confined=True)
