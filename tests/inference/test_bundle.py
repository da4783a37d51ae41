import hashlib
import io
import json
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftwatch.errors import InputError
from shaftwatch.inference.bundle import (
    MAX_BUNDLE_BYTES,
    build_bundle,
    bundled_path,
    read_bundle,
    starter_bundle,
)
from shaftwatch.inference.model import WaveformModel

STARTER = starter_bundle()
SMALL = build_bundle(STARTER.manifest.model_copy(update={"scores": {}}), {"a.onnx": b"weights"})


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def with_fields(**fields):
    manifest = json.dumps(json.loads(SMALL.manifest_json) | fields)
    return zipped({"manifest.json": manifest, **SMALL.files})


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def test_the_digest_is_the_hash_of_the_manifest_in_the_zip():
    manifest = zipfile.ZipFile(io.BytesIO(STARTER.to_bytes())).read("manifest.json")
    assert STARTER.digest == hashlib.sha256(manifest).hexdigest()


def test_a_signature_travels_with_the_bundle_and_leaves_its_digest_alone():
    signed = read_bundle(replace(SMALL, signature=b"opaque").to_bytes())
    assert (signed.signature, signed.digest) == (b"opaque", SMALL.digest)
    assert replace(signed, signature=None).to_bytes() == SMALL.to_bytes()


def test_fields_from_a_later_release_are_ignored():
    assert read_bundle(with_fields(later={"a": 1})).manifest == SMALL.manifest


BAD_BUNDLES = {
    "not a readable zip": lambda: SMALL.to_bytes()[:-30],
    "no manifest.json": lambda: zipped(SMALL.files),
    "not JSON": lambda: with_fields(scores={"accuracy": float("nan")}),
    "names no format": lambda: zipped({"manifest.json": "[]"}),
    "needs a newer Shaftwatch": lambda: with_fields(format=3),
    "bad 'window'": lambda: with_fields(window=0),
    "none may be 'unknown'": lambda: with_fields(labels=["healthy", "unknown"]),
    "'a.onnx' does not match": lambda: replace(SMALL, files={"a.onnx": b"other"}).to_bytes(),
    "'b' does not match": lambda: replace(SMALL, files={**SMALL.files, "b": b""}).to_bytes(),
    "larger than": lambda: zipped({"zeros": bytes(MAX_BUNDLE_BYTES + 1)}),
    "stored or deflated": lambda: zipped(SMALL.files, zipfile.ZIP_BZIP2),
}


@pytest.mark.parametrize("cause", BAD_BUNDLES)
def test_a_bad_bundle_is_refused_with_its_cause(cause):
    with pytest.raises(InputError, match=cause):
        read_bundle(BAD_BUNDLES[cause]())


@given(st.integers(1, 260), st.integers(0, 255))
def test_damage_to_the_zips_directory_is_refused_or_changes_nothing(from_end, value):
    data = bytearray(SMALL.to_bytes())
    data[-from_end] = value
    try:
        bundle = read_bundle(bytes(data))
    except InputError:
        return
    assert bundle == SMALL


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("sam.onnx", b"not a model"),
        ("sam.onnx", STARTER.files["spm.onnx"]),
        ("spm.onnx", None),
        ("filter_taps.npy", npy(np.zeros((2, 1, 5), np.float16))),
        ("measured_radii.npy", npy(np.array([print], object))),
    ],
    ids=["junk", "swapped", "missing", "wrong shape", "pickle"],
)
def test_a_file_that_does_not_fit_the_manifest_is_refused_on_loading(name, data):
    files = {key: value for key, value in {**STARTER.files, name: data}.items() if value}
    with pytest.raises(InputError, match=name):
        WaveformModel(build_bundle(STARTER.manifest, files))


def test_a_manifest_with_more_labels_than_the_network_is_refused():
    manifest = STARTER.manifest.model_copy(update={"labels": (*STARTER.manifest.labels, "more")})
    with pytest.raises(InputError, match="does not match its manifest"):
        WaveformModel(build_bundle(manifest, STARTER.files))


@pytest.mark.parametrize(
    ("module", "heavy"), [("bundle", "onnxruntime scipy"), ("evaluation", "torch scipy.signal")]
)
def test_importing_leaves_heavy_libraries_alone(module, heavy):
    code = f"import sys, shaftwatch.inference.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert not set(loaded.split()) & set(heavy.split())


def test_the_starter_is_small_and_holds_no_path_of_its_trainer():
    assert (
        sum(path.stat().st_size for path in bundled_path("starter").parent.glob("*.bundle"))
        < 5_000_000
    )
    assert b"networks.py" not in STARTER.to_bytes()


def test_the_starters_scores_say_that_they_are_simulated():
    assert "simulated" in STARTER.manifest.scores["split"]
