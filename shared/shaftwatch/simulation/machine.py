"""A seeded rotating machine, heard through one accelerometer."""

import math

import numpy as np

from shaftwatch.condition.bearings import fault_orders
from shaftwatch.errors import InputError
from shaftwatch.recordings.recording import Recording
from shaftwatch.simulation.duty import Duty, Signal
from shaftwatch.simulation.faults import FAULTS, TOOTH_FAULTS, fault_signature, healthy_signature
from shaftwatch.simulation.housing import Housing
from shaftwatch.simulation.source import Source

__all__ = ["FAULTS", "Duty", "Machine"]

BEARING_6205 = (9, 7.94, 39.04)  # balls, ball diameter and pitch diameter in mm
DEFAULT_SEVERITY = 0.7  # plainly faulty, with room to get worse

# What a seed chooses from.
RPM_RANGE = (1450.0, 3000.0)  # four-pole to two-pole motors on 50 Hz mains
TEETH = (19, 23, 29)  # primes, as pinions usually have
SLIP_RANGE = (0.002, 0.012)  # slip moves bearing lines by a percent or so
LEVEL_RANGE = (0.8, 1.25)  # mass and stiffness at the sensor
NOISE_RANGE_G_PER_ROOT_HZ = (40e-6, 100e-6)  # industrial MEMS accelerometers

# A life is quiet until a spall opens, and the damage then grows exponentially.
ONSET_OF_LIFE = 0.4
ONSET_SHARE = 0.04  # of the final severity

RPM_LIMITS = (60.0, 30_000.0)
RATE_LIMITS_HZ = (1_000.0, 200_000.0)
MAX_RECORD_S = 600.0  # bounds the memory of one call; the stream itself has no end
BLOCK_SAMPLES = 4096  # fixed, so that the stream does not depend on how it is cut into records


class Machine:
    """An endless, phase-continuous stream of vibration. The same arguments give the same stream.

    `severity` runs from 0 to 1. With `life_s`, the machine starts healthy and its fault reaches
    that severity after so much running time. `rpm` is the nameplate speed; None leaves it to the
    seed. `duty` adds stops and speed changes. Another `run` is the same machine put together
    again: it has other noise and phases, and its harmonics differ a little.
    """

    def __init__(
        self,
        seed: int,
        fault: str = "none",
        severity: float = DEFAULT_SEVERITY,
        rpm: float | None = None,
        sample_rate_hz: float = 25_600,
        *,
        life_s: float | None = None,
        duty: Duty | None = None,
        run: int = 0,
    ) -> None:
        if fault not in ("none", *FAULTS, *TOOTH_FAULTS):
            known = ", ".join(FAULTS + TOOTH_FAULTS)
            raise InputError(f"unknown fault {fault!r}: choose none, {known}")
        check_range("seed", seed, 0, math.inf)
        check_range("run", run, 0, math.inf)
        check_range("severity", severity, 0, 1)
        check_range("sample_rate_hz", sample_rate_hz, *RATE_LIMITS_HZ)
        if life_s is not None:
            check_range("life_s", life_s, 1, math.inf)
        # Separate generators make a faulty machine its healthy twin plus the fault.
        build, healthy_rng, fault_rng, self._noise_rng = (
            np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[stream]))
            for stream in (0, 3 * run + 1, 3 * run + 2, 3 * run + 3)
        )
        seeded_rpm = float(round(build.uniform(*RPM_RANGE)))
        self.nameplate_rpm = seeded_rpm if rpm is None else float(rpm)
        check_range("rpm", self.nameplate_rpm, *RPM_LIMITS)
        self.fault = fault
        self.sample_rate_hz = float(sample_rate_hz)
        self.fault_orders = fault_orders(*BEARING_6205)
        self.teeth = int(build.choice(TEETH))

        self._final_severity = 0.0 if fault == "none" else severity
        self._life_s = life_s
        self._duty = duty or Duty()
        self._level = build.uniform(*LEVEL_RANGE)
        self._noise_g = build.uniform(*NOISE_RANGE_G_PER_ROOT_HZ) * math.sqrt(sample_rate_hz / 2)
        slipping = fault_orders(*BEARING_6205, slip=build.uniform(*SLIP_RANGE))
        housing = Housing(build, sample_rate_hz)
        self._healthy, self._damage = (
            Source(signature, housing, rng, self.nameplate_rpm / 60, sample_rate_hz)
            for signature, rng in (
                (healthy_signature(self.teeth), healthy_rng),
                (fault_signature(fault, slipping, self.teeth), fault_rng),
            )
        )
        self._turns = 0.0
        self._played = 0
        self._unplayed = np.empty(0, np.float32)

    @property
    def elapsed_s(self) -> float:
        """How much of the stream has been recorded. The properties below describe this moment."""
        return self._played / self.sample_rate_hz

    @property
    def rpm(self) -> float:
        """The true shaft speed; 0 when stopped."""
        return self.nameplate_rpm * float(self._duty.speed(np.array([self.elapsed_s]))[0])

    @property
    def severity(self) -> float:
        """The size of the fault; 0 when there is none yet."""
        return float(self._severity(np.array([self.elapsed_s]))[0])

    @property
    def label(self) -> str:
        """The true state: "healthy", "stopped" or the fault's name."""
        if not self.rpm:
            return "stopped"
        return self.fault if self.severity else "healthy"

    def record(self, seconds: float) -> Recording:
        """The next stretch of the stream: one channel, in g."""
        check_range("seconds", seconds, 1 / self.sample_rate_hz, MAX_RECORD_S)
        count = round(seconds * self.sample_rate_hz)
        starts = range(self._played + len(self._unplayed), self._played + count, BLOCK_SAMPLES)
        stream = np.concatenate([self._unplayed, *map(self._block, starts)], dtype=np.float32)
        self._unplayed = stream[count:].copy()
        self._played += count
        return Recording(stream[:count, None], self.sample_rate_hz, "g", ("radial",))

    def _block(self, start: int) -> Signal:
        time_s = np.arange(start, start + BLOCK_SAMPLES) / self.sample_rate_hz
        speed = self._duty.speed(time_s)
        turns = self._turns + np.cumsum(speed) * (self.nameplate_rpm / 60 / self.sample_rate_hz)
        self._turns = turns[-1]
        vibration = self._healthy.emit(turns, speed, np.ones(1))
        if self._final_severity:
            vibration += self._damage.emit(turns, speed, self._severity(time_s))
        return self._level * vibration + self._noise_rng.normal(0, self._noise_g, BLOCK_SAMPLES)

    def _severity(self, time_s: Signal) -> Signal:
        if self._life_s is None:
            return np.full_like(time_s, self._final_severity)
        life_left = np.maximum(1 - self._duty.running_s(time_s) / self._life_s, 0)
        growth_left = life_left / (1 - ONSET_OF_LIFE)
        return np.where(growth_left > 1, 0, self._final_severity * ONSET_SHARE**growth_left)


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {value:g}")
