"""Bursts and streams: whole records come out, and all else is counted."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftwatch.mapping import assembly, joiner
from tests.mapping.feeding import NOW, Feed, waveform

OFFSETS = 'channels = { x = "v" }\nlength = "n"\n[waveform.burst]\nid = "id"\noffset = "at"'


def burst(name, counts, chunk_bytes=16):
    """The example's messages. At 16 bytes, chunks end within a row."""
    data = counts.astype("<i2").tobytes()
    chunks = [data[start : start + chunk_bytes] for start in range(0, len(data), chunk_bytes)]
    stat = {
        "CHUNK_COUNT": len(chunks),
        "CALIBRATED_SAMPLINGRATE": 876.5,
        "MEASUREMENT_START_UNIXTIME": NOW - 5,
    }
    return [
        *(
            (chunk, f"lake/device/s1/measure/{name}/chunk/{len(chunks) - 1 - number}")
            for number, chunk in enumerate(chunks)
        ),
        ({"STAT": stat}, f"lake/gateway/g/device/s1/measure/{name}/done"),
    ]


def counts(seed):
    return np.random.default_rng(seed).integers(-32768, 32768, (11, 3))


@given(st.randoms(use_true_random=False))
def test_bursts_in_any_order_with_repeats_come_out_whole_unless_a_message_is_lost(luck):
    feed, lost = Feed(example="chunked-binary"), burst("lost", counts(2))
    del lost[luck.randrange(len(lost))]
    messages = burst("a", counts(0)) + burst("b", counts(1)) + lost
    arriving = messages + luck.choices(messages, k=4)
    luck.shuffle(arriving)
    for message in arriving:
        feed.send(*message)
    assert sorted(feed.records) == sorted((counts(n) * 8 / 32768).tolist() for n in (0, 1))
    assert {(m.content.sample_rate_hz, m.measured_s) for m in feed.made} == {(876.5, NOW - 5)}
    feed.send(b"", "elsewhere", at=NOW + 300)
    assert feed.counts == {"duplicates": 4, "incomplete_record": len(lost), "unmapped": 1}
    assert feed.waiting_bytes == 0


def test_fragments_are_placed_by_their_offsets_with_the_length_last():
    feed = waveform(OFFSETS)
    for message in ({"at": 3, "v": [4, 5]}, {"at": 0, "v": [1, 2, 3]}, {"n": 5}):
        assert not feed.made
        feed.send({"id": 9} | message)
    assert feed.records == [[[1], [2], [3], [4], [5]]]


def test_fragments_that_overlap_do_not_pass_for_a_whole_burst():
    feed = waveform(OFFSETS)
    feed.send({"id": 9, "n": 4, "at": 0, "v": [1, 2]})
    feed.send({"id": 9, "n": 4, "at": 1, "v": [2, 3]})
    assert (feed.made, feed.counts) == ([], {"broken_record": 2})


def test_keyed_samples_give_their_own_place_in_a_burst():
    feed = waveform('channels = { x = "v" }\nlength = 3\nfirst_index = 1\nburst = { id = "id" }')
    feed.send({"id": "a", "v": {"3": 30}})
    feed.send({"id": "a", "v": {"1": 10, "2": 20}})
    assert feed.records == [[[10], [20], [30]]]


def test_another_burst_under_the_same_id_is_not_mixed_in():
    feed = waveform(OFFSETS)
    for at, values in ((0, [1, 2]), (0, [7, 8]), (2, [9, 10])):
        feed.send({"id": 0, "n": 4, "at": at, "v": values})
    assert (feed.records, feed.counts) == ([[[7], [8], [9], [10]]], {"incomplete_record": 1})


def test_bursts_that_never_end_take_bounded_room(monkeypatch):
    feed = waveform(OFFSETS)
    for number in range(50):
        feed.send({"id": number, "at": 0, "v": [1.0] * 10})
    assert feed.waiting_bytes == assembly.MAX_OPEN_BURSTS * 40
    monkeypatch.setattr(joiner, "MAX_WAITING_BYTES", 100)
    for number in range(50):
        feed.send({"id": "long", "at": 10 * number, "v": [1.0] * 10})
        assert feed.waiting_bytes <= 100
    assert feed.counts["incomplete_record"] == 100 - feed.waiting_bytes // 40


def test_a_burst_beyond_the_largest_record_is_refused(monkeypatch):
    monkeypatch.setattr(assembly, "MAX_RECORD_VALUES", 25)
    feed = waveform(OFFSETS)
    for number in range(3):
        feed.send({"id": 1, "at": 10 * number, "v": [1.0] * 10})
    assert (feed.counts, feed.waiting_bytes) == ({"oversized": 3}, 0)


@pytest.mark.parametrize("top", ['seq = "n"\nseq_bits = 8', 'time = "ms"\ntime_unit = "uptime_ms"'])
def test_single_samples_are_joined_but_never_across_a_lost_one(top):
    feed = waveform('channels = { x = "v" }\nrecord_samples = 4', top)
    for n in (0, 1, 2, 3, 4, 5, 7, 8, 9, 10):
        feed.send({"n": n, "ms": 10 * n, "v": str(n)}, at=NOW + n / 100)
    assert feed.records == [[[0], [1], [2], [3]], [[7], [8], [9], [10]]]
    assert feed.counts["incomplete_record"] == 2
    assert [m.measured_s - NOW for m in feed.made] == pytest.approx([0, 0.07], abs=0.011)


def test_in_a_stream_a_length_is_that_of_each_message():
    feed = waveform('channels = { x = "v" }\nrecord_samples = 3\nlength = "n"')
    for message in ({"n": 2, "v": [9]}, {"n": 2, "v": [1, 2]}, {"n": 1, "v": [3]}):
        feed.send(message)
    assert (feed.records, feed.counts) == ([[[1], [2], [3]]], {"incomplete_record": 1})


def test_a_stream_that_is_slower_than_its_stated_rate_gives_no_record():
    feed = Feed(example="esp32")
    for n in range(20):
        feed.send({"seq": n, "ms": 200 * n} | dict.fromkeys(("ax", "ay", "az"), [0.0] * 256))
    assert not feed.made
    assert "does not follow at 3200 Hz" in feed.causes[0]


def test_a_stream_is_not_joined_across_a_refused_message_or_a_silence():
    feed = waveform('channels = { x = "@" }\nrecord_samples = 3\ntimeout_s = 5')
    for at, payload in enumerate((1, 2, "?", 3, 4)):
        feed.send(payload, at=NOW + at)
    for payload in (5, 6, 7):
        feed.send(payload, at=NOW + 60)
    assert feed.records == [[[5], [6], [7]]]
    assert feed.counts == {"incomplete_record": 4, "unmapped": 1}
