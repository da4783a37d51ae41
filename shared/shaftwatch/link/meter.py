"""Packets in, one row of metrics a step out. The edge and training share it."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from shaftwatch.link.clock import Clock
from shaftwatch.link.counter import Counter
from shaftwatch.link.limits import LinkLimits
from shaftwatch.link.packets import Packet

# With fewer packets due in a step, a single loss would pass the usual limit of a fifth.
MIN_PACKETS = 5
# The longest history that a model reads, and so the most of an outage that is worth keeping.
MAX_HISTORY = 64
# The paper's figures for IEEE 802.15.4: a header of 11 to 31 bytes, and a fixed time to serve.
HEADER_BYTES = 21
SERVICE_S = 0.0135
# Beyond these, a field holds something other than what it is mapped to.
_MAX_DBM = 200
_MAX_RETRIES = 255
_MAX_S = 1e15
NAN = math.nan


class Step(NamedTuple):
    """NaN is a metric that the packets do not show."""

    end_s: float
    duration_s: float
    packets: float
    packet_error_rate: float
    delay_s: float = NAN
    throughput_bps: float = NAN
    utilisation: float = NAN
    energy_nj_per_bit: float = NAN
    sends_per_packet: float = NAN
    rssi_dbm: float = NAN


@dataclass(slots=True)
class Sums:
    """Over the open step. `extra_sends` are repeats and retries."""

    due: float = 0
    packets: int = 0
    extra_sends: int = 0
    numbered: bool = False
    size_bytes: int = 0
    delays: int = 0
    delays_s: float = 0.0
    levels: int = 0
    levels_dbm: float = 0.0
    tx_power_dbm: float | None = None


@dataclass(slots=True)
class Meter:
    """One device's link.

    A step goes on until enough packets were due, and a silence is an outage only as far as the
    counter skipped. With `on_grid`, steps follow the clock alone and any silent one is lost.
    """

    on_grid: bool = False
    start_s: float | None = None
    last_s: float = 0.0
    counter: Counter = field(default_factory=Counter)
    clock: Clock = field(default_factory=Clock)
    sums: Sums = field(default_factory=Sums)

    def add(self, packet: Packet, limits: LinkLimits) -> list[Step]:
        """The steps that ended before this packet."""
        now_s = packet.arrived_s
        # The receiver's own clock can be set back, too.
        if self.start_s is None or now_s < self.start_s - limits.step_s:
            self.start_s = self.last_s = now_s
        ahead = self.counter.count(packet)
        ended: list[Step] = []
        missing = float(ahead - 1) if ahead else 0.0
        if now_s - self.start_s >= limits.step_s and (
            self.on_grid or (ahead and self.sums.due + missing >= MIN_PACKETS)
        ):
            ended, missing = self._end_steps(self.start_s, now_s, missing, limits)
        sums = self.sums
        if ahead is None:
            sums.extra_sends += 1
            return ended
        self.last_s = now_s
        sums.due += missing + (ahead > 0)
        sums.packets += 1
        sums.numbered |= packet.seq is not None
        sums.size_bytes += packet.size_bytes or limits.payload_bytes or 0
        if packet.delay_s is not None and 0 <= packet.delay_s < _MAX_S:
            sums.delays += 1
            sums.delays_s += packet.delay_s
        elif packet.sent_s is not None and abs(packet.sent_s) < _MAX_S:
            self.clock.add(now_s, packet.sent_s, ahead > 0)
        if packet.rssi_dbm is not None and abs(packet.rssi_dbm) < _MAX_DBM:
            sums.levels += 1
            sums.levels_dbm += packet.rssi_dbm
        if packet.tx_power_dbm is not None and abs(packet.tx_power_dbm) < _MAX_DBM:
            sums.tx_power_dbm = packet.tx_power_dbm
        if packet.retries and 0 < packet.retries <= _MAX_RETRIES:
            sums.extra_sends += int(packet.retries)
        return ended

    def so_far(self, limits: LinkLimits) -> Step:
        """The open step. Rates are not known before a second has passed."""
        lasted_s = self.last_s - (self.start_s or 0.0)
        return self._step(self.last_s, lasted_s if lasted_s >= 1 else NAN, limits)

    def _end_steps(
        self, start_s: float, now_s: float, missing: float, limits: LinkLimits
    ) -> tuple[list[Step], float]:
        """The ended steps, and how many of the `missing` packets fall to the new one."""
        if self.on_grid:
            step_s = limits.step_s
            silent, end_s = int((now_s - start_s) // step_s) - 1, start_s + step_s
            self.start_s = end_s + silent * step_s
            if silent:
                missing *= (now_s - self.start_s) / (now_s - self.last_s)
        else:
            # The missing packets are taken to have been due evenly since the last one came.
            apart_s = (now_s - self.last_s) / (missing + 1)
            waited = (start_s + limits.step_s - self.last_s) / apart_s - 1 if apart_s > 0 else 0
            own = min(missing, max(MIN_PACKETS - self.sums.due, math.ceil(waited), 0))
            self.sums.due += own
            missing -= own
            end_s = now_s - missing * apart_s
            step_s = max(limits.step_s, MIN_PACKETS * apart_s)
            silent = int((now_s - end_s) // step_s)
            self.start_s = end_s + silent * step_s
            if silent:
                missing = round((now_s - self.start_s) / apart_s)
        ended = [self._step(end_s, end_s - start_s, limits)]
        kept = range(max(0, silent - MAX_HISTORY), silent)
        ended += [Step(end_s + (n + 1) * step_s, step_s, 0, 1) for n in kept]
        self.sums = Sums()
        self.clock.next_step()
        return ended, missing

    def _step(self, end_s: float, duration_s: float, limits: LinkLimits) -> Step:
        sums = self.sums
        if not sums.packets:
            return Step(end_s, duration_s, 0, 1)
        due = max(sums.due, sums.packets)
        sends, useful_bits = due + sums.extra_sends, 8.0 * sums.size_bytes or NAN
        delay_s = sums.delays_s / sums.delays if sums.delays else self.clock.delay_s()
        power_dbm = limits.tx_power_dbm if sums.tx_power_dbm is None else sums.tx_power_dbm
        power_w = NAN if power_dbm is None else 10 ** (power_dbm / 10 - 3)
        air_s = sends * (8 * HEADER_BYTES + useful_bits / sums.packets) / limits.bit_rate_bps
        by_radio = sums.levels or power_dbm is not None
        return Step(
            end_s,
            duration_s,
            sums.packets,
            (due - sums.packets) / due if sums.numbered else NAN,
            NAN if delay_s is None else delay_s,
            useful_bits / duration_s,
            (due * SERVICE_S + air_s) / duration_s if by_radio else NAN,
            1e9 * power_w * air_s / useful_bits,
            sends / sums.packets,
            sums.levels_dbm / sums.levels if sums.levels else NAN,
        )
