"""The three payloads in hex were encoded by pysparkplug 0.6.1."""

import struct

from shaftwatch.mapping.sparkplug import payload_class
from tests.mapping.feeding import NOW, Feed

# Vibration/Waveform as alias 1, Vibration/SampleRate 100, and Speed as the Int16 -1480.
BIRTH = bytes.fromhex(
    "0880a0f1c2b134122a0a12566962726174696f6e2f57617665666f726d10011880a0f1c2b134201e8201080000"
    "10410000104112230a14566962726174696f6e2f53616d706c655261746510021880a0f1c2b134200750641216"
    "0a05537065656410031880a0f1c2b134200250b8f4031801"
)
# Alias 1, with neither name nor type: 0.5, -1.25, 3.
DATA = bytes.fromhex("0880a0f1c2b134121810011880a0f1c2b13482010c0000003f0000a0bf000040401802")
REBIRTH = bytes.fromhex("0880a0f1c2b134121a0a144e6f646520436f6e74726f6c2f52656269727468200b7001")
TOPIC = "spBv1.0/plant/{}/s1/accelerometer".format


def payload(*metrics, at=NOW):
    return payload_class()(timestamp=int(at * 1000), metrics=metrics).SerializeToString()


def born():
    feed = Feed(example="sparkplug")
    feed.send(BIRTH, TOPIC("DBIRTH"))
    return feed


def test_data_goes_by_the_aliases_types_and_values_of_the_birth():
    feed = born()
    feed.send(DATA, at=NOW + 3)
    [made] = feed.made
    assert feed.records == [[[0.5], [-1.25], [3]]]
    assert (made.content.sample_rate_hz, made.rpm, made.measured_s) == (100, 1480, NOW)
    assert (feed.counts, feed.replies) == ({"ignored": 1}, [])


def test_a_value_that_was_reported_once_holds():
    feed = born()
    feed.send(payload({"alias": 2, "int_value": 250}))
    feed.send(DATA)
    assert feed.made[0].content.sample_rate_hz == 250


def test_a_value_that_is_not_a_number_can_be_kept_and_is_refused_where_it_is_used():
    feed = born()
    feed.send(payload({"alias": 2, "datatype": 9, "float_value": float("nan")}))
    feed.send(DATA)
    assert (feed.made, feed.counts["non_finite"]) == ([], 1)


def test_without_a_birth_an_alias_is_refused_and_the_node_is_asked_once():
    feed = born()
    feed.send(payload(), TOPIC("DDEATH"))
    for number in range(3):
        feed.send(payload({"alias": 1, "bytes_value": bytes(8)}, at=NOW + number), at=NOW + number)
    assert (feed.made, feed.counts["no_birth"]) == ([], 3)
    assert feed.replies == [("spBv1.0/plant/NCMD/s1", REBIRTH)]


def test_a_birth_from_before_the_edge_connected_is_used_and_asked_for_again():
    feed = born()
    feed.listening_since_s = NOW + 10
    for at in (NOW + 20, NOW + 90):
        feed.send(payload({"alias": 1, "bytes_value": bytes(8)}, at=at), at=at)
    assert (len(feed.made), len(feed.replies)) == (2, 1)


def test_a_new_birth_replaces_the_aliases():
    feed = born()
    other = {"name": b"Noise", "alias": 1, "datatype": 30}
    waveform = {"name": b"Vibration/Waveform", "alias": 5, "datatype": 23}
    rate = {"name": b"Vibration/SampleRate", "datatype": 10, "double_value": 12.5}
    feed.send(payload(other, waveform, rate), TOPIC("DBIRTH"))
    feed.send(DATA)
    feed.send(payload({"alias": 5, "bytes_value": struct.pack("<2h", -3, 4)}))
    assert feed.records == [[[-3], [4]]]


def test_a_metric_that_comes_several_times_gives_a_summary_for_each_time():
    feed = Feed(
        'topic = "spBv1.0/g/NDATA/n"\nformat = "sparkplug"\n[signals]\n'
        'heat = { path = "T", unit = "°C" }\nload = { path = "I", unit = "A" }'
    )
    heat, load = {"name": b"T", "datatype": 1}, {"name": b"I", "datatype": 9, "float_value": 2}
    feed.send(payload(heat | {"int_value": 0}, load), "spBv1.0/g/NBIRTH/n")
    # -5 as a sender writes it that extends the sign, and -6 as one that does not.
    readings = [(NOW - 2, 2**32 - 5), (NOW - 1, 250)]
    feed.send(payload(*(heat | {"timestamp": int(t * 1000), "int_value": v} for t, v in readings)))
    assert [(m.measured_s, [s.value for s in m.content.signals]) for m in feed.made] == [
        (NOW - 2, [-5, 2]),
        (NOW - 1, [-6, 2]),
    ]


def test_what_is_not_protobuf_or_ends_within_a_number_is_malformed():
    feed = born()
    feed.send(b'{"metrics": []}')
    feed.send(payload({"alias": 1, "bytes_value": bytes(7)}))
    assert (feed.made, feed.counts["malformed"]) == ([], 2)
