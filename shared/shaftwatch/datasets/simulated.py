"""The simulator's cases as datasets to be written."""

from functools import partial

import numpy as np

from shaftwatch.datasets.writing import Entry
from shaftwatch.simulation.cases import simulate_case

CAVEAT = "Simulated: no real machine was measured, and a score on these says nothing about one."


def simulated_dataset(case: str, seed: int, seconds: float) -> tuple[str, list[Entry]]:
    """What the dataset is, and its entries."""
    items = simulate_case(case, seed, seconds)
    dataset = [
        Entry(
            {
                "file": item.file,
                "label": item.label,
                "sample_rate": f"{item.recording.sample_rate_hz:g}",
                "unit": item.recording.unit,
                "rpm": f"{item.rpm:g}",
                "note": "simulated",
            },
            partial(np.asarray, item.recording.samples),
        )
        for item in items
    ]
    about = (
        f"Made by: shaftwatch dataset simulate {case} --seed {seed} --seconds {seconds}\n"
        f"Channels: {', '.join(items[0].recording.channels)}\n{CAVEAT}\n"
    )
    return about, dataset
