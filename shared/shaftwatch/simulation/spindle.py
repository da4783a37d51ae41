"""A seeded machine-tool spindle: the path of its axis, and the vibration that the path causes."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft, linalg

from shaftwatch.condition.bearings import fault_orders
from shaftwatch.recordings.recording import Recording
from shaftwatch.recordings.units import conversion_factor
from shaftwatch.simulation.duty import Signal
from shaftwatch.simulation.housing import PASSBAND
from shaftwatch.simulation.machine import MAX_RECORD_S, NOISE_RANGE_G_PER_ROOT_HZ, check_range

Orbit = NDArray[np.complex128]
"""Where the axis is at each sample, as x + iy in µm."""

SAMPLE_RATE_HZ = 25_600.0
RPM_LIMITS = (1000.0, 4000.0)
TESTER_TURNS = 20  # a tester overlays this many turns in one polar plot

# RMS of the motion in µm: that of a new spindle, and what full wear adds.
SYNCHRONOUS_UM = (0.45, 4.0)
ASYNCHRONOUS_UM = (0.2, 2.4)
LOBES = np.arange(2, 17)  # one lobe is a circle off centre, which is no error
LOBE_FALL = 1.5  # a race's waviness falls with about this power of the lobe count
SPEED_GROWTH = 0.3  # at top speed, as centrifugal force takes up the preload
BEARING = (18, 9.5, 72.5)  # balls, ball diameter and pitch diameter in mm
LINE_WIDTH = 0.01  # of its order: rolling elements slip

# A chain from the rotor through the bearing's housing, the spindle's body and the base to the
# floor. Each spring ties its mass to the next, and the first one is the bearing.
MASSES_KG = (8.0, 6.0, 40.0, 250.0)
SPRINGS_N_PER_M = (2e8, 1.2e9, 6e8, 1.5e8)
DAMPING = 0.04  # of bolted steel
BUILD_SPREAD = (0.85, 1.15)
SENSORS = {"base": (3, 1), "bearing": (1, 1), "spindle": (2, 1j)}  # each one's mass and direction

# What differs from one run to the next.
RUN_SPREAD = 0.1  # of each lobe, and of the asynchronous level
MOUNT_SPREAD = 0.03  # of the springs, with temperature, and of each sensor's gain
RUNOUT_RANGE_UM = (1.0, 4.0)  # of the tool that is clamped
SPEED_SPREAD = 0.001  # of the drive's setting, and its slow hunting
HUNTING_RANGE_HZ = (0.3, 1.5)
LOAD_RANGE_N = (10.0, 30.0)  # RMS of the load's random force, which says nothing about the error

_SETTLE_SAMPLES = 8192  # the slowest mode rings down within this, before and after the record
_G_PER_M_S2 = conversion_factor("m/s2", "g")


class SpindleRun:
    """One run at one speed. `seed` chooses the spindle, and `run` what changes between its runs.

    `wear` is 0 for a new spindle and 1 for one far past use.
    """

    def __init__(self, seed: int, rpm: float, seconds: float, run: int = 0) -> None:
        check_range("seed", seed, 0, np.inf)
        check_range("rpm", rpm, *RPM_LIMITS)
        check_range("seconds", seconds, 1 / SAMPLE_RATE_HZ, MAX_RECORD_S)
        build, rng = np.random.default_rng(seed), np.random.default_rng([seed, 1, run])
        self._count = round(seconds * SAMPLE_RATE_HZ)
        plot = round(TESTER_TURNS * 60 / rpm * SAMPLE_RATE_HZ)
        size = fft.next_fast_len(max(self._count, plot) + 2 * _SETTLE_SAMPLES, real=True)
        hunting = 2 * np.pi * rng.uniform(*HUNTING_RANGE_HZ) * np.arange(size) / SAMPLE_RATE_HZ
        shaft_hz = rpm / 60 * (1 + SPEED_SPREAD * (rng.normal() + np.sin(hunting)))
        turning = np.exp(2j * np.pi * (rng.random() + np.cumsum(shaft_hz) / SAMPLE_RATE_HZ))

        growth = 1 + SPEED_GROWTH * (rpm / RPM_LIMITS[1]) ** 2
        self._new, self._worn = (
            growth * lobes_um * _lobes(build, rng, turning)
            + growth * wander_um * rng.normal(1, RUN_SPREAD) * _wander(rng, size, rpm / 60)
            for lobes_um, wander_um in zip(SYNCHRONOUS_UM, ASYNCHRONOUS_UM, strict=True)
        )
        self._new += rng.uniform(*RUNOUT_RANGE_UM) * turning
        self._springs = build.uniform(*BUILD_SPREAD, 4) * rng.normal(1, MOUNT_SPREAD, 4)
        self._springs *= SPRINGS_N_PER_M
        self._noise_g = build.uniform(*NOISE_RANGE_G_PER_ROOT_HZ) * np.sqrt(SAMPLE_RATE_HZ / 2)
        self._record_seed = rng.integers(2**63)
        seen = slice(_SETTLE_SAMPLES, _SETTLE_SAMPLES + plot * max(self._count // plot, 1))
        self._new_plots, self._worn_plots = (
            radial_error_um(orbit[seen], turning[seen]).reshape(-1, plot)
            for orbit in (self._new, self._worn)
        )

    def error_um(self, wear: float) -> float:
        """The total radial error motion: the width of the ring that holds a polar plot.

        One plot differs from the next by most of a class, so this is the mean over the record.
        """
        return float(np.ptp(self._new_plots + wear * self._worn_plots, axis=1).mean())

    def record(self, wear: float) -> Recording:
        """Acceleration in g. The motion strains the bearing, whose force shakes the chain."""
        check_range("wear", wear, 0, 1)
        rng, size = np.random.default_rng(self._record_seed), len(self._new)
        # Fading in and out keeps the transform from joining the two ends with a step.
        edge = np.minimum(np.arange(size), np.arange(size)[::-1]) / (_SETTLE_SAMPLES / 2)
        force_n = (self._new + wear * self._worn) * 1e-6 * self._springs[0]
        force_n *= np.sin(np.pi / 2 * np.minimum(edge, 1)) ** 2
        load_n = fft.rfft(rng.normal(0, rng.uniform(*LOAD_RANGE_N), size))
        shapes, answers = _modes(self._springs, fft.rfftfreq(size, 1 / SAMPLE_RATE_HZ))
        channels = []
        for mass, direction in SENSORS.values():
            bearing_n = fft.rfft((force_n / direction).real)
            spectrum = (shapes[mass] * (shapes[0] - shapes[1])) @ answers * bearing_n
            spectrum += (shapes[mass] * shapes[0]) @ answers * load_n
            shaking_g = fft.irfft(spectrum, size)[_SETTLE_SAMPLES:][: self._count] * _G_PER_M_S2
            noise_g = rng.normal(0, self._noise_g, self._count)
            channels.append(rng.normal(1, MOUNT_SPREAD) * shaking_g + noise_g)
        samples = np.stack(channels, axis=1).astype(np.float32)
        return Recording(samples, SAMPLE_RATE_HZ, "g", tuple(SENSORS))


def radial_error_um(orbit_um: Orbit, turning: Orbit) -> Signal:
    """How far a turning tool is off its least-squares circle. `turning` is exp(i * angle)."""
    radius = (orbit_um * turning.conj()).real
    circle = np.column_stack([np.ones(len(turning)), turning.real, turning.imag])
    error: Signal = radius - circle @ np.linalg.lstsq(circle, radius)[0]
    return error


def _lobes(build: np.random.Generator, rng: np.random.Generator, turning: Orbit) -> Orbit:
    """Motion that repeats each turn, of RMS 1. The spindle has its shape, and a run bends it."""
    lobes = build.rayleigh(size=len(LOBES)) * np.exp(2j * np.pi * build.random(len(LOBES)))
    lobes *= rng.normal(1, RUN_SPREAD, len(LOBES)) / LOBES**LOBE_FALL
    radius = (np.polyval(lobes[::-1], turning) * turning ** LOBES[0]).real
    motion: Orbit = radius / radius.std() * turning
    return motion


def _wander(rng: np.random.Generator, size: int, shaft_hz: float) -> Orbit:
    """Motion that does not repeat, of RMS 1: the cage's whirl, passing balls and rough races."""
    orders = np.abs(fft.fftfreq(size, 1 / SAMPLE_RATE_HZ)) / shaft_hz
    bearing = fault_orders(*BEARING)
    power = 0.3 / (1 + orders**2) ** 2
    for order, share in ((bearing.ftf, 1.0), (bearing.bpfo, 0.1), (bearing.bpfi, 0.05)):
        width = LINE_WIDTH * order
        power += share / width * np.exp(-np.pi * ((orders - order) / width) ** 2)
    # With random phases alone, a narrow line has the same power in a record of any length.
    motion: Orbit = fft.ifft(np.sqrt(power) * np.exp(2j * np.pi * rng.random(size)))
    return motion / float(motion.std())


def _modes(springs_n_per_m: Signal, frequencies_hz: Signal) -> tuple[Signal, Orbit]:
    """The chain's shapes as (masses, modes), and each mode's acceleration for a unit force."""
    stretch = np.eye(len(MASSES_KG)) - np.eye(len(MASSES_KG), k=1)
    squares, shapes = linalg.eigh(stretch.T * springs_n_per_m @ stretch, np.diag(MASSES_KG))
    ratio = 2 * np.pi * frequencies_hz / np.sqrt(squares)[:, None]
    heard = frequencies_hz < PASSBAND * SAMPLE_RATE_HZ
    return shapes, -(ratio**2) * heard / (1 - ratio**2 + 2j * DAMPING * ratio)
