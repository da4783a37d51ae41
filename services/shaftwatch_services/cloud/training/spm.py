"""Training SPM: its bank of filters in closed form, then the network that refines their drafts."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from shaftwatch.dsp.extrapolation import extrapolate
from shaftwatch.dsp.spectra import rms
from shaftwatch.dsp.wiener import FilterBank, fit_filter_bank
from shaftwatch.inference.forecaster import Forecaster
from shaftwatch.inference.network import Network
from shaftwatch.inference.options import TrainOptions
from shaftwatch.inference.parts import SPM_FILE
from shaftwatch.recordings.recording import Samples
from shaftwatch_services.cloud.training.dataset import Clip
from shaftwatch_services.cloud.training.export import export
from shaftwatch_services.cloud.training.loop import BATCH, Course, fit, seeded_torch
from shaftwatch_services.cloud.training.material import Material
from shaftwatch_services.cloud.training.networks import COMPACT, PAPER, Spm
from shaftwatch_services.cloud.training.sampling import Sampler
from shaftwatch_services.cloud.training.splits import cut_at

# Several turns of a shaft. Longer predicts little better, and costs a longer FFT at each step.
HISTORY_WINDOWS = 8
# Each filter adds to the bundle and to every forecast. Beyond either bound, groups share a
# filter, and then labels do.
_MAX_FILTERS = 48
_MAX_BANK_TAPS = 2**21
# Samples for one filter: enough to fit it, and a bound on the time that takes.
_MAX_FILTER_SAMPLES = 2**21
# A filter flatters the samples that it was fitted to. So the network learns on the end of each
# clip, from the drafts of filters that saw only this first share.
_FILTER_SHARE = 0.6
# Examples come from each of this many steps of a rollforward.
_STEPS = 4
_VALIDATION_BATCHES = 12
_FORMS = {"compact": (4, COMPACT), "paper": (16, PAPER)}
_LEARNING_RATE = 2e-3
# The network has little to add to the draft, and has learnt it by then.
_BATCHES = 30


@dataclass(frozen=True)
class TrainedSpm:
    """`parity_error` is None for a network that another bundle passed on."""

    bank: FilterBank
    onnx: bytes
    parity_error: float | None

    def forecaster(self) -> Forecaster:
        return Forecaster(self.bank, Network(SPM_FILE, self.onnx))


def fit_bank(clips: Sequence[Clip], window: int) -> FilterBank:
    """A filter for each label in each group, such as a speed; or else for each label."""
    history = HISTORY_WINDOWS * window
    most = min(_MAX_FILTERS, _MAX_BANK_TAPS // (history * len(clips[0].signal)))
    by_group = len({(clip.label, clip.group) for clip in clips}) <= most
    labels = sorted({clip.label for clip in clips})
    conditions: dict[Hashable, list[Samples]] = defaultdict(list)
    for clip in clips:
        key = (clip.label, clip.group) if by_group else labels.index(clip.label) % most
        conditions[key].append(clip.signal)
    bounded = []
    for signals in conditions.values():
        kept = signals[: _MAX_FILTER_SAMPLES // history]
        bounded.append([signal[:, : _MAX_FILTER_SAMPLES // len(kept)] for signal in kept])
    return fit_filter_bank(bounded, window, history)


def train_spm(
    material: Material, options: TrainOptions, progress: Callable[[float], None]
) -> TrainedSpm:
    clips, form = material.split.train, material.form
    train, validation = material.samplers(np.random.default_rng(options.seed))
    bank = fit_bank([cut_at(clip, _FILTER_SHARE)[0] for clip in clips], form.window)
    held = [_examples(bank, validation, BATCH, 0) for _ in range(_VALIDATION_BATCHES)]
    examples = tuple(map(np.concatenate, zip(*held, strict=True)))
    course = Course(
        draw=lambda count: _examples(bank, train, count, _FILTER_SHARE),
        validation=examples,
        loss=nn.functional.l1_loss,
        epochs=material.epochs,
        batches=_BATCHES,
        learning_rate=_LEARNING_RATE,
    )
    with seeded_torch(options.seed):
        network = Spm(form.channels, form.window, *_FORMS[options.spm])
        fit(_OnSignalScale(network), course, progress)
        exported = export(network, examples[:3])
    return TrainedSpm(fit_bank(clips, form.window), exported.onnx, exported.parity_error)


class _OnSignalScale(nn.Module):
    """Measures the error against the signal's level, so that a faint draft's counts no more."""

    def __init__(self, network: Spm) -> None:
        super().__init__()
        self.network = network

    def forward(self, last: Tensor, filtered: Tensor, cycle: Tensor, share: Tensor) -> Tensor:
        forecast: Tensor = self.network(last, filtered, cycle) * share
        return forecast


def _examples(bank: FilterBank, sampler: Sampler, count: int, after: float) -> tuple[Samples, ...]:
    """The inputs of `_OnSignalScale`, and the window that really came next."""
    stretches, _ = sampler.stretches(count // _STEPS, bank.history + _STEPS * bank.window, after)
    pasts, futures = np.split(stretches, [bank.history], axis=-1)
    inputs: list[tuple[Samples, ...]] = []

    def keep(last: Samples, filtered: Samples, cycle: Samples) -> Samples:
        inputs.append((last, filtered, cycle))
        return filtered + cycle

    drafts = np.concatenate(list(extrapolate(bank, sampler.shorten(pasts), _STEPS, keep)))
    last, filtered, cycle = map(np.concatenate, zip(*inputs, strict=True))
    # The network works without the history's offset, which the drafts have had added back.
    ahead = np.concatenate(np.split(futures, _STEPS, axis=-1)) - (drafts - filtered - cycle)
    draft_level = rms(filtered + cycle)
    signal_level = np.tile(rms(stretches), (_STEPS, 1, 1))
    waves = (wave / draft_level for wave in (last, filtered, cycle))
    return *waves, draft_level / signal_level, ahead / signal_level
