"""Every download here is from a server on loopback, with files that the test writes."""

import io
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from scipy.io import savemat

from shaftwatch.datasets import download
from shaftwatch.datasets.cwru import cwru_dataset
from shaftwatch.datasets.writing import write_dataset
from shaftwatch.errors import InputError, UnavailableError
from shaftwatch.recordings.manifest import read_manifest
from tests.datasets.commands import run_json

VARIABLES = {99: (98, 99), 174: (173,), 175: (217, 175), 217: (215, 217), 3001: (56,)}
VARIABLES |= {3002: (57,), 3003: (58,), 3004: (59,), **{3005 + n: (48 + n,) for n in range(4)}}


def tone(number, samples=4800):
    """`number` cycles in all."""
    return np.sin(2 * np.pi * number * np.arange(samples) / samples)[:, None]


def mat(number):
    variables = {}
    for name in VARIABLES.get(number, (number,)):
        variables |= {f"X{name:03d}_FE_time": tone(5), f"X{name:03d}_DE_time": tone(name)}
    savemat(file := io.BytesIO(), variables)
    return file.getvalue()


class Mirror(BaseHTTPRequestHandler):
    """`server.faults` says what goes wrong with each of the next answers."""

    def do_GET(self):
        self.server.asked.append(self.path)
        fault = self.server.faults.pop(0) if self.server.faults else None
        body = mat(int(self.path.removeprefix("/files/").removesuffix(".mat")))
        if fault in ("page", "disguised page"):
            body = b"<html>" + b"Please try later. " * 20
        start = 0 if fault == "no ranges" else int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.send_response(fault if isinstance(fault, int) else 206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        if fault == "page":
            self.send_header("Content-Type", "text/html; charset=utf-8")
        if fault != "silent cut":
            self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        cut = fault in ("cut", "silent cut", "no ranges")
        self.wfile.write(body[start:][: 17_000 if cut else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(download, "PAUSES_S", (0, 0))
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.asked, server.faults = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/files/"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def fetch(server, folder, which="48k", loads=(0,), every_fault=False):
    about, dataset = cwru_dataset(which, loads, every_fault, server.url)
    return write_dataset(folder, about, dataset, lambda *_: None)


@pytest.mark.parametrize(("which", "files", "labels"), [("48k", 56, 14), ("12k", 64, 16)])
def test_each_record_gives_its_own_drive_end_variable(server, tmp_path, which, files, labels):
    assert fetch(server, tmp_path, which, (), True) == files
    items = read_manifest(tmp_path)
    assert len({(item.label, item.group) for item in items}) == files == 4 * labels
    for item in items:
        number = int(item.file.removesuffix(".npy"))
        cycles = abs(np.fft.rfft(item.recording.samples[:, 0])).argmax()
        assert cycles == VARIABLES.get(number, (number,))[-1]


def test_the_command_brings_healthy_records_to_the_rate_of_the_faulty(server, tmp_path):
    options = ["--load", "2", "--mirror", server.url, "--out", tmp_path]
    answer = run_json("fetch", "cwru", *options)
    assert "Case Western Reserve University Bearing Data Center" in answer["about"]
    healthy, *faulty = read_manifest(answer["manifest"])
    assert (healthy.label, healthy.rpm, healthy.group, len(faulty)) == ("healthy", 1750, "2hp", 9)
    assert {(i.recording.sample_rate_hz, i.recording.unit) for i in [healthy, *faulty]} == {
        (12_000, "g")
    }
    np.testing.assert_allclose(healthy.recording.samples[50:-50], tone(99, 1200)[50:-50], atol=1e-3)


@pytest.mark.parametrize(
    "faults",
    [
        ["cut"] * 5,
        ["cut", "no ranges"],
        ["cut", 416],
        ["silent cut", 503],
        ["page", "disguised page"],
    ],
    ids=str,
)
def test_a_bad_answer_is_tried_again(server, tmp_path, faults):
    server.faults += faults
    fetch(server, tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "97.npy"), np.float32(tone(97)[:, 0]))


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        ([404], "status 404"),
        (["page"] * 3, "web page"),
        (["silent cut"] * 3, "cut short"),
        (["no ranges"] * 4, "complete"),
    ],
)
def test_a_failed_run_names_the_cause_and_the_next_goes_on(server, tmp_path, faults, cause):
    server.faults += [None, None, *faults]
    with pytest.raises(UnavailableError, match=f"/174.mat: .*{cause}"):
        fetch(server, tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"README.txt", "97.npy", "109.npy"}
    server.asked.clear()
    assert fetch(server, tmp_path) == len(server.asked) == 8


def test_a_download_has_a_size_limit(server, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "MAX_BYTES", 10_000)
    with pytest.raises(UnavailableError, match="it is over"):
        fetch(server, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["97.npy", "manifest.csv", "README.txt"])
def test_a_folder_with_other_files_is_left_alone(server, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="new or empty folder"):
        fetch(server, tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]
    assert not server.asked


def test_a_second_run_keeps_an_edited_manifest_and_mixes_in_no_other_set(server, tmp_path):
    fetch(server, tmp_path)
    (tmp_path / "manifest.csv").write_text("edited")
    assert fetch(server, tmp_path) == 0
    assert (tmp_path / "manifest.csv").read_text() == "edited"
    with pytest.raises(InputError, match="other options"):
        fetch(server, tmp_path, "12k")


@pytest.mark.parametrize("mirror", ["", "files", "file:///files", "http://", "http://127.0.0.1:x"])
def test_a_mirror_is_a_web_address(mirror):
    with pytest.raises(InputError, match="--mirror"):
        cwru_dataset("12k", (), False, mirror)
