"""Examples from simulated links of every pace, with and without each optional field."""

from collections.abc import Iterable

import numpy as np

from shaftwatch.link.examples import Examples, examples_of, measure
from shaftwatch.link.features import column
from shaftwatch.link.limits import LinkLimits
from shaftwatch.link.meter import MIN_PACKETS, Meter
from shaftwatch.simulation.links import simulate_link

STEPS = 120
# A faster sensor has as many packets as the `packets` feature can tell apart.
_PACKETS_A_STEP = (3, 5, 6, 6, 8, 10, 15, 15, 20, 30, 60, 130)
_LACKING = {"rssi_dbm": 0.25, "delay_s": 0.2, "packet_error_rate": 0.05}


def simulated_examples(seeds: Iterable[int], history: int, cycle: float | None = None) -> Examples:
    """`cycle` is in steps."""
    return Examples.join([_examples(seed, history, cycle) for seed in seeds])


def _examples(seed: int, history: int, cycle: float | None) -> Examples:
    rng = np.random.default_rng(seed)
    limits = LinkLimits(max_packet_error_rate=rng.choice([0.05, 0.1, 0.2, 0.2, 0.2, 0.2, 0.3]))
    pace = rng.choice(_PACKETS_A_STEP)
    interval_s = limits.step_s / pace
    step_s = max(pace, MIN_PACKETS) * interval_s
    packets = simulate_link(seed, STEPS * step_s, interval_s, cycle_s=cycle and cycle * step_s)
    steps = measure(packets, limits, Meter(on_grid=pace >= MIN_PACKETS and seed % 2 == 0))
    for name, share in _LACKING.items():
        if rng.random() < share:
            column(steps, name)[column(steps, "packets") > 0] = np.nan
    return examples_of(steps, limits, history)
