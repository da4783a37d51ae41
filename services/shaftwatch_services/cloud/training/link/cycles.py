"""Finds the rhythm in a log's losses, if it has one.

A sensor's period beats against a network's channel hopping, its neighbours' periods or a machine's
duty, so that losses often come and go in a steady cycle.
"""

from collections.abc import Sequence

import numpy as np

from shaftwatch.link.features import Table, column

# In steps. A longer cycle is followed well enough by the latest steps alone.
SHORTEST, LONGEST = 3, 24
# A peak counts if it stands so many times above the spectrum within half an octave of it.
PROMINENCE = 3.0
# The longest cycle must fit twice.
_MIN_STEPS = 2 * LONGEST
# A cycle keeps its phase for about so many steps; the latest are the ones that matter.
_MAX_STEPS = 512
_POINTS = 8 * _MAX_STEPS


def find_cycle(tables: Sequence[Table], end_s: float) -> float | None:
    """Its length in steps, from all nodes' steps up to `end_s`."""
    power, frequencies = np.zeros(_POINTS // 2 + 1), np.fft.rfftfreq(_POINTS)
    for table in tables:
        steps = table[column(table, "end_s") <= end_s][-_MAX_STEPS:]
        loss = np.where(column(steps, "packets") > 0, column(steps, "packet_error_rate"), np.nan)
        # Changes, so that drifts and outages do not drown it.
        changes = np.nan_to_num(np.diff(loss))
        if np.isfinite(loss).sum() >= _MIN_STEPS and changes.any():
            power += np.abs(np.fft.rfft(changes / changes.std(), _POINTS)) ** 2
    if not power.any():
        return None
    candidates = np.flatnonzero((frequencies >= 1 / LONGEST) & (frequencies <= 1 / SHORTEST))
    around = [np.median(power[round(i / 2**0.5) : round(i * 2**0.5)]) for i in candidates]
    prominence = power[candidates] / np.maximum(around, 1e-9)
    if prominence.max() < PROMINENCE:
        return None
    return float(1 / frequencies[candidates[prominence.argmax()]])
