"""Trains the default waveform model on each case, and scores it on that case's test data.

python benchmarks/models.py DATA_DIR [CASE...] [--aeon PYTHON] [--options '{"sam": "raw"}']
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from shaftwatch.dsp.extrapolation import extrapolate
from shaftwatch.dsp.spectra import rms
from shaftwatch.dsp.windows import cut_windows, history_before
from shaftwatch.inference.bundle import read_bundle
from shaftwatch.inference.evaluation import evaluate
from shaftwatch.inference.latency import RECORD_SAMPLES
from shaftwatch.inference.model import UNKNOWN, WaveformModel
from shaftwatch.inference.options import TrainOptions
from shaftwatch.inference.parts import unpack_parts
from shaftwatch.recordings.manifest import LabelledRecording, read_manifest
from shaftwatch.recordings.recording import Recording
from shaftwatch.report.card import describe_scores
from shaftwatch.simulation.cases import simulate_case
from shaftwatch_services.cloud.training.card import fit_logistic
from shaftwatch_services.cloud.training.dataset import Clip, clip_of
from shaftwatch_services.cloud.training.disturbances import add_noise
from shaftwatch_services.cloud.training.material import prepare
from shaftwatch_services.cloud.training.pipeline import train
from shaftwatch_services.cloud.training.scoring import accuracy_on

REAL = ("cwru_48k", "cwru_12k", "uestc", "gearbox", "adi_rotor")
SIMULATED = ("spindle", "bearings", "gears")
CASES = (*REAL, *SIMULATED, "tuning")
NOISE_DRAWS = 5
# The size-28 faults are on another maker's bearing; these are at outer race positions 3 and 12.
NOT_OF_THE_NINE = {*range(144, 161), *range(246, 262), *range(3001, 3009)}


@dataclass(frozen=True)
class Run:
    """With no `unseen` recordings, the test set is the one that training holds out."""

    name: str
    learnt: list[LabelledRecording]
    unseen: list[LabelledRecording] | None = None


def row(name: str, figure: object) -> None:
    print(f"  {name:<30}{figure}", flush=True)


def runs_of(case: str, data_dir: Path) -> Iterator[Run]:
    if case in SIMULATED:
        yield Run(f"{case}, simulated", simulate_case(case))
        return
    items = read_manifest(data_dir / case / "manifest.csv")
    if case == "cwru_48k":
        yield Run(case, items)
    elif case == "uestc":
        yield Run(case, [replace(i, label=f"{i.label}_{i.group}", group=None) for i in items])
    elif case == "gearbox":
        rng = np.random.default_rng(0)
        items = [levelled_and_noisy(item, rng) for item in items]
        light = [replace(item, group=None) for item in items if item.group < "load50"]
        yield Run("gearbox, loads 0 to 40", light, [i for i in items if i.group >= "load50"])
    else:
        if case == "cwru_12k":
            items = [item for item in items if int(Path(item.file).stem) not in NOT_OF_THE_NINE]
        for group in sorted({item.group for item in items}):
            own, others = ([i for i in items if (i.group == group) == same] for same in (1, 0))
            yield Run(f"{case}, {group}", own, others)


def levelled_and_noisy(item: LabelledRecording, rng: np.random.Generator) -> LabelledRecording:
    signal = item.recording.samples.T - item.recording.samples.mean(0)[:, None]
    noisy = add_noise(signal / rms(signal), 1.0, rng)
    return replace(item, recording=replace(item.recording, samples=noisy.T))


def trained(run: Run, options: TrainOptions, kept: Path | None) -> WaveformModel:
    path = kept and kept / f"{run.name}.bundle"
    if path and path.exists():
        return WaveformModel(read_bundle(path.read_bytes()))
    started = time.process_time()
    bundle = train(run.learnt, options, lambda *_: None)
    row("Training", f"{time.process_time() - started:.0f} s of CPU")
    if path:
        path.write_bytes(bundle.to_bytes())
    return WaveformModel(bundle)


def draft_mae(model: WaveformModel, clips: list[Clip]) -> float:
    """The error of SPM's linear draft, without its encoder-decoder."""
    bank = unpack_parts(model.bundle).bank
    errors = []
    for clip in clips:
        for index, actual in enumerate(cut_windows(clip.signal, bank.window)[1:], 1):
            past = history_before(clip.signal, index * bank.window, bank.history)
            (draft,) = extrapolate(bank, past[None], 1, lambda _, filtered, cycle: filtered + cycle)
            errors.append(np.abs(draft[0] - actual).mean())
    return float(np.mean(errors))


