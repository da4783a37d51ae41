import pytest

from tests.mapping.feeding import NOW, Feed

HOUR, YEAR = 3600, 365 * 86400


def dated(pairs, unit="s"):
    """Takes (the sensor's time, arrival) pairs, and gives each date from NOW, with the error."""
    feed = Feed(
        f'topic = "t"\ntime = "t"\ntime_unit = "{unit}"\n[signals]\nv = {{ path = "v", unit = "" }}'
    )
    for number, (said, arrived) in enumerate(pairs):
        feed.send({"t": said, "v": number}, at=NOW + arrived)
    return [
        (round(m.measured_s - NOW), m.clock_error_s and round(m.clock_error_s)) for m in feed.made
    ]


@pytest.mark.parametrize("error_s", [-4 * YEAR, -NOW, 400, 999 * NOW])
def test_a_wrong_clock_is_noticed_and_the_record_is_dated_by_its_arrival(error_s):
    assert dated([(NOW + error_s, 0)]) == [(0, error_s)]


def test_a_backlog_keeps_its_dates():
    times = range(-5 * HOUR, 1, HOUR)
    assert dated([(NOW + at, 0) for at in times]) == [(at, None) for at in times]


def test_a_backlog_keeps_its_spacing_under_a_clock_that_is_known_to_be_wrong():
    pairs = [(1000, 0), (1000 + HOUR, 3 * HOUR), (1000 + 2 * HOUR, 3 * HOUR)]
    assert [at for at, _ in dated(pairs)] == [0, HOUR, 2 * HOUR]


def test_a_wrong_clock_that_stood_still_for_a_while_is_not_taken_for_a_backlog():
    assert [at for at, _ in dated([(1000, 0), (1000 + 150 * HOUR, 160 * HOUR)])] == [0, 160 * HOUR]


def test_a_wrong_time_zone_is_noticed_once_the_delay_has_stayed_the_same():
    found = dated([(NOW + at - 2 * HOUR, at) for at in (0, 300, 600, 900)])
    assert found[1:] == [(300 - 2 * HOUR, None), (600, -2 * HOUR), (900, -2 * HOUR)]


def test_a_clock_that_is_set_right_is_believed_again():
    assert dated([(5, 0), (NOW + 58, 60)]) == [(0, 5 - NOW), (58, None)]


def test_uptime_is_no_error_and_may_start_again():
    pairs = [(50_000, 0), (60_000, 12), (1000, 100)]
    assert dated(pairs, "uptime_ms") == [(0, None), (10, None), (100, None)]


def test_iso_times_keep_their_offset():
    pairs = [("2027-01-15T09:00:00+01:00", 1), ("2027-01-15 08:00:10", 11)]
    assert dated(pairs, "iso") == [(0, None), (10, None)]
