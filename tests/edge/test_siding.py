"""Floods, lost frames and a full disk, on the edge's real database and without a broker."""

import random
import shutil
from collections import defaultdict

import pytest

from shaftwatch.errors import UnavailableError
from shaftwatch.mapping.outcome import Message
from shaftwatch.messages.frames import Confirmation
from shaftwatch.mqtt.publisher import Stream
from shaftwatch_services.edge import disk, siding, tables
from shaftwatch_services.edge.siding import Amount, Siding
from tests.edge.test_intake import Edge
from tests.support import noise


@pytest.fixture
def edge(tmp_path):
    return Edge(tmp_path)


def numbered(device, numbers, size=0):
    return [(device, Message(device, b"%d" % n + b" " * size, 0)) for n in numbers]


def sort(edge, track, arrived=()):
    with edge.database.write() as connection:
        return [(m.topic, int(m.payload)) for m in track.sort(connection, arrived, 0)]


def drain(edge, track):
    taken = []
    while track.occupied:
        taken += sort(edge, track)
    return taken


@pytest.mark.parametrize("seed", range(3))
def test_each_devices_messages_come_out_once_and_in_order_across_restarts(edge, seed):
    luck, track, sent, taken = random.Random(seed), Siding(), defaultdict(list), []
    for _ in range(20):
        arrived = []
        for device in luck.sample("abcdefg", 3):
            numbers = range(len(sent[device]), len(sent[device]) + luck.choice([0, 1, 30, 100]))
            arrived += numbered(device, numbers)
            sent[device] += numbers
        track = luck.choice([track, Siding()])
        taken += sort(edge, track, arrived)
    taken += drain(edge, track)
    assert {device: [n for d, n in taken if d == device] for device in sent} == sent
    assert edge.rows(tables.siding) == 0


def test_a_flood_past_its_room_is_shed_and_counted_while_other_devices_lose_nothing(
    edge, monkeypatch
):
    monkeypatch.setattr(siding, "ROOM", Amount(100, 1 << 20))
    track, arrived = Siding(), numbered("flood", range(250)) + numbered("quiet", [0])
    assert sort(edge, track, arrived) == [("quiet", 0), ("flood", 0)]
    taken = sort(edge, track, numbered("burst", range(80))) + drain(edge, track)
    assert [n for device, n in taken if device == "burst"] == list(range(80))
    assert [n for device, n in taken if device == "flood"] == list(range(1, 100))
    assert edge.counts().refused == {"flooding": 150}


def test_a_few_large_messages_are_a_flood_and_our_publishers_whole_window_is_not(edge):
    assert len(sort(edge, Siding(), numbered("ours", range(32), 132_000))) == 32
    assert len(sort(edge, Siding(), numbered("large", range(8), 1 << 20))) == 1


def test_our_publishers_records_are_assessed_in_order_though_a_fifth_of_frames_are_lost(edge):
    luck, stream = random.Random(0), Stream(edge.signer)
    for number in range(15):
        stream.add(noise(20, seed=number), number * 10**6, frame_values=10)
    for second in range(1000):
        if arriving := [frame for frame in stream.due(second) if luck.random() > 0.2]:
            seq = edge.take(*arriving)
            stream.confirm(Confirmation(epoch=stream.epoch, seq=-1 if seq is None else seq), second)
    assert [result["seq"] for result in edge.results()] == list(range(0, 30, 2))
    assert edge.counts().refused.keys() == {"out_of_turn"}
    assert edge.counts().missing == 0


def test_the_edge_stops_short_of_a_full_disk_until_its_own_file_has_room(
    edge, tmp_path, monkeypatch
):
    usage = shutil.disk_usage(tmp_path)._replace(total=1 << 30, free=disk.RESERVE_BYTES - 500_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with edge.database.write() as connection:
        connection.execute(tables.outbox.insert(), [{"result": "x" * 10_000}] * 100)
    with pytest.raises(UnavailableError, match="disk is full"):
        disk.require_room(edge.database, tmp_path)
    with edge.database.write() as connection:
        connection.execute(tables.outbox.delete())
    disk.require_room(edge.database, tmp_path)