def as_record(model: WaveformModel, samples: np.ndarray) -> Recording:
    """Claims the model's rate, unit and channels, so that only the signal can give it away."""
    manifest = model.bundle.manifest
    columns = samples[:RECORD_SAMPLES, np.arange(manifest.channels) % samples.shape[1]]
    names = tuple(map(str, range(manifest.channels)))
    return Recording(columns, manifest.sample_rate_hz, manifest.unit, names)


def unknown_among(model: WaveformModel, records: list[np.ndarray]) -> str:
    readings = model.read([model.prepare(as_record(model, x)) for x in records], 0)
    return f"{sum(reading.label == UNKNOWN for reading in readings)} of {len(records)}"


def report_unknown(model: WaveformModel, test: list[Clip], data_dir: Path, case: str) -> None:
    row("Unknown: own test records", unknown_among(model, [clip.signal.T for clip in test]))
    # CWRU's two sets come from one rig.
    rigs = {
        rig: [item.recording.samples for item in read_manifest(data_dir / rig / "manifest.csv")]
        for rig in REAL
        if rig[:4] != case[:4]
    }
    lives = sorted(data_dir.glob("lives/xjtu_*.npy"))
    rigs["xjtu"] = [record.astype(np.float32) for life in lives for record in np.load(life)[::4]]
    everything = [record for records in rigs.values() for record in records]
    level = np.median([clip.signal.std() for clip in test])
    hiss = np.random.default_rng(0).standard_normal((41, RECORD_SAMPLES, 4), np.float32)
    each = ", ".join(f"{rig} {unknown_among(model, records)}" for rig, records in rigs.items())
    row("Unknown: other rigs", f"{unknown_among(model, everything)} ({each})")
    row(
        "  scaled to this rig's level",
        unknown_among(model, [x * level / x.std() for x in everything]),
    )
    levels = level * np.logspace(-2, 2, 41, dtype=np.float32)
    row("Unknown: white noise", unknown_among(model, list(hiss * levels[:, None, None])))


def median_cpu_s(work, *arguments) -> float:
    times_s = []
    for _ in range(40):
        started = time.process_time()
        work(*arguments)
        times_s.append(time.process_time() - started)
    return float(np.median(times_s))


