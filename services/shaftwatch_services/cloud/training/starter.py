"""Rebuilds the bundled `starter` model from the simulator alone. Run it as a module."""

import json

import numpy as np
from rich.progress import Progress

from shaftwatch.inference.bundle import STARTER, Bundle, build_bundle, bundled_path
from shaftwatch.inference.options import TrainOptions
from shaftwatch.recordings.manifest import LabelledRecording
from shaftwatch.simulation.duty import RAMP_S
from shaftwatch.simulation.machine import FAULTS, Duty, Machine
from shaftwatch_services.cloud.training.pipeline import train

# 80 ms holds two turns of the slowest shaft, enough to tell its first harmonic from its second.
OPTIONS = TrainOptions(window=2048, epochs=45)
MACHINES_PER_LABEL = 150
RECORD_S = 1.5
# Wider than the demo floor, whose drives also run at 80% of their nameplate speed.
RPM_RANGE = (1150.0, 3100.0)
# Weaker faults lie so near to the noisier healthy machines that those would raise false alarms.
SEVERITY_RANGE = (0.45, 1.0)


def simulated_recordings(machines_per_label: int, seed: int) -> list[LabelledRecording]:
    """A record from each of many machines. Each is a group, so scores are on unseen ones."""
    rng = np.random.default_rng(seed)
    recordings: list[LabelledRecording] = []
    for state in ("none", "stopped", *FAULTS) * machines_per_label:
        machine_seed, rpm = int(rng.integers(2**63)), rng.uniform(*RPM_RANGE)
        if state == "stopped":
            machine = Machine(machine_seed, rpm=rpm, duty=Duty(2 * RAMP_S, stop_s=10 * RECORD_S))
            machine.record(3 * RAMP_S)
        else:
            severity = np.exp(rng.uniform(*np.log(SEVERITY_RANGE)))
            machine = Machine(machine_seed, state, float(severity), rpm)
        name = f"machine-{len(recordings)}"
        recordings.append(
            LabelledRecording(machine.record(RECORD_S), machine.label, name, name, rpm)
        )
    return recordings


def marked_as_simulated(bundle: Bundle) -> Bundle:
    """Its card and the list of models show these scores, beside those of real machines."""
    warning = "These figures are simulated. The starter knows no real machine"
    scores = bundle.manifest.scores | {"split": "group, simulated", "warnings": [warning]}
    return build_bundle(bundle.manifest.model_copy(update={"scores": scores}), bundle.files)


def main() -> None:
    with Progress(transient=True) as bar:
        task = bar.add_task("simulating", total=1)
        bundle = train(
            simulated_recordings(MACHINES_PER_LABEL, OPTIONS.seed),
            OPTIONS,
            lambda done, stage: bar.update(task, completed=done, description=stage),
        )
    target = bundled_path(STARTER)
    target.write_bytes(marked_as_simulated(bundle).to_bytes())
    print(json.dumps({"file": str(target), **bundle.manifest.scores}, indent=1))


if __name__ == "__main__":
    main()
