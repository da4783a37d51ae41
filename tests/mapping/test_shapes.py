"""Each shape of payload gives the samples that were put into it, or a cause."""

import json
import math
import struct
from base64 import b64encode, urlsafe_b64encode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaftwatch.mapping.files import examples
from tests.mapping.feeding import NOW, Feed, waveform

ROWS = [[1, -2], [3, -4], [5, -6]]
FLAT = [1, -2, 3, -4, 5, -6]
PATHS, COLUMNS = 'channels = { x = "a", y = "b" }', 'channels = ["x", "y"]\nsamples = "d"'


def packed(form, values):
    return b64encode(struct.pack(f"{form[0]}{len(values)}{form[1]}", *values)).decode()


@pytest.mark.parametrize(
    ("lines", "payload"),
    [
        (PATHS, {"a": [1, 3, 5], "b": [-2.0, -4, -6]}),
        (PATHS, {"a": ["1", " 3", "5e0"], "b": ["-2.0", -4, -6]}),
        (PATHS, {"a": {"2": 5, "0": 1, "1": 3}, "b": {"0": -2, "1": -4, "2": -6}}),
        (PATHS, b'\xef\xbb\xbf{"a": [1, 3, 5], "b": [-2, -4, -6]}\r\n\0'),
        (PATHS + '\nencoding = "int16"', {"a": packed("<h", [1, 3, 5]), "b": [-2, -4, -6]}),
        ('channels = { x = "[].u", y = "[].v" }', [{"u": x, "v": y} for x, y in ROWS]),
        (COLUMNS, {"d": FLAT}),
        (COLUMNS, {"d": ROWS}),
        (COLUMNS, {"d": [{"y": y, "x": x} for x, y in ROWS]}),
        (
            COLUMNS + "\nfirst_index = 1",
            {"d": {str(n): {"x": x, "y": y} for n, (x, y) in enumerate(ROWS, 1)}},
        ),
        (COLUMNS + '\nencoding = "float32"', {"d": packed("<f", FLAT)}),
        (
            COLUMNS + '\nencoding = "int16"',
            {"d": urlsafe_b64encode(struct.pack("<6h", *FLAT)).decode().rstrip("=") + "\n"},
        ),
        (COLUMNS + '\nscale = "k"', {"d": [4 * value for value in FLAT], "k": "0.25"}),
    ],
)
def test_a_json_shape_gives_its_samples(lines, payload):
    feed = waveform(lines)
    feed.send(payload)
    assert (feed.records, feed.causes) == ([ROWS], [])


@pytest.mark.parametrize(("order", "sign"), [("little", "<"), ("big", ">")])
@pytest.mark.parametrize(("encoding", "letter"), [("int16", "h"), ("float32", "f")])
def test_binary_samples_follow_their_header(order, sign, encoding, letter):
    top = f'format = "binary"\nbyte_order = "{order}"\nheader = {{ n = "uint8", speed = "uint16" }}'
    feed = waveform(f'channels = ["x", "y"]\nencoding = "{encoding}"', top + '\nrpm = "speed"')
    feed.send(struct.pack(f"{sign}BH6{letter}", 7, 1480, *FLAT))
    assert (feed.records, feed.made[0].rpm) == ([ROWS], 1480)


def test_keys_are_ordered_as_numbers_and_not_as_text():
    feed = waveform('channels = { x = "@" }')
    feed.send({key: int(key) for key in sorted(map(str, range(12)))})
    assert feed.records == [[[n] for n in range(12)]]


