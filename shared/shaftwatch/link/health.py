"""From a link's latest steps to its status and advice."""

import math
from typing import Any

import numpy as np

from shaftwatch.link.features import LIMITED, Table, column, features, strains, usable, windows
from shaftwatch.link.limits import LinkLimits
from shaftwatch.link.meter import MIN_PACKETS, Step
from shaftwatch.link.model import LinkModel
from shaftwatch.link.states import LinkHealth, LinkStatus

# Below this chance, a link is more likely to fail than to hold.
POOR_BELOW = 0.5
# A link that has stayed under this share of every limit is good, however short its history.
SPOTLESS = 0.25
# Common 2.4 GHz receivers give out between -90 and -100 dBm, and fading takes about 10 dB.
WEAK_DBM = -85
# The advice names what was worst over so many steps.
_RECENT = 8
_METRICS = (*LIMITED, "sends_per_packet", "rssi_dbm")
_UNMEASURED = "Nothing shows losses or delay yet. Map the sensor's sequence number, if it has one."
_CAUSES = {
    "packet_error_rate": "Packets are being lost",
    "delay_s": "Packets arrive late",
    "throughput_bps": "Too little data gets through",
    "utilisation": "The radio is close to its capacity",
    "energy_nj_per_bit": "Each useful bit costs too much energy",
}
_REMEDIES = {
    "packet_error_rate": "look for interference, a crowded channel, an outage or a full queue",
    "delay_s": "look for a busy gateway or a long route, or send less often",
    "throughput_bps": "look for interference, and check how often the sensor sends",
    "utilisation": "send less, or less often",
    "energy_nj_per_bit": "send fewer and larger packets, or lower the power",
}
_WEAK = "the signal is weak, so move the gateway or the antenna, or add a repeater"


def judge(steps: Table, limits: LinkLimits, model: LinkModel, reference: str) -> LinkHealth:
    """`steps` has the newest last. A new link's only step may still be open."""
    steps = steps[-max(model.manifest.history, _RECENT) :]
    latest = Step(*steps[-1].tolist())
    # The shorter of the middle two, since a pause in sending stretches a step.
    step_s = np.sort(np.fmax(column(steps, "duration_s"), limits.step_s))[(len(steps) - 1) // 2]
    known: dict[str, Any] = {name: _rounded(getattr(latest, name)) for name in _METRICS}
    known |= {"steps": limits.steps, "step_s": _rounded(step_s), "model": reference}
    strain = strains(steps[-_RECENT:], limits)
    if len(steps) == 1 and latest.packets < MIN_PACKETS and not latest.packet_error_rate > 0:
        return LinkHealth(status="learning", **known)
    if np.isnan(strain).all():
        return LinkHealth(status="unknown", advice=_UNMEASURED, **known)
    [chances] = model.chances(windows(features(steps, limits), model.manifest.history)[-1:])
    chance, strain = float(chances[limits.steps - 1]), np.nan_to_num(strain)
    status: LinkStatus = "poor" if chance < POOR_BELOW else "fair"
    if strain.max() <= SPOTLESS or (chance >= limits.confidence and usable(steps[-1], limits)):
        status = "good"
    return LinkHealth(
        status=status,
        advice=None if status == "good" else _advice(strain, steps[-_RECENT:]),
        probability=round(chance, 4),
        holds_steps=int((chances >= limits.confidence).sum()),
        **known,
    )


def _advice(strain: Table, steps: Table) -> str:
    worst = LIMITED[int(strain.mean(axis=0).argmax())]
    weak = (column(steps, "rssi_dbm") < WEAK_DBM).mean() >= 0.5
    remedy = _WEAK if weak else _REMEDIES[worst]
    return f"{_CAUSES[worst]}: {remedy}. This concerns the link, not the machine."


def _rounded(value: float) -> float | None:
    return float(f"{value:.4g}") if math.isfinite(value) else None
