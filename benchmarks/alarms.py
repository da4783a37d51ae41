"""Replays real lives through a running stack, and counts the alarm episodes of each.

python benchmarks/alarms.py DATA_DIR
"""

import argparse
import sys
import tempfile
from dataclasses import astuple
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import numpy as np
from lives import THRESHOLD_RATIO, real_lives, truth_of
from stack import Stack

from shaftwatch.trend.lives import RecordedLife


def replay(stack: Stack, folder: Path, life: RecordedLife) -> int:
    """Print the life's line of the table, and return its episodes."""
    name, first, orders = Path(life.name).stem, next(iter(life.records)), life.nameplate.orders()
    geometry = ["--fault-orders", ",".join(map(str, astuple(orders)))] if orders else []
    stack.cli("device", "register", name, "--rpm", life.nameplate.rpm, *geometry)
    files = [folder / f"{number}.npy" for number in range(len(life.records))]
    for file, record in zip(files, life.records, strict=True):
        np.save(file, record.samples)
    signal = ("--rate", first.sample_rate_hz, "--unit", first.unit)
    stack.cli("publish", name, *files, "--interval", life.interval_s, *signal)
    end = datetime.fromisoformat(stack.health(name, len(files))["measured_at"])
    alarms = stack.get("/alarms", device=name)["items"]
    over = truth_of(life).ratios > THRESHOLD_RATIO
    crossings = sum(after and not before for before, after in pairwise(over))
    told = [
        f"{alarm['kind']}, {alarm['severity']}, {alarm['fault']}, "
        f"{(end - datetime.fromisoformat(alarm['raised_at'])).total_seconds() / 60:.0f} min"
        for alarm in alarms
    ]
    print(f"| {name} | {len(alarms)} | {'; '.join(told)} | {crossings} |", flush=True)
    return len(alarms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    lives = real_lives(parser.parse_args().data)
    print(f"| Life | Episodes | Each, and its lead | Rises past {THRESHOLD_RATIO:g} x RMS |")
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        stack.up()
        episodes = [replay(stack, Path(folder), life) for life in lives]
    sys.exit(set(episodes) != {1})


if __name__ == "__main__":
    main()
