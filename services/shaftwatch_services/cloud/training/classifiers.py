"""Any of the networks as a state model: from a window's features to a logit for each state."""

import torch
from torch import Tensor, nn

from shaftwatch.inference.options import Architecture
from shaftwatch_services.cloud.training.image_networks import LEAST_SIDE, image_network
from shaftwatch_services.cloud.training.networks import COMPACT, PAPER, Stack

# The layers that have a row for each state, in the order of the states.
HEADS = ("head.", "linear.")
# Of spectral lines: no single one may decide, since lines move with speed.
_DROPOUT = 0.15
# Slows the linear reader to the pace of the network beside it.
_LINEAR_SCALE = 0.3


class Classifier(nn.Module):
    """`examples` set the scale of its input. The last logit is for `unknown`.

    On spectra, a linear reader stands beside the network. The network is the better under noise,
    and the linear one at an unseen speed or load. Each is trained alone, so in training there is
    a further axis, (reader, batch, states); in use their logits are averaged.
    """

    def __init__(self, examples: Tensor, labels: int, form: Architecture) -> None:
        super().__init__()
        # An image's pattern can come at any time, so all of its times share a scale.
        across = (0, 2) if examples.ndim == 4 else (0,)
        spread = examples.std(across, keepdim=True)
        self.mean = nn.Buffer(examples.mean(across, keepdim=True))
        # As a logarithm, which keeps any unit within the range of the float16 that stores it.
        self.log_scale = nn.Buffer(-torch.log(spread + 1e-3 * spread.mean() + 1e-12))
        self.body = _body(form, *examples.shape[1:])
        with torch.no_grad():
            self.head = nn.Linear(self.body.eval()(examples[:1]).shape[1], labels + 1)
        self.linear = nn.Linear(examples[0].numel(), labels) if form.input == "spectra" else None
        if self.linear:
            nn.init.zeros_(self.linear.weight)
        self.dropout = nn.Dropout(_DROPOUT if self.linear else 0)

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = self.dropout((inputs - self.mean) * self.log_scale.exp())
        logits = self.head(self.body(inputs))
        named, strange = logits[:, :-1], logits[:, -1:]
        readers = [named]
        if self.linear:
            readers.append(_LINEAR_SCALE * self.linear(inputs.flatten(1)))

        # The labels' shares sum to 1, so that `strange` alone says how likely `unknown` is.
        def states(reader: Tensor) -> Tensor:
            return torch.cat([reader.log_softmax(-1), strange], -1)

        if self.training:
            return torch.stack([states(reader) for reader in readers])
        return states((readers[0] + readers[1]) / 2 if self.linear else named)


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
