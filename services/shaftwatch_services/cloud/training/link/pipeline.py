"""From a packet log to a scored link bundle."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from threadpoolctl import threadpool_limits
from torch import nn

from shaftwatch.errors import InputError
from shaftwatch.inference.bundle import Bundle, build_bundle
from shaftwatch.inference.network import Network
from shaftwatch.link.examples import Examples, examples_of
from shaftwatch.link.features import column
from shaftwatch.link.logs import PacketLog, examples_between
from shaftwatch.link.manifest import LinkManifest, LinkOptions
from shaftwatch.link.model import NETWORK_FILE, LinkModel
from shaftwatch.link.scores import Scores, brier, decided, score
from shaftwatch_services.cloud.training.export import export
from shaftwatch_services.cloud.training.link.baseline import choose_logistic, logistic_chances
from shaftwatch_services.cloud.training.link.cycles import find_cycle
from shaftwatch_services.cloud.training.link.learning import EPOCHS, Progress, in_torch, learn
from shaftwatch_services.cloud.training.link.simulated import simulated_examples
from shaftwatch_services.cloud.training.quantisation import quantise

# Of a log's time. The last quarter of the training part is where choices are made.
TRAINING_SHARE = 2 / 3
_EARLY_SHARE = 3 / 4
# Where the grid of steps begins is an accident, so training sees several.
PHASES = 6
# A log with this many steps needs no more of them.
_AMPLE_STEPS = 100_000
_LINKS_AN_EPOCH = 40
_CALIBRATION_EXAMPLES = 2048
# Fewer moments give no score worth the name.
_MIN_MOMENTS = 10
_FEW_MOMENTS = 200
SWEEP = {"history": (4, 8, 16, 32, 64), "levels": (2, 4, 8, 16), "steps": (1, 2, 4, 8, 16)}


@dataclass(frozen=True)
class Split:
    """`early` and `validation` divide `training`. No outcome reaches across a boundary.

    `backwards` is the training part with time reversed, which is as likely a course for a link.
    """

    training: Examples
    early: Examples
    validation: Examples
    test: Examples
    backwards: Sequence[Examples] = ()
    cycle: float | None = None

    @property
    def learnt(self) -> Examples:
        return Examples.join([self.training, *self.backwards])

    def latest(self, history: int) -> Split:
        training, early, validation, test, *backwards = (
            part.latest(history)
            for part in (self.training, self.early, self.validation, self.test, *self.backwards)
        )
        return Split(training, early, validation, test, backwards, self.cycle)

    @staticmethod
    def of(log: PacketLog, options: LinkOptions, share: float) -> Split:
        """Only the first `share` of the log is used."""
        limits, history = options.limits, options.history
        size = len(log.nodes) * (log.end_s - log.start_s) / limits.step_s
        grids = log.steps(limits, int(np.clip(_AMPLE_STEPS // (size + 1), 1, PHASES)))
        cut_s = log.time_at(share * TRAINING_SHARE)
        early_s, every = log.time_at(share * TRAINING_SHARE * _EARLY_SHARE), list(chain(*grids))
        split = Split(
            examples_between(every, limits, history, -np.inf, cut_s),
            examples_between(every, limits, history, -np.inf, early_s),
            examples_between(every, limits, history, early_s, cut_s),
            examples_between(grids[0], limits, history, cut_s, log.time_at(share)),
            [examples_of(t[column(t, "end_s") <= cut_s][::-1], limits, history) for t in every],
            find_cycle(grids[0], cut_s),
        )
        if min((part.seen >= limits.steps).sum() for part in (split.training, split.test)) < (
            _MIN_MOMENTS
        ):
            raise InputError(
                f"the log's {log.end_s - log.start_s:,.0f} s give too few steps: its first two "
                f"thirds and its last each need {_MIN_MOMENTS} moments that "
                f"{limits.steps} steps follow"
            )
        return split

    def baselines(self, steps: int) -> Scores:
        test, held = decided(self.test, steps)
        with threadpool_limits(1):
            choice = choose_logistic(self.early, self.validation, steps)
            chances = logistic_chances(self.training, test, steps, *choice)
        return {
            "brier_logistic": brier(chances, held),
            "brier_base_rate": brier(float(decided(self.training, steps)[1].mean()), held),
            "logistic": dict(zip(("history", "c"), choice, strict=True)),
        }


def train(log: PacketLog, options: LinkOptions, progress: Progress) -> Bundle:
    """It learns from the first two thirds of the log's time, and is scored on the last."""
    split = Split.of(log, options, 1)
    progress(0, "simulating links")
    simulated = _simulated(options, split.cycle)
    manifest, network = learn(
        simulated,
        split.learnt,
        options,
        lambda done, stage: progress(0.3 + 0.4 * done, stage),
        split.cycle,
    )
    progress(0.7, "fitting logistic regression")
    scores = {"split": "time", "nodes": len(log.nodes), **split.baselines(options.limits.steps)}
    progress(0.85, "exporting")
    return finish(manifest, network, options, [simulated, split.training], split.test, scores)


