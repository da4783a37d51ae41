"""Input past each limit that the docs state. As a program, it tries them all under a memory cap."""

import io
import json
import resource
import zipfile
from pathlib import Path

import cbor2
import numpy as np
import psutil
from numpy.lib.format import write_array_header_1_0

from shaftwatch.errors import InputError
from shaftwatch.identity.checkpoint import read_checkpoint
from shaftwatch.identity.webvh import check_depth, read_log
from shaftwatch.inference.bundle import read_bundle
from shaftwatch.ledger.book import Book
from shaftwatch.ledger.receipts import read_receipt
from shaftwatch.link.log_files import read_packet_log
from shaftwatch.mapping.files import parse_mapping, read_mapping
from shaftwatch.messages.device_lists import read_device_list
from shaftwatch.messages.envelope import Envelope
from shaftwatch.messages.frames import Frame
from shaftwatch.recordings.histories import RecordedHistory
from shaftwatch.recordings.manifest import read_manifest
from shaftwatch.recordings.reader import read_recording
from shaftwatch.simulation.machine import Machine
from shaftwatch.trend.lives import read_lives
from tests.mapping.feeding import Feed
from tests.support import frames, noise

MIB = 1 << 20
# Beyond what a process has when it is idle. An edge stays under 300 MB in all.
SPARE_BYTES = 256 * MIB


def cap_memory(process):
    cap = process.memory_info().data + SPARE_BYTES
    process.rlimit(resource.RLIMIT_DATA, (cap, resource.RLIM_INFINITY))


def file(name, start=b"", size=None):
    """The rest, up to `size`, is a hole that takes no disk."""
    with Path(name).open("wb") as stream:
        stream.write(start)
        stream.truncate(size)
    return Path(name)


def array(name, *shape):
    header = io.BytesIO()
    write_array_header_1_0(header, {"descr": "|i1", "fortran_order": False, "shape": shape})
    return file(name, header.getvalue(), header.tell() + int(np.prod(shape)))


def zipped(names, declared_size=0):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, b"")
            archive.getinfo(name).file_size = declared_size
    return data.getvalue()


def read(path):
    read_recording(path, rate=1000, unit="g")


def frame(**fields):
    Frame.from_payload(cbor2.dumps(frames(noise())[0].model_dump() | fields))


def mapped(payload, lines='topic = "t"\neach = "r"', topic="t"):
    for refusal in (
        Feed(f'{lines}\nsignals.level = {{ path = "v", unit = "g" }}').send(payload, topic).refusals
    ):
        raise InputError(f"{refusal.reason}: {refusal.cause}")


def sparkplug(payload, kind="DDATA"):
    mapped(payload, 'topic = "spBv1.0/g/DDATA/n/d"\nformat = "sparkplug"', f"spBv1.0/g/{kind}/n/d")


def listing(header, rows):
    array("a.npy", 100)
    return file("manifest.csv", header + b"\n" + b"".join(rows))


