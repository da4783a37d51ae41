"""Anomalies, alarms and speed on real summaries, through the edge's own call.

python benchmarks/summaries.py DATA_DIR [--only skab|field|ims|speed ...]
"""

import argparse
import csv
import time
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from shaftwatch.condition.memory import Memory
from shaftwatch.condition.nameplate import DEFAULT_LEARNING_DAYS, Nameplate
from shaftwatch.condition.states import Assessment
from shaftwatch.durations import parse_time, spoken
from shaftwatch.summaries.assessment import assess_summary
from shaftwatch.summaries.summary import Signal, Summary

DAY_S = 86_400
ALARMS = ("warning", "critical")
FLAGGED = ("watch", "sensor_fault", *ALARMS)
SKAB_LEARNT_ROWS = 400
# As SKAB's publisher describes its columns.
SKAB_UNITS = ("g", "g", "A", "bar", "°C", "°C", "V", "l/min")
# Each column's unit, and what one count is in it.
FIELD_COLUMNS = {
    "TempHumiSenVal": ("°C", 0.001),
    **{f"{axis}OAVelocity": ("mm/s", 0.01) for axis in "XYZ"},
    **{f"{axis}RMSmg": ("mg", 1.0) for axis in "XYZ"},
}

Units = Sequence[str | None]


def run(
    names: Sequence[str],
    units: Units,
    times_s: np.ndarray,
    table: np.ndarray,
    learning_days: float = DEFAULT_LEARNING_DAYS,
    memory: Memory | None = None,
) -> list[Assessment]:
    memory, nameplate = memory or Memory(), Nameplate()
    summaries = (
        Summary(tuple(map(Signal, names, row, units, strict=True))) for row in table.tolist()
    )
    return [
        assess_summary(summary, nameplate, memory, time_s, learning_days)
        for summary, time_s in zip(summaries, times_s.tolist(), strict=True)
    ]


def read_dated(path: Path, separator: str) -> tuple[list[str], np.ndarray, np.ndarray]:
    with path.open() as file:
        header, *rows = csv.reader(file, delimiter=separator)
    times_s = np.array([parse_time(row[0]).timestamp() for row in rows])
    return header[1:], times_s, np.array([row[1:] for row in rows], float)


def skab_statuses(path: Path, units: Units) -> tuple[np.ndarray, np.ndarray]:
    """The status and the label of each row after the learning. No label reaches the assessment."""
    names, times_s, table = read_dated(path, ";")
    days = (times_s[SKAB_LEARNT_ROWS - 1] - times_s[0]) / DAY_S
    results = run(names[: len(units)], units, times_s, table[:, : len(units)], days)
    labels = table[:, names.index("anomaly")] > 0
    return np.array([each.status for each in results])[SKAB_LEARNT_ROWS:], labels[SKAB_LEARNT_ROWS:]


def print_scores(name: str, flags: np.ndarray, labels: np.ndarray) -> None:
    f1 = 2 * (flags & labels).sum() / (flags.sum() + labels.sum())
    false, missed = flags[~labels].mean(), 1 - flags[labels].mean()
    print(f"  {name:<32} F1 {f1:.3f}  false alarms {false:6.1%}  missed {missed:6.1%}")


def skab(folder: Path) -> None:
    paths = sorted(path for path in folder.glob("skab/*/*.csv") if path.stem != "anomaly-free")
    print(f"SKAB: {len(paths)} files, the rows after the first {SKAB_LEARNT_ROWS}, pooled")
    for told, units in (("with units", SKAB_UNITS), ("no units", [None] * len(SKAB_UNITS))):
        files = [skab_statuses(path, units) for path in paths]
        statuses, labels = map(np.concatenate, zip(*files, strict=True))
        print_scores(f"{told}, watch or worse", np.isin(statuses, FLAGGED), labels)
        print_scores(f"{told}, warning or worse", np.isin(statuses, ALARMS), labels)
    print_scores("always alarming", np.ones_like(labels), labels)


def episodes(results: Sequence[Assessment]) -> int:
    running = (each.status in ALARMS for each in results if each.status != "stopped")
    return sum(alarm for alarm, _ in groupby(running))


def field(folder: Path) -> None:
    rows: list[dict[str, str]] = []
    for path in folder.glob("field_summaries/*.csv"):
        with path.open() as file:
            rows += csv.DictReader(file)
    rows.sort(key=lambda row: (row["SensorID"], int(row["Timestamp"])))
    units, factors = zip(*FIELD_COLUMNS.values(), strict=True)
    print("A plant's two weeks, with no labels")
    for sensor, group in groupby(rows, key=lambda row: row["SensorID"]):
        table = np.array([[row[n] for n in ("Timestamp", *FIELD_COLUMNS)] for row in group], float)
        results = run(list(FIELD_COLUMNS), units, table[:, 0] / 1000, table[:, 1:] * factors)
        counts = ", ".join(f"{n} {s}" for s, n in Counter(r.status for r in results).most_common())
        print(f"  {sensor}: {counts}; {episodes(results)} alarms")


def ims(folder: Path) -> None:
    print("IMS: the last unbroken stretch of each status, in running time before the end")
    for path in sorted(folder.glob("ims/*.csv")):
        names, times_s, table = read_dated(path, ",")
        results = run(names, ["g"] * len(names), times_s, table)
        step_s = float(np.median(np.diff(times_s)))
        running = [each for each in results if each.status != "stopped"]
        parts = []
        for name, statuses in (("watch", FLAGGED), ("warning", ALARMS)):
            flags = [each.status in statuses for each in running]
            last = flags[::-1].index(False)
            earlier = sum(flags) - last
            parts.append(f"{name} for {spoken(last * step_s)} ({earlier} records before that)")
        print(f"  {path.stem[-1]}, {spoken(len(running) * step_s)}: {', '.join(parts)}")
        print_projections(table[: len(running)], running, step_s)


def print_projections(table: np.ndarray, results: Sequence[Assessment], step_s: float) -> None:
    """Each projection beside the time at which its signal did reach the limit, if it did."""
    ratios, made = [], 0
    for row, result in enumerate(results):
        for column, signal in enumerate(result.signals or []):
            if signal.projection:
                made += 1
                for later in np.flatnonzero(table[row:, column] >= signal.projection.limit)[:1]:
                    ratios.append(signal.projection.ahead_s / (max(later, 1) * step_s))
    spread = np.percentile(ratios, [10, 50, 90]).round(1) if ratios else "-"
    print(f"     {made} projections, {len(ratios)} reached; said over true, 10/50/90%: {spread}")


def speed(_: Path) -> None:
    print("CPU time on simulated summaries")
    for size in (1, 8, 64):
        table = np.random.default_rng(0).normal(3, 0.1, (1000, size))
        names, units = [f"s{n}" for n in range(size)], (SKAB_UNITS * 8)[:size]
        memory, start_s = Memory(), time.process_time()
        run(names, units, np.arange(1000.0), table, memory=memory)
        middle_s = time.process_time()
        for _round in range(100):
            Memory.from_json(text := memory.to_json())
        each_us, stored_us = (middle_s - start_s) * 1e3, (time.process_time() - middle_s) * 1e4
        print(
            f"  {size} signals: {each_us:.0f} µs a summary; "
            f"{len(text) / 1000:.1f} kB, saved and loaded in {stored_us:.0f} µs"
        )


def main() -> None:
    parts = {part.__name__: part for part in (skab, field, ims, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    for name in arguments.only:
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