@pytest.mark.parametrize(
    ("lines", "payload", "reason", "cause"),
    [
        (PATHS, b"{'a': 1}", "malformed", "not JSON"),
        (PATHS, b"[" * 100_000, "malformed", "not JSON"),
        (PATHS, b" " * (9 << 20), "oversized", "8 MiB"),
        (
            PATHS,
            {"ax": [1, 2]},
            "unmapped",
            "nothing at a or the other paths: it is an object with 'ax'",
        ),
        (PATHS, {"a": [1, 2]}, "unmapped", "nothing at b"),
        (PATHS, {"a": [1, 2], "b": [1]}, "incomplete_record", "2, 1 samples"),
        (PATHS, {"a": [1, None], "b": [1, 2]}, "unmapped", "a sample of a is None"),
        (PATHS, {"a": [1, True], "b": [1, 2]}, "unmapped", "is True"),
        (PATHS, {"a": [1, "1,5"], "b": [1, 2]}, "unmapped", "'1,5', not a number"),
        (PATHS, {"a": [1, math.nan], "b": [1, 2]}, "non_finite", "not finite"),
        (PATHS, {"a": [1, 10**400], "b": [1, 2]}, "non_finite", "too large"),
        (PATHS, {"a": 1, "b": 2}, "unmapped", "set record_samples"),
        (COLUMNS, {"d": FLAT[:5]}, "broken_record", "do not fill a row"),
        (COLUMNS, {"d": {"0": [1, 2], "2": [1, 2]}}, "incomplete_record", "lacks sample 1"),
        (COLUMNS, {"d": {"1": [1, 2], "2": [1, 2]}}, "incomplete_record", "first_index is 0"),
        (COLUMNS + "\nlength = 4", {"d": ROWS}, "incomplete_record", "3 of 4 samples"),
        (COLUMNS + "\nlength = 2", {"d": ROWS}, "broken_record", "more than it states"),
        (COLUMNS, {"d": packed("<f", FLAT * 9)}, "unmapped", "no encoding"),
        (COLUMNS + '\nencoding = "int16"', {"d": "é*"}, "unmapped", "not base64"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_payload_that_does_not_fit_is_refused_with_its_cause(lines, payload, reason, cause):
    feed = waveform(lines)
    feed.send(payload)
    assert (feed.made, feed.counts, feed.waiting_bytes) == ([], {reason: 1}, 0)
    assert cause in feed.causes[0]


@pytest.mark.parametrize("left_out", ["sampleRate", "unit", "timestamp"])
def test_what_a_message_should_state_is_never_taken_from_an_earlier_one(left_out):
    feed = Feed(example="node-red")
    whole = {"timestamp": NOW * 1000, "sampleRate": 100, "unit": "m/s²", "samples": [1, 2]}
    feed.send(whole)
    feed.send({key: value for key, value in whole.items() if key != left_out})
    assert [(m.content.sample_rate_hz, m.content.unit) for m in feed.made] == [(100, "m/s2")]
    assert f"at {left_out}, which is never guessed" in feed.causes[0]


def test_a_telegraf_batch_gives_a_summary_for_each_metric_that_is_meant():
    feed = Feed(example="telegraf")
    motor = {"name": "motor", "timestamp": NOW - 60, "fields": {"current": "11.5", "rpm": -900}}
    later = motor | {"timestamp": NOW, "fields": {"temperature": 40, "velocity_rms": 1.5}}
    feed.send({"metrics": [motor, {"name": "cpu", "fields": {}}]}, "telegraf/s1/host/motor")
    feed.send(later, "telegraf/s1")
    assert [
        (m.measured_s, m.rpm, {s.name: (s.value, s.unit) for s in m.content.signals})
        for m in feed.made
    ] == [
        (NOW - 60, 900, {"current": (11.5, "A")}),
        (NOW, None, {"velocity": (1.5, "mm/s"), "temperature": (40, "°C")}),
    ]
    assert feed.counts == {"ignored": 1}


def test_a_steady_reading_is_a_repeat_only_if_it_is_dated_numbered_or_redelivered():
    def summaries(top, **flags):
        feed = Feed(f'topic = "t"\n{top}\n[signals]\nv = {{ path = "v", unit = "" }}')
        feed.send({"v": 1, "n": 3, "t": NOW})
        feed.send({"v": 1, "n": 3, "t": NOW}, **flags)
        return len(feed.made)

    assert summaries("") == 2
    assert summaries("", redelivered=True) == summaries("", retained=True) == 1
    assert summaries('seq = "n"\nseq_bits = 8') == summaries('time = "t"\ntime_unit = "s"') == 1


def test_what_a_broker_dropped_from_a_backlog_is_missing_but_a_restart_or_a_glitch_is_not():
    feed = Feed('topic = "t"\nseq = "n"\nseq_bits = 16\n[signals]\nv = { path = "n", unit = "" }')
    numbers = [*range(100), *range(5100, 5200), 40_000, *range(5200, 5300), *range(50)]
    for place, number in enumerate(numbers):
        feed.send({"n": number}, at=NOW + place / 1000)
    assert (len(feed.made), feed.counts) == (len(numbers), {"missing": 5000})


def test_a_counter_that_wraps_is_neither_a_loss_nor_a_repeat():
    feed = Feed('topic = "t"\nseq = "n"\nseq_bits = 8\n[signals]\nv = { path = "n", unit = "" }')
    for number in range(600):
        if number != 511:
            feed.send({"n": number % 256}, at=NOW + number / 100)
    assert (len(feed.made), feed.counts) == (599, {"missing": 1})


def test_a_packet_has_the_radio_fields_that_the_mapping_names():
    payload = {"seq": 7, "ms": 2500, "rssi": "-67", "ax": [1], "ay": [1], "az": [1]}
    [packet] = Feed(example="esp32").send(payload).packets
    assert (packet.seq, packet.seq_bits, packet.sent_s, packet.rssi_dbm) == (7, 32, 2.5, -67)
    assert packet.size_bytes == len(json.dumps(payload))


KEYS = [
    *("ax", "ay", "az", "ms", "seq", "rssi", "timestamp", "sampleRate", "unit", "samples", "rpm"),
    *("metrics", "name", "fields", "current", "STAT", "CHUNK_COUNT", "CALIBRATED_SAMPLINGRATE"),
    *("DeviceTime", "SequenceNumber", "XOAVelocity", "0", "1"),
]
LEAVES = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["g", "motor", "1"])
)
VALUES = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3)
    ),
    max_leaves=4,
)
USUAL = {
    **dict.fromkeys(("ax", "ay", "az", "samples"), (1, 2)),
    **dict.fromkeys(("ms", "seq", "timestamp", "sampleRate", "DeviceTime", "XOAVelocity"), 5),
    **{"unit": "g", "name": "motor", "fields": {"current": 1}},
}
PAYLOADS = st.binary(max_size=24) | st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=2).map(
    USUAL.__or__
)


@given(st.lists(PAYLOADS, min_size=1, max_size=4))
def test_any_payload_is_used_or_counted_and_never_dated_ahead(payloads):
    for example in examples():
        feed = Feed(example=example)
        for number, payload in enumerate(payloads):
            pattern = feed.mapping.patterns[number % len(feed.mapping.patterns)]
            topic = pattern.format(burst="b", chunk=0).replace("+", "any").removesuffix("/#")
            outcome = feed.send(payload, topic)
            counted = outcome.refusals or outcome.ignored or outcome.duplicate
            assert counted or outcome.measurements or feed.progress.backlog.records
        assert all(0 <= made.measured_s <= NOW + 120 for made in feed.made)