# What is tried, and words that its refusal must hold.
CASES = {
    "a frame's nesting": (lambda: Envelope.parse(b"\x81" * MIB), "CBOR"),
    "a frame's declared length": (lambda: Envelope.parse(b"\x9b\0\0\1" + bytes(5)), "CBOR"),
    "a frame's declared bytes": (lambda: Envelope.parse(b"\x5b\0\0\1" + bytes(5)), "CBOR"),
    "a frame's channels": (lambda: frame(channels=["x"] * 300_000), "64"),
    "a channel's name": (lambda: frame(channels=["x" * 65]), "64"),
    "a record's frames": (lambda: frame(parts=4097), "4096"),
    "a record's samples": (lambda: frames(noise(4_194_305)), "4,194,304"),
    "a mapped message": (lambda: mapped(b" " * (8 * MIB + 1)), "8 MiB"),
    "a mapped message's nesting": (lambda: mapped(b"[" * 400_000), "malformed"),
    "a message's readings": (
        lambda: mapped(b'{"r":[' + b"{}," * 2_700_000 + b"{}]}"),
        "oversized",
    ),
    "a message of empty lists": (
        lambda: mapped(b'{"r":[' + b"[[]]," * 1_600_000 + b"{}]}"),
        "oversized",
    ),
    "a message of the most objects": (
        lambda: mapped(b'{"r":[' + b'{"a":0.5,"bc":0},' * 490_000 + b"{}]}"),
        "10,000",
    ),
    "a Sparkplug message's metrics": (lambda: sparkplug(b"\x12\0" * 4 * MIB), "oversized"),
    "a birth's metrics": (lambda: sparkplug(b"\x12\0" * 4097, "DBIRTH"), "4,096"),
    "a mapping's file": (lambda: read_mapping(str(file("m.toml", size=1 << 30))), "1 MiB"),
    "a mapping's nesting": (lambda: parse_mapping("a = " + "[" * MIB), "TOML"),
    "a mapping's dotted key": (lambda: parse_mapping("a." * 400_000 + "a = 1"), "dots"),
    "a mapping's topics": (lambda: parse_mapping(f"topic = {list('abcdefghi')}"), "topic"),
    "a leaf": (lambda: Book().enter(0, f'{{"type":"bar","scid":"{"a" * MIB}","time":""}}'), "65,5"),
    "a leaf's nesting": (lambda: Book().enter(0, "[" * MIB), "malformed"),
    "a DID entry's nesting": (lambda: check_depth(json.loads('{"a":' * 21 + "1" + "}" * 21)), "20"),
    "a DID log's nesting": (lambda: read_log(b"[" * 4 * MIB), "malformed"),
    "a note's signatures": (lambda: read_checkpoint("a\n\n" + "x\n" * MIB), "100"),
    "a receipt": (lambda: read_receipt(file("r.json", size=1 << 30)), "16 MiB"),
    "a receipt's nesting": (lambda: read_receipt(file("r.json", b"[" * MIB)), "not a receipt"),
    "a bundle": (lambda: read_bundle(bytes(96 * MIB + 1)), "96 MiB"),
    "a bundle, unpacked": (lambda: read_bundle(zipped(["a"], 1 << 30)), "96 MiB"),
    "a bundle's files": (lambda: read_bundle(zipped(map(str, range(33)))), "32"),
    "a text file": (lambda: read(file("a.csv", b"1\n" * 9999, 128 * MIB + 1)), "128 MiB"),
    "a text file's line": (lambda: read(file("a.csv", b"1," * 8 * MIB)), "4096"),
    "a workbook": (lambda: read(file("a.xlsx", b"PK\3\4", 128 * MIB + 1)), "128 MiB"),
    "a UFF file": (lambda: read(file("a.uff", b"    -1\n    58\n", 128 * MIB + 1)), "128 MiB"),
    "any other file": (lambda: read(array("a.npy", 512 * MIB)), "512 MiB"),
    "a file, unpacked": (lambda: read(file("a.npz", zipped(["a.npy"], 1 << 30))), "512 MiB"),
    "a file's values": (lambda: read(array("a.npy", 400 * MIB)), "67,108,864"),
    "a recording's channels": (lambda: read(array("a.npy", 100, 65)), "64"),
    "a manifest": (lambda: read_manifest(file("manifest.csv", size=1 << 30)), "8 MiB"),
    "a manifest's rows": (
        lambda: read_manifest(listing(b"file,label", [b"a.npy,a\n"] * 10_001), rate=1000),
        "10,000",
    ),
    "a manifest's lives": (
        lambda: read_lives(listing(b"file,interval_s,failed", [b"a.npy,1,yes\n"] * 1001)),
        "1,000",
    ),
    "a history": (lambda: RecordedHistory(array("a.npy", 64 << 10, MIB, 1)), "MiB"),
    "a history's records": (lambda: RecordedHistory(array("a.npy", 10**6 + 1, 9, 1)), "1,000,000"),
    "a list of devices": (lambda: read_device_list(file("d.csv", size=1 << 30)), "64 MiB"),
    "a list's devices": (
        lambda: read_device_list(file("d.csv", b"name\n" + b"a\n" * 30 * MIB)),
        "200,000",
    ),
    "a packet log": (lambda: read_packet_log(file("p.csv", size=1 << 30)), "64 MiB"),
    "a simulated record": (lambda: Machine(0).record(1e6), "600"),
}

if __name__ == "__main__":
    cap_memory(psutil.Process())
    for name in CASES:
        try:
            CASES[name][0]()
        except InputError as error:
            print(json.dumps([name, str(error)]), flush=True)
