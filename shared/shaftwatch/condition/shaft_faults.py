"""Unbalance, misalignment and looseness, from the orders of the shaft.

Every machine has these orders. They name a fault when they are large, or have grown.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shaftwatch.condition.examination import SHAFT_ORDERS, Channel
from shaftwatch.condition.findings import Finding, Level
from shaftwatch.condition.speed import MAINS_HZ, Shaft, is_mains
from shaftwatch.condition.states import Fault
from shaftwatch.dsp.lines import pick
from shaftwatch.dsp.spectra import Values

# Half orders are then three bins from whole ones.
MIN_TURNS = 6
ORDERS = np.arange(1, 2 * SHAFT_ORDERS + 1) / 2
GROUPS = {
    "1x": ORDERS == 1,
    "2x": ORDERS == 2,
    "3x": ORDERS == 3,
    "4x to 10x": (ORDERS > 3) & (ORDERS % 1 == 0),
    "half orders": ORDERS % 1 != 0,
}
_MEMBERS = np.array(list(GROUPS.values()), np.float64)
_NEIGHBOURS = np.array([-1, 0, 1])
_ELECTRICAL_TOP_HZ = 2.1 * MAINS_HZ.max()
# Where the user has given no limits. Many sound machines have a large 1x, so it must be in zone C
# for every class of ISO 10816-3. The other patterns are wrong by their shape, so for any class.
_UNBALANCE_MM_S = 7.1
_PATTERN_MM_S = 2.8
# Twice the amplitude, and four times.
RISE_DB = (6.0, 12.0)
# A plain bearing fault ranks above these, since it shakes the shaft as it grows.
_STRENGTH = 0.45
# A line counts from 13 dB over the floor.
LINE_HEIGHT = 20.0
# The orders must hold, or have added, this share of the velocity's power.
_MIN_SHARE = 0.3
# Shares of that power: unbalance is nearly all 1x; misalignment has 2x and 3x at half the
# amplitude of 1x or more; looseness has a run of harmonics, or half orders.
_UNBALANCE_SHARE = 0.75
_MISALIGNMENT_SHARE = 0.2
_RATTLE_SHARE = 0.08
_SPREAD_SHARE = 0.05
_RATTLE_LINES = 5
# A line that lies further than this from an order is not the shaft's, if the mains can explain it.
_SAME_LINE_BINS = 0.3


@dataclass(frozen=True, eq=False)
class Orders:
    """Mean square velocity at each of ORDERS, and whether a line stands there.

    `electrical` marks the lines that lie at once or twice the mains frequency.
    """

    power: Values
    present: Values
    electrical: NDArray[np.bool_]

    def groups(self) -> dict[str, float]:
        return _grouped(self.power)


def _grouped(power: Values) -> dict[str, float]:
    return dict(zip(GROUPS, (_MEMBERS @ power).tolist(), strict=True))


def measure_orders(channel: Channel, shaft: Shaft) -> Orders:
    bin_hz, wanted = channel.spectra.bin_hz, ORDERS * shaft.hz
    index = channel.lines.nearest(wanted, 0.6 * bin_hz + 0.002 * wanted)
    # Where no line stands, the floor is measured, so that a later line shows as a rise.
    bins = np.rint(wanted / bin_hz).astype(np.intp)[:, None] + _NEIGHBOURS
    power = np.concatenate((channel.velocity, [0.0])).take(bins, mode="clip").sum(1)
    hz = pick(channel.lines.hz, index)
    mains = is_mains(hz, bin_hz)
    foreign = mains & (np.abs(hz - wanted) > _SAME_LINE_BINS * bin_hz) & shaft.confirmed
    present = (pick(channel.lines.height, index) >= LINE_HEIGHT) & ~foreign
    return Orders(power, present.astype(np.float64), mains & (hz < _ELECTRICAL_TOP_HZ))


def judge_orders(
    orders: Orders,
    velocity_rms: float,
    limit_mm_s: float | None,
    normal_db: Mapping[str, float],
    in_mm_s: bool,
) -> list[Finding]:
    """`normal_db` is the top of the baseline's range, and `limit_mm_s` the user's B/C boundary."""
    lines = _grouped(orders.power * orders.present)
    rises = {
        name: 10 * math.log10(power) - normal_db[name]
        for name, power in lines.items()
        if power and name in normal_db
    }
    added = {name: lines[name] * (1 - 10 ** (-db / 10)) for name, db in rises.items() if db > 0}
    risen = {name: power for name, power in added.items() if rises[name] >= RISE_DB[0]}
    least = _MIN_SHARE * velocity_rms**2
    grown = bool(risen) and sum(risen.values()) >= least
    powers = added if grown else lines
    total = sum(powers.values())
    fault = _name_pattern(powers, orders) if total > least else None
    if fault is None:
        return []
    rise_db = rises[max(risen, key=risen.__getitem__)] if grown else 0.0
    if limit_mm_s:
        large = velocity_rms > limit_mm_s
    else:
        large = math.sqrt(total) > (_UNBALANCE_MM_S if fault == "unbalance" else _PATTERN_MM_S)
    if not grown and not (in_mm_s and large):
        return []
    # Channels rank by how much of their motion the pattern is.
    strength = _STRENGTH * (0.8 + 0.2 * min(total / velocity_rms**2, 1))
    if fault == "unbalance":
        # A heavy spot presses the balls hard against the race, and they can then be heard passing.
        strength *= max(rise_db / RISE_DB[0], 1)

    def describe(name: str) -> str:
        share = f"{min(lines[name] / velocity_rms**2, 1):.0%} of the velocity's power"
        size = f"{math.sqrt(lines[name]):.3g} mm/s" if in_mm_s else share
        return f"{name} at {size}" + (f", up {rises[name]:.0f} dB" if name in risen else "")

    shown = [name for name, power in powers.items() if power >= 0.02 * total]
    text = f"{fault}: {'; '.join(map(describe, shown))}"
    strongest = (orders.power * orders.present).argmax()
    if orders.electrical[strongest]:
        text += (
            f"; {ORDERS[strongest]:g}x cannot be told from the mains, "
            "and is electrical if it goes at once when the power is cut"
        )
    return [Finding(text, Level.alarm(rise_db >= RISE_DB[1]), fault, strength)]


def _name_pattern(powers: Mapping[str, float], orders: Orders) -> Fault | None:
    first, second, third, higher, halves = (
        powers.get(name, 0) / sum(powers.values()) for name in GROUPS
    )
    # Lines under a twentieth of the strongest one's amplitude are on every machine.
    count = int(orders.present @ (orders.power > orders.power.max() / 400))
    # Blades and vanes give one high order, however large, and a rattle spreads over many.
    high = (orders.power * orders.present)[GROUPS["4x to 10x"]]
    spread = higher * (1 - high.max() / high.sum()) if higher else 0
    if halves >= _RATTLE_SHARE or (spread + halves >= _SPREAD_SHARE and count >= _RATTLE_LINES):
        return "looseness"
    if second + third >= _MISALIGNMENT_SHARE and second >= third / 4 and second + third > higher:
        # A shaft that turns has a line at its speed. Without, the speed is wrong or this is hum.
        return "misalignment" if orders.present[GROUPS["1x"]].any() else "unclear"
    return "unbalance" if first >= _UNBALANCE_SHARE else None
