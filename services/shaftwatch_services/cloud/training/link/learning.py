"""Fits the quantizer and the network: first to simulated links, then to those and a log alike."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from shaftwatch.link.examples import Examples
from shaftwatch.link.features import fit_edges, one_hot, quantize
from shaftwatch.link.manifest import LinkManifest, LinkOptions
from shaftwatch.link.model import LinkModel
from shaftwatch.recordings.recording import Samples
from shaftwatch_services.cloud.training import loop
from shaftwatch_services.cloud.training.link.network import link_network, survival_loss

EPOCHS = 15
_BATCHES_AN_EPOCH = 100
_BATCH = 256
# A log's share of the batches, which come last. More of them learn its accidents by heart.
_TUNING_SHARE = 0.2
_LEARNING_RATE, _TUNING_RATE = 5e-3, 1e-3

Progress = Callable[[float, str], None]


def learn(
    simulated: Examples,
    real: Examples | None,
    options: LinkOptions,
    progress: Progress,
    cycle: float | None = None,
) -> tuple[LinkManifest, nn.Module]:
    """The schedule is fixed, so that the newest part of a log is learnt from too."""
    latest = simulated.windows[:, -1].T
    edges = np.array([fit_edges(values, options.levels, options.quantizer) for values in latest])
    rng = np.random.default_rng(options.seed)
    sets = [simulated] if real is None else [simulated, real]
    pools = [(quantize(e.windows, edges), np.stack([e.held, e.seen], axis=1)) for e in sets]
    batches = (options.epochs or EPOCHS) * _BATCHES_AN_EPOCH

    def fit(used: int, start: float, share: float, rate: float, stage: str) -> None:
        def draw(count: int) -> loop.Examples:
            picks = [(x, y, rng.integers(len(x), size=count // used)) for x, y in pools[:used]]
            levels = np.concatenate([x[rows] for x, _, rows in picks])
            return one_hot(levels, options.levels), np.concatenate([y[r] for _, y, r in picks])

        length = round(batches * share)
        course = loop.Course(draw, draw(_BATCH), survival_loss, 1, length, rate, batch=_BATCH)
        loop.fit(network, course, lambda done: progress(start + share * done, stage))

    with loop.seeded_torch(options.seed):
        network = link_network(options.history, options.levels, cycle)
        fit(1, 0, 1 - _TUNING_SHARE, _LEARNING_RATE, "learning from simulated links")
        if real is not None:
            fit(2, 1 - _TUNING_SHARE, _TUNING_SHARE, _TUNING_RATE, "learning from the log")
    manifest = LinkManifest(
        limits=options.limits,
        history=options.history,
        quantizer=options.quantizer,
        edges=edges.tolist(),
        training=options.model_dump(exclude={"limits"}) | {"cycle_steps": cycle},
    )
    return manifest, network.eval()


def in_torch(manifest: LinkManifest, network: nn.Module) -> LinkModel:
    @torch.no_grad()
    def run(inputs: Samples) -> Samples:
        return np.asarray(network(torch.from_numpy(inputs)))

    return LinkModel(manifest, run)