def report_cpu(
    model: WaveformModel, learnt: list[Clip], test: list[Clip], aeon: str | None
) -> None:
    def read(records: list[Recording], steps: int) -> None:
        model.read([model.prepare(record) for record in records], steps)

    signals = [np.tile(c.signal, RECORD_SAMPLES // c.signal.shape[1] + 1) for c in test]
    for devices in (32, 1):
        records = [as_record(model, signals[i % len(signals)].T) for i in range(devices)]
        record_s = median_cpu_s(read, records, 4) / devices
        row(f"CPU a record, batch of {devices}", f"{record_s * 1e3:.2f} ms with four steps")

    manifest, arrays = model.bundle.manifest, {}
    for side, clips in (("train", learnt), ("test", test)):
        stacks = [cut_windows(clip.signal, manifest.window) for clip in clips]
        arrays[side] = np.concatenate(stacks)
        arrays[f"{side}_labels"] = np.repeat([c.label for c in clips], list(map(len, stacks)))
    records = [clip.as_recording(manifest).recording for clip in test]
    window_s = median_cpu_s(read, records, 0) / len(arrays["test"])
    row("CPU a window", f"{window_s * 1e6:.1f} µs, with conversion and features")
    if aeon:
        with tempfile.TemporaryDirectory() as folder:
            np.savez(path := Path(folder) / "windows.npz", **arrays)
            script = Path(__file__).with_name("minirocket.py")
            peer = json.loads(subprocess.check_output([aeon, script, path]))
        ratio = peer["window_s"] / window_s
        figures = f"{peer['window_s'] * 1e6:.0f} µs, {ratio:.0f} times as long"
        row("MiniRocket", f"{figures}; accuracy {peer['accuracy']:.2%}")


def report(case: str, run: Run, args: argparse.Namespace) -> list[tuple[float, ...]]:
    """The model's and both regressions' accuracy, on each unseen group or on the test split."""
    print(run.name)
    model, material = trained(run, args.options, args.bundles), prepare(run.learnt, args.options)
    manifest = model.bundle.manifest
    logistic, levelled = (fit_logistic(material, each) for each in ("none", "minmax"))
    test = [clip_of(item, manifest) for item in run.unseen] if run.unseen else material.split.test
    scores = evaluate(model, [clip.as_recording(manifest) for clip in test])
    scores["baselines"]["logistic_accuracy"] = logistic(test)
    for name, text in describe_scores(scores).items():
        if text:
            row(name, text)
    if case == "cwru_48k":
        rng = np.random.default_rng(0)
        for snr_db in (0, -4):
            noisy = [
                replace(c, signal=add_noise(c.signal, snr_db, rng)) for c in test * NOISE_DRAWS
            ]
            row(
                f"At {snr_db} dB",
                f"{accuracy_on(model, noisy):.2%}; logistic {logistic(noisy):.2%}",
            )
        row("MAE of the draft alone", f"{draft_mae(model, test):.3g}")
        row("MAE of the last window", f"{scores['baselines']['repeat_window_mae']:.3g}")
        row("Faulty rolled to healthy", " ".join(f"{s:.2%}" for s in scores["faulty_to_healthy"]))
        row("Bundle", f"{len(model.bundle.to_bytes()) / 1e6:.1f} MB")
        report_cpu(model, material.split.train, test, args.aeon)
    if case in REAL:
        report_unknown(model, test, args.data_dir, case)
    parts = [
        [c for c in test if c.group == group] for group in dict.fromkeys(c.group for c in test)
    ]
    return [(accuracy_on(model, part), logistic(part), levelled(part)) for part in parts]


def report_tuning(args: argparse.Namespace) -> None:
    """The model of the heaviest load, given the first second of each recording at no load."""
    light, *_, heavy = runs_of("cwru_12k", args.data_dir)
    print("tuning")
    base = trained(heavy, args.options, args.bundles)
    few, rest = (
        [
            replace(i, recording=replace(i.recording, samples=i.recording.samples[s]))
            for i in light.learnt
        ]
        for s in (slice(12_000), slice(12_000, None))
    )
    row("The base", f"{evaluate(base, rest)['accuracy']:.2%}")
    for name, start in (("Tuned", base.bundle), ("Trained on those alone", None)):
        started = time.process_time()
        model = WaveformModel(train(few, args.options, lambda *_: None, start))
        spent = f"{time.process_time() - started:.0f} s of CPU"
        others = [item for item in heavy.unseen if item.group != light.learnt[0].group]
        scores = (evaluate(model, items)["accuracy"] for items in (rest, others))
        row(name, "{:.2%}; {:.2%} at the two other loads; ".format(*scores) + spent)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path, help="the folder that holds cwru_48k/ and the rest")
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)}; default: all")
    parser.add_argument("--options", type=TrainOptions.model_validate_json, default="{}")
    parser.add_argument("--aeon", help="a Python with aeon installed, to time MiniRocket")
    parser.add_argument("--bundles", type=Path, help="a folder to keep models in, and reuse them")
    args = parser.parse_args()
    for case in args.cases or CASES:
        if case == "tuning":
            report_tuning(args)
            continue
        pairs = [pair for run in runs_of(case, args.data_dir) for pair in report(case, run, args)]
        ours, plain, levelled = np.mean(pairs, 0)
        theirs = f"logistic regression {plain:.2%}, or {levelled:.2%} with the level normalised"
        print(f"{case}: {ours:.2%}; {theirs}; mean of {len(pairs)}\n")


if __name__ == "__main__":
    main()
