"""Three simulated sets of labelled recordings: spindle rotation error, bearings and gears."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.optimize import brentq

from shaftwatch.errors import InputError
from shaftwatch.recordings.manifest import LabelledRecording
from shaftwatch.recordings.recording import Recording
from shaftwatch.simulation.faults import TOOTH_FAULTS
from shaftwatch.simulation.machine import Machine, check_range
from shaftwatch.simulation.spindle import SAMPLE_RATE_HZ, SpindleRun

DEFAULT_SECONDS = 200_000 / SAMPLE_RATE_HZ
SECONDS_LIMITS = (0.01, 60.0)  # the spindle's 120 channels then fit a manifest's limit on values

ERROR_STEP_UM = 0.5
ERROR_CLASSES_UM = np.arange(5, 15, ERROR_STEP_UM)
SPINDLE_RPM = np.arange(1000, 4001, 500)  # few enough that a speed does not name a class
BEARING_RPM = (600, 800, 1000)
GEAR_HZ = (20, 30)
GEAR_SNR_DB = 1.0
_BEARING_FAULTS = ("inner_race", "outer_race", "ball")
_BOTH_RACES = "both_races"


def simulate_case(
    case: str, seed: int = 0, seconds: float = DEFAULT_SECONDS
) -> list[LabelledRecording]:
    """`case` is "spindle", "bearings" or "gears", and `seconds` the length of each recording."""
    cases = {"spindle": _spindle, "bearings": _bearings, "gears": _gears}
    if case not in cases:
        raise InputError(f"unknown case {case!r}: choose {', '.join(cases)}")
    check_range("seed", seed, 0, np.inf)
    check_range("seconds", seconds, *SECONDS_LIMITS)
    return cases[case](seed, seconds)


def _spindle(seed: int, seconds: float) -> list[LabelledRecording]:
    rng, items = np.random.default_rng([seed, 2]), list[LabelledRecording]()
    for class_um in ERROR_CLASSES_UM:
        for rpm in sorted(rng.choice(SPINDLE_RPM, 2, replace=False).tolist()):
            run = SpindleRun(seed, rpm, seconds, run=len(items))
            wear = _wear_for(run, class_um + ERROR_STEP_UM * rng.uniform(-0.49, 0.49))
            error_um = round(run.error_um(wear) / ERROR_STEP_UM) * ERROR_STEP_UM
            name = f"{error_um:04.1f}um_{rpm}rpm"
            items.append(_item(run.record(wear), f"{error_um:.1f} µm", name, rpm))
    return items


def _wear_for(run: SpindleRun, error_um: float) -> float:
    return float(brentq(lambda wear: run.error_um(wear) - error_um, 0, 1, xtol=1e-5))


def _bearings(seed: int, seconds: float) -> list[LabelledRecording]:
    items = []
    for run, (fault, rpm) in enumerate(product(("none", *_BEARING_FAULTS), BEARING_RPM)):
        label = f"{'healthy' if fault == 'none' else fault}_{rpm}rpm"
        items.append(
            _item(Machine(seed, fault, rpm=rpm, run=run).record(seconds), label, label, rpm)
        )
    return items


def _gears(seed: int, seconds: float) -> list[LabelledRecording]:
    """The gear faults and the bearing faults are on two builds, each with its healthy state."""
    builds = [(2 * seed, "gear", fault) for fault in ("none", *TOOTH_FAULTS)]
    builds += [(2 * seed + 1, "bearing", f) for f in ("none", *_BEARING_FAULTS, _BOTH_RACES)]
    rng, items = np.random.default_rng([seed, 3]), []
    for run, ((build, part, fault), hz) in enumerate(product(builds, GEAR_HZ)):
        faults = ("inner_race", "outer_race", "none") if fault == _BOTH_RACES else (fault,)
        clean, *twins = (Machine(build, f, rpm=60 * hz, run=run).record(seconds) for f in faults)
        # A faulty machine is its healthy twin plus the fault, so faults can be added.
        samples = clean.samples + (twins[0].samples - twins[1].samples if twins else 0)
        noise = rng.normal(0, samples.std() * 10 ** (-GEAR_SNR_DB / 20), samples.shape)
        noisy = replace(clean, samples=(samples + noise).astype(np.float32))
        label = f"{f'healthy_{part}' if fault == 'none' else fault}_{hz}hz"
        items.append(_item(noisy, label, label, 60 * hz))
    return items


def _item(recording: Recording, label: str, name: str, rpm: float) -> LabelledRecording:
    return LabelledRecording(recording, label, f"simulated_{name}.npy", None, float(rpm))
