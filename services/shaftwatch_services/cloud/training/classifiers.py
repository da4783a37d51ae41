"""Any of the networks as a state model: from a window's features to a logit for each state."""

import numpy as np
import torch
from torch import Tensor, nn

from shaftwatch.inference.features import extract_features
from shaftwatch.inference.options import SPECTRAL, Architecture
from shaftwatch_services.cloud.training.image_networks import LEAST_SIDE, image_network
from shaftwatch_services.cloud.training.networks import COMPACT, PAPER, Stack

# The layers that have a row for each state, in the order of the states.
HEADS = ("head.", "linear.", "steady.")
# Of spectral lines: no single one may decide, since lines move with speed.
_DROPOUT = 0.15
# These slow the linear readers to the network's pace. The steady one reads decibels.
_LINEAR_SCALE, _STEADY_SCALE = 0.3, 0.05
_QUIET_WEIGHT = 0.3
# Added to the logit of `unknown`: real foreign rigs are more like ours than the made-up ones are.
_CAUTION = 0.5
_LABEL_SMOOTHING = 0.02
# An ordered class lends this much of its target to each neighbour, so a near miss costs less.
_NEIGHBOUR_SHARE = 0.05
_OUTLINE_BINS, _OUTLINE_WIDTH = 4, 96


class Classifier(nn.Module):
    """`examples` set the scale of its input. The last state is `unknown`.

    On spectra, two linear readers stand beside the network, and each is trained alone. The first
    sees what the network sees, and their logits are averaged. The steady one learns from quiet
    windows only, and is blind to their level. It is the best at an unseen speed or load and useless
    under noise, so it gets up to half of the say, as far as a window seems quiet.
    """

    def __init__(self, examples: Tensor, labels: int, form: Architecture) -> None:
        super().__init__()
        # An image's pattern can come at any time, so all of its times share a scale.
        across = (0, 2) if examples.ndim == 4 else (0,)
        spread = examples.std(across, keepdim=True)
        self.mean = nn.Buffer(examples.mean(across, keepdim=True), persistent=False)
        self.log_scale = nn.Buffer(
            -torch.log(spread + 1e-3 * spread.mean() + 1e-12), persistent=False
        )
        self.body = _body(form, *examples.shape[1:])
        with torch.no_grad():
            self.head = nn.Linear(self.body.eval()(examples[:1]).shape[1], labels + 1)
        self.spectral = form.input == SPECTRAL
        if self.spectral:
            self.linear, self.steady = (nn.Linear(examples[0].numel(), labels) for _ in range(2))
            for reader in (self.linear, self.steady):
                nn.init.zeros_(reader.weight)
            self.outline = _outline_reader(examples[0].numel())
            self.level = nn.Buffer(
                _level_direction(form.window, examples.shape[2]), persistent=False
            )
        self.dropout = nn.Dropout(_DROPOUT if self.spectral else 0)

    def forward(self, inputs: Tensor) -> Tensor:
        """Logits of the states. In training, the linear readers' and that of quietness follow."""
        scaled = (inputs - self.mean) * self.log_scale.exp()
        logits = self.head(self.body(self.dropout(scaled)))
        named, strange, apart = logits[:, :-1], logits[:, -1:], []
        if self.spectral:
            doubt, quiet = self.outline(scaled.flatten(1)[:, None])[:, 0].chunk(2, -1)
            shape = (inputs - self.mean).flatten(1)
            shape = shape - shape @ self.level @ self.level.T
            linear = _LINEAR_SCALE * self.linear(self.dropout(scaled.flatten(1)))
            steady = _STEADY_SCALE * self.steady(self.dropout(shape))
            strange = strange + doubt
            if self.training:
                apart = [linear, steady, quiet]
            else:
                named = (named + linear) / 2
                named = named + quiet.sigmoid() / 2 * (steady - named)
        # The labels' shares sum to 1, so that `strange` alone says how likely `unknown` is.
        strange = strange if self.training else strange + _CAUTION
        return torch.cat([named.log_softmax(-1), strange, *apart], -1)


def state_loss(wanted: Tensor, outputs: Tensor, targets: Tensor) -> Tensor:
    """`wanted` has each state's probabilities. `targets` has a row of state and quietness."""
    states, quiet, count = wanted[targets[:, 0]], targets[:, 1].float(), len(wanted)
    loss = nn.functional.cross_entropy(outputs[:, :count], states)
    if outputs.shape[1] > count:
        # Foreign examples want no label, and so add nothing to these.
        linear, steady = (
            nn.functional.cross_entropy(logits, states[:, :-1], reduction="none")
            for logits in outputs[:, count:-1].chunk(2, -1)
        )
        loss += linear.mean() + (steady * quiet).sum() / quiet.sum().clamp(min=1)
        own = states[:, :-1].sum(1)
        loss += _QUIET_WEIGHT * nn.functional.binary_cross_entropy_with_logits(
            outputs[:, -1], quiet, own
        )
    return loss


def wanted_probabilities(labels: int, ordered: bool) -> Tensor:
    wanted, steps = torch.eye(labels + 1), torch.arange(labels)
    # `unknown` is not smoothed, so that its logit keeps its range.
    wanted[:-1, :-1] += _LABEL_SMOOTHING / labels
    wanted[:-1, :-1] += ordered * _NEIGHBOUR_SHARE * ((steps[:, None] - steps).abs() == 1)
    return wanted / wanted.sum(1, keepdim=True)


def _level_direction(window: int, values: int) -> Tensor:
    """A unit column: the way that segments of so many values move when a signal grows louder."""
    noise = np.random.default_rng(0).standard_normal((1, 1, window), np.float32)
    soft, loud = (extract_features(gain * noise, SPECTRAL).inputs[0] for gain in (1, 2))
    channels = values // soft.shape[1]
    moved = torch.from_numpy(np.tile(loud - soft > 1, channels).reshape(-1, 1)).float()
    direction: Tensor = moved / moved.sum().sqrt()
    return direction


def _outline_reader(values: int) -> nn.Sequential:
    """A foreign rig and added noise both show in the outline of a spectrum."""
    return nn.Sequential(
        nn.AvgPool1d(_OUTLINE_BINS),
        nn.Linear(values // _OUTLINE_BINS, _OUTLINE_WIDTH),
        nn.ReLU(),
        nn.Linear(_OUTLINE_WIDTH, _OUTLINE_WIDTH // 2),
        nn.ReLU(),
        nn.Linear(_OUTLINE_WIDTH // 2, 2),
    )


class _TimeAsSegments(nn.Module):
    def forward(self, images: Tensor) -> Tensor:
        return images.transpose(1, 2).flatten(2)


def _body(form: Architecture, *shape: int) -> nn.Sequential:
    size = PAPER if form.sam == "raw" else COMPACT
    if len(shape) == 2:
        return nn.Sequential(Stack(shape[0], shape[1], size), nn.Flatten())
    channels, times, values = shape
    if form.network == "sam":
        return nn.Sequential(_TimeAsSegments(), Stack(times, channels * values, size), nn.Flatten())
    padding = (0, max(LEAST_SIDE - values, 0), 0, max(LEAST_SIDE - times, 0))
    pad = nn.ZeroPad2d(padding) if any(padding) else nn.Identity()
    return nn.Sequential(pad, image_network(form.network, channels, form.width))
