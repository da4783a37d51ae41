"""Links that fade: what arrives of a sensor's packets, drawn from a seed."""

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter
from scipy.special import expit

from shaftwatch.errors import InputError
from shaftwatch.link.logs import PacketLog
from shaftwatch.link.packets import Packet

Values = NDArray[np.float64]

WIRED_SHARE = 0.15
# The level at which half of all sends get through, as for a common IEEE 802.15.4 receiver.
SENSITIVITY_DBM = -93.0
SEQ_BITS = 16
# So that a log stays within what can be read back.
MAX_LOG_PACKETS = 500_000


def simulate_log(seed: int, nodes: int, duration_s: float, interval_s: float) -> PacketLog:
    """None of its links is among those that training draws."""
    if not nodes <= nodes * (duration_s // interval_s) <= MAX_LOG_PACKETS:
        raise InputError(f"a log holds from one packet a node to {MAX_LOG_PACKETS:,} in all")
    first = (seed + 1) * 2**20
    links = {
        f"node-{n + 1}": simulate_link(first + n, duration_s, interval_s) for n in range(nodes)
    }
    return PacketLog({node: packets for node, packets in links.items() if packets})


def simulate_link(
    seed: int,
    duration_s: float,
    interval_s: float,
    *,
    wired: bool | None = None,
    cycle_s: float | None = None,
) -> list[Packet]:
    """A sensor that sends every `interval_s`, in order of arrival. The seed draws all else.

    A wired link loses next to nothing. A radio link has slow shadowing and quick fading, collisions
    that come and go with the network's load, spells of interference, short dropouts, retries,
    repeats after lost acknowledgements, queues, and outages after which the counter may start
    again. With `cycle_s`, the losses of most also rise and fall with that period.
    """
    rng = np.random.default_rng([seed, 0x11A])
    count = int(duration_s / interval_s)
    sent_s, seq = np.arange(count, dtype=np.float64) * interval_s, np.arange(count)
    drawn = rng.random() < WIRED_SHARE
    if drawn if wired is None else wired:
        delay_s = _log_uniform(rng, 0.001, 0.1) * rng.lognormal(0, 0.3, count)
        return _packets(sent_s, seq, delay_s, np.ones(count, np.int64), None)

    # Things change over minutes to hours, or over as many packets of a slow sensor.
    per_minute = max(60 / interval_s, 10)

    def wander(low_minutes: float, high_minutes: float) -> Values:
        memory = np.exp(-1 / (per_minute * _log_uniform(rng, low_minutes, high_minutes)))
        noise = rng.normal(0, np.sqrt(1 - memory**2), count)
        return np.asarray(lfilter([1], [1, -memory], noise, zi=[memory * rng.normal()])[0])

    def spells(apart_minutes: float, lasting_minutes: float) -> NDArray[np.bool_]:
        means = per_minute * np.array([apart_minutes, lasting_minutes])
        turns = rng.exponential(means, (int(4 * count / means.sum()) + 8, 2)).cumsum()
        return np.asarray(np.searchsorted(turns, np.arange(count)) % 2 == 1)

    level_dbm = rng.uniform(-86, -50) + rng.uniform(0, 6) * wander(3, 200)
    rssi_dbm = level_dbm + rng.normal(0, rng.uniform(1, 7), count)
    jammed = spells(_log_uniform(rng, 10, 300), _log_uniform(rng, 0.3, 30)) * rng.uniform(0.5, 2.5)
    load = rng.uniform(0, 0.6) * wander(2, 200) + rng.uniform(0, 0.6) * wander(0.05, 1) + jammed
    if cycle_s:
        beat = np.random.default_rng([seed, 0xBEA7])
        turns = sent_s / cycle_s * beat.normal(1, 0.005) + beat.random()
        load += max(beat.uniform(-0.4, 1.6), 0) * np.sin(2 * np.pi * turns)
    chance = expit((rssi_dbm - SENSITIVITY_DBM) / 2) * expit(rng.uniform(1, 5) - load)
    sends = rng.geometric(np.maximum(chance, 1e-6))
    dropped = rng.random(count) < expit(rng.uniform(-5.5, -1.2) + load)
    dropped |= spells(_log_uniform(rng, 3, 300), _log_uniform(rng, 0.05, 0.5))
    down = spells(_log_uniform(rng, 40, 1000), _log_uniform(rng, 1, 100))
    if rng.random() < 0.5:
        seq = seq - np.maximum.accumulate(np.where(down, seq, 0))
    slot_s = _log_uniform(rng, 0.01, 0.8)
    queue = np.exp(rng.uniform(0, 1) * load + rng.uniform(0, 0.9) * wander(0.1, 5))
    queue *= 1 + spells(_log_uniform(rng, 3, 300), _log_uniform(rng, 0.1, 1)) * rng.uniform(0, 10)
    delay_s = slot_s * sends * queue * rng.lognormal(0, rng.uniform(0.2, 0.9), count)
    repeated = rng.random(count) < expit(rng.uniform(-6, -0.5) + load / 2)
    copies = (1 + repeated) * ((sends <= rng.integers(2, 6)) & ~dropped & ~down)
    return _packets(sent_s, seq, np.minimum(delay_s, 45), copies, rssi_dbm.round())


def _packets(
    sent_s: Values,
    seq: NDArray[np.int64],
    delay_s: Values,
    copies: NDArray[np.int64],
    rssi_dbm: Values | None,
) -> list[Packet]:
    which = np.repeat(np.arange(len(seq)), copies)
    delay_s = delay_s[which] * np.where(np.diff(which, prepend=-1), 1, 1.5)
    order = np.argsort(sent_s[which] + delay_s, kind="stable")
    which, delay_s = which[order], delay_s[order]
    levels = [None] * len(which) if rssi_dbm is None else rssi_dbm[which].tolist()
    numbers = (seq[which] % 2**SEQ_BITS).tolist()
    return [
        Packet(sent + delay, number, SEQ_BITS, sent, rssi_dbm=level, delay_s=delay)
        for sent, delay, number, level in zip(
            sent_s[which].tolist(), delay_s.tolist(), numbers, levels, strict=True
        )
    ]


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
