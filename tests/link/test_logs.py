"""Packet logs as people save them, and what training makes of them."""

import json
import re

import numpy as np
import pytest

from shaftwatch.errors import InputError
from shaftwatch.link.limits import LinkLimits
from shaftwatch.link.log_files import log_text, read_packet_log
from shaftwatch.link.logs import PacketLog
from shaftwatch.link.manifest import LinkOptions
from shaftwatch.link.packets import Packet
from shaftwatch.simulation.links import simulate_link, simulate_log
from shaftwatch_services.cloud.training.link import pipeline
from shaftwatch_services.cloud.training.link.cycles import find_cycle
from tests.cli.terminal import run_in

CLEAN = "time_s,node,sequence,delay_ms,rssi_dbm\n58.625,9,1,250,-84\n60.5,9,2,500,\n61,2,8,0,-77\n"
NODES = {
    "9": [Packet(58.625, 1, delay_s=0.25, rssi_dbm=-84), Packet(60.5, 2, delay_s=0.5)],
    "2": [Packet(61, 8, delay_s=0, rssi_dbm=-77)],
}


def read(folder, text):
    (folder / "log.csv").write_text(text, encoding="utf-8", newline="")
    return read_packet_log(folder / "log.csv").nodes


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffGateway 3\r\n\r\n" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ",").replace("-", "\N{MINUS SIGN}"),
        CLEAN.replace(",", "\t").replace("500\t", "500\tNA"),
        "RSSI (dBm),Device,Seq No,Latency [s],Time (ms),Note\n"
        '-77,2,8.0,0,61000,\n,9.0,2,0.5,60500,"a, b"\n-84,9,1,0.25,58625\n',
        "timestamp,node,seq,delay_s,rssi\n1970-01-01T00:00:58.625Z,9,1,.25,-84\n"
        "1970-01-01 01:01:00.5+01:00,9,2,.5\n1970-01-01 00:01:01,2,8,0,-77\n",
    ],
)
def test_a_log_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(tmp_path, text) == NODES


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("sequence", "number", "no header line with the columns time_s and sequence"),
        ("delay_ms", "delay", "name the unit of 'delay'"),
        ("rssi_dbm", "seq", "line 1 has another column like 'sequence'"),
        ("9,2,", "9,2.5,", "line 3: '2.5' is not a plain whole number"),
        ("9,2,", "9,1.000,", "line 3: '1.000' is not a plain whole number"),
        ("60.5", "", "line 3: it has no time"),
        ("60.5", "01/02/2026 10:00", "line 3: '01/02/2026 10:00' is neither a number nor a time"),
        ("500", '"1,500"', "may be a decimal mark or group thousands"),
        ("60.5", "60,5,1", "line 3: it has more cells than the header"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_cause(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read(tmp_path, CLEAN.replace(old, new))


def test_milliseconds_since_1970_are_not_taken_for_seconds(tmp_path):
    with pytest.raises(InputError, match="cannot be seconds"):
        read(tmp_path, "timestamp,seq\n1800000000000,1\n")


def test_the_cloud_reads_back_exactly_the_log_that_was_sent(tmp_path):
    log = simulate_log(3, 5, 600, 2)
    assert read(tmp_path, log_text(log)) == log.nodes


def test_nothing_that_is_learnt_from_changes_with_the_last_third():
    log = simulate_log(0, 6, 3600, 2)
    cut_s = log.time_at(2 / 3)
    thinned = {
        node: [p for p in packets if p.arrived_s < cut_s or p.seq % 2 or p is packets[-1]]
        for node, packets in log.nodes.items()
    }
    a, b = (pipeline.Split.of(each, LinkOptions(), 1) for each in (log, PacketLog(thinned)))
    assert np.array_equal(a.learnt.windows, b.learnt.windows, equal_nan=True)
    assert np.array_equal(a.learnt.held, b.learnt.held)
    assert not np.array_equal(a.test.held, b.test.held)


@pytest.mark.parametrize("cycle_s", [None, 150, 400])
def test_a_cycle_in_the_losses_is_found_only_where_there_is_one(cycle_s):
    nodes = {str(n): simulate_link(n, 5400, 2, wired=False, cycle_s=cycle_s) for n in range(10)}
    found = find_cycle(PacketLog(nodes).steps(LinkLimits())[0], np.inf)
    assert found == (cycle_s and pytest.approx(cycle_s / 30, rel=0.03))


def test_a_log_of_slow_sensors_is_scored_in_steps_that_hold_packets(tmp_path):
    nodes = {str(n): simulate_link(n, 200_000, 600, wired=True) for n in range(3)}
    (tmp_path / "log.csv").write_text(log_text(PacketLog(nodes)))
    _, out, _ = run_in(tmp_path, "link", "evaluate", "log.csv", "--model", "link-starter", "--json")
    assert json.loads(out)["held_share"] == 1
    assert json.loads(out)["brier"] < 0.01


def test_a_log_that_is_too_short_is_refused_before_any_training(tmp_path):
    read(tmp_path, CLEAN)
    code, out, errors = run_in(tmp_path, "link", "evaluate", "log.csv", "--json")
    assert (code, out) == (2, "")
    assert "too few steps" in errors


def test_the_sweep_changes_one_setting_at_a_time(monkeypatch):
    monkeypatch.setattr(pipeline, "SWEEP", {"history": (2,), "levels": (8,), "steps": (1,)})
    options = LinkOptions(history=4, epochs=1)
    rows = list(pipeline.sweep(simulate_log(0, 6, 3600, 4), options, lambda *_: None))
    assert [(row["history"], row["steps"], row["quantizer"]) for row in rows] == [
        (4, 1, "lloyd-max"),
        (4, 4, "lloyd-max"),
        (2, 4, "lloyd-max"),
        (4, 4, "uniform"),
    ]
    assert all(row["brier"] < row["brier_base_rate"] for row in rows)