def finish(
    manifest: LinkManifest,
    network: nn.Module,
    options: LinkOptions,
    learnt: Sequence[Examples],
    test: Examples,
    scores: Scores,
) -> Bundle:
    """Export the network, and score the very file that an edge will run."""
    rng, reader = np.random.default_rng(0), in_torch(manifest, network)
    drawn = [part.windows[rng.integers(len(part), size=_CALIBRATION_EXAMPLES)] for part in learnt]
    inputs = reader.inputs(np.concatenate(drawn))
    files = {"float": export(network, [inputs]).onnx}
    files["int8"] = quantise(files["float"], inputs)
    scored = {k: score(LinkModel(manifest, Network(k, onnx)), test) for k, onnx in files.items()}
    kept = "int8" if options.int8 else "float"
    int8 = {f"{kind}_brier": each["brier"] for kind, each in scored.items()}
    int8 |= {f"{kind}_bytes": len(onnx) for kind, onnx in files.items()} | {"kept": options.int8}
    scores = scores | scored[kept] | {"int8": int8}
    manifest = manifest.model_copy(update={"scores": scores | {"warnings": _warnings(scores)}})
    return build_bundle(manifest, {NETWORK_FILE: files[kept]})


def sweep(log: PacketLog, options: LinkOptions, progress: Progress) -> Iterator[Scores]:
    """One setting changes at a time. The last third of the log is never read: see `Split.of`."""
    variants = [{"history": history} for history in SWEEP["history"]]
    settings = [
        options,
        *(options.model_copy(update=change) for change in variants),
        *(
            options.model_copy(update={"levels": levels, "quantizer": quantizer})
            for quantizer in ("lloyd-max", "uniform")
            for levels in SWEEP["levels"]
        ),
    ]
    settings = list(dict.fromkeys(settings))
    longest = options.model_copy(update={"history": max(each.history for each in settings)})
    whole = Split.of(log, longest, TRAINING_SHARE)
    simulated, baselines = _simulated(longest, whole.cycle), {}
    for index, each in enumerate(settings):
        progress(index / len(settings), f"L {each.history}, {each.levels} {each.quantizer} levels")
        split = whole.latest(each.history)
        manifest, network = learn(
            simulated.latest(each.history), split.learnt, each, lambda *_: None, split.cycle
        )
        horizons = sorted({options.limits.steps, *(SWEEP["steps"] if each is options else ())})
        for steps in (
            n for n in horizons if n <= min(split.test.seen.max(), split.training.seen.max())
        ):
            limits = options.limits.model_copy(update={"steps": steps})
            model = in_torch(manifest.model_copy(update={"limits": limits}), network)
            if (each.history, steps) not in baselines:
                baselines[each.history, steps] = split.baselines(steps)
            yield {
                **each.model_dump(include={"history", "levels", "quantizer"}),
                "steps": steps,
                **score(model, split.test),
                **baselines[each.history, steps],
            }


def _simulated(options: LinkOptions, cycle: float | None) -> Examples:
    seeds = range(_LINKS_AN_EPOCH * (options.epochs or EPOCHS))
    return simulated_examples(seeds, options.history, cycle)


def _warnings(scores: Scores) -> list[str]:
    found = {
        f"Only {scores['moments']} moments were scored": scores["moments"] < _FEW_MOMENTS,
        "Every scored moment had the same outcome": scores["held_share"] in (0, 1),
        "Logistic regression did better": scores.get("brier_logistic", 1) < scores["brier"],
    }
    return [warning for warning, applies in found.items() if applies]
