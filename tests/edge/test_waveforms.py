from hypothesis import given
from hypothesis import strategies as st

from shaftwatch_services.edge import tables, waveforms
from shaftwatch_services.edge.waveforms import Sampling
from tests.edge.test_intake import Edge
from tests.support import frames, vibration

DAY_S = 24 * 3600


def sent(statuses, gap_s):
    sampling, found = Sampling(), []
    for index, status in enumerate(statuses):
        if reason := sampling.due(status, index * gap_s, DAY_S):
            sampling = sampling.sent(status, index * gap_s)
            found.append((index, reason))
    return found


def test_a_steady_machine_soon_sends_one_waveform_a_day():
    hours = [index for index, _ in sent(["healthy"] * 100, 3600)]
    assert hours == [0, 1, 8, 32, 56, 80]


def test_a_change_of_status_sends_one_at_once_but_a_stop_is_no_change():
    found = sent(["healthy"] * 4 + ["stopped", "healthy"] + ["warning"] * 5, 60)
    assert [index for index, reason in found if reason == "change"] == [0, 6]
    assert [index for index, _ in found if index > 6] == [7, 8, 10]


@given(st.lists(st.sampled_from(["healthy", "watch", "sensor_fault"]), min_size=2, max_size=9))
def test_a_status_that_flaps_for_an_hour_sends_few(cycle):
    assert len(sent((cycle * 1800)[:3600], 1)) <= 49


def test_a_request_takes_the_next_record_and_a_full_outbox_keeps_the_newest(tmp_path, monkeypatch):
    edge, record = Edge(tmp_path), vibration(seconds=0.1)
    for seq in range(3):
        edge.take(*frames(record, seq, time_us=seq * 10**6))
    before = edge.rows(tables.waveforms)
    with edge.database.write() as connection:
        waveforms.request(connection, [edge.signer.scid])
    edge.take(*frames(record, 3, time_us=3 * 10**6), *frames(record, 4, time_us=4 * 10**6))
    assert edge.rows(tables.waveforms) == before + 1
    monkeypatch.setattr(waveforms, "MAX_WAITING_BYTES", record.samples.nbytes * 1.5)
    edge.take(*frames(record, 5, time_us=2 * DAY_S * 10**6))
    assert (edge.rows(tables.waveforms), len(edge.results())) == (1, 6)
