from hypothesis import given
from hypothesis import strategies as st

from shaftwatch_services.monitor.alarms.policy import Policy, Watch

STATUS = st.sampled_from(["healthy", "watch", "warning", "critical", "stopped", "sensor_fault"])
RECORDS = st.lists(st.tuples(STATUS, st.sampled_from([1, 30, 3600])), max_size=40)


def watched(records, restarting=False):
    watch, time_us = Watch(), 0
    for status, gap_s in records:
        watch.add(status, time_us := time_us + gap_s * 10**6, Policy())
        watch = Watch.from_json(watch.to_json()) if restarting else watch
    return watch


@given(RECORDS)
def test_a_restart_between_any_two_records_changes_nothing(records):
    assert watched(records, restarting=True) == watched(records)


@given(RECORDS, RECORDS)
def test_once_critical_it_stands_until_the_machine_reads_better_than_warning(before, after):
    unwell = [record for record in after if record[0] not in ("healthy", "watch")]
    assert watched([*before, ("critical", 1), *unwell]).machine.level


@given(RECORDS)
def test_watch_alone_never_alarms(records):
    mild = [record for record in records if record[0] not in ("warning", "critical")]
    assert not watched(mild).machine.level


def test_a_knock_of_a_few_seconds_is_filtered_and_a_stop_adds_nothing_to_it():
    knock = [("warning", 1)] * 6
    assert not watched([*knock, ("stopped", 3600), ("warning", 1)]).machine.level
    assert watched(knock * 2).machine.level


def test_a_wavering_status_or_a_stuck_clock_does_not_put_off_the_alarm():
    assert watched([("warning", 60), ("watch", 60), ("warning", 60)]).machine.level
    assert watched([("warning", 0)] * 11).machine.level


def test_a_wrong_date_does_not_move_the_onset_before_the_last_healthy_record():
    watch = watched([("healthy", 3600)] * 5)
    watch.add("watch", 0, Policy())
    assert watch.onset_us > 5 * 3600 * 10**6
