"""Summaries that come by several gateways, or on a topic for each signal."""

from tests.mapping.feeding import NOW, Feed

NUMBERED = """
topic = "t/+"
seq = "n"
seq_bits = 8
radio = { rssi_dbm = "rssi" }
signals.v = { path = "v", unit = "mm/s" }
signals.t = { path = "t", unit = "°C" }
"""


def values(feed):
    return [{s.name: s.value for s in each.content.signals} for each in feed.made]


def test_a_summary_that_three_gateways_heard_counts_once():
    feed = Feed(NUMBERED)
    for gateway, rssi in enumerate((-71, -88, -95)):
        feed.send({"n": 30, "v": 5.1, "rssi": rssi}, f"t/{gateway}", at=NOW + gateway)
    assert (values(feed), feed.counts) == ([{"v": 5.1}], {"duplicates": 2})


def test_other_values_or_another_number_are_no_repeat():
    feed = Feed(NUMBERED)
    for payload in ({"n": 1, "v": 2}, {"n": 1, "t": 2}, {"n": 2, "t": 2}):
        feed.send(payload, "t/1")
    assert values(feed) == [{"v": 2}, {"t": 2}, {"t": 2}]


def test_only_a_skipped_number_that_comes_late_lowers_the_count_of_missing():
    feed = Feed(NUMBERED)
    numbers = (10, 12, 11, 0, 1, 2)
    assert [feed.send({"n": n, "v": 1}, "t/1").missing for n in numbers] == [0, 1, -1, 0, 0, 0]


def test_each_signal_can_have_a_topic_of_its_own():
    feed = Feed("""
    topic = "plant/{id}/#"
    signals.v = { topic_end = "x/rms", path = "@", unit = "mm/s" }
    signals.t = { topic_end = "temp", path = "@", unit = "°C" }
    """)
    for level, payload in (("x/rms", b"1.8"), ("temp", b"54.2"), ("cputemp", b"70")):
        feed.send(payload, f"plant/s1/{level}")
    assert (values(feed), feed.counts) == ([{"v": 1.8}, {"t": 54.2}], {"unmapped": 1})
    assert "plant/s1/cputemp" in feed.causes[0]
