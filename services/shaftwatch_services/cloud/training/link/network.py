"""The paper's 128-64-32 network, with an output for each step ahead."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from shaftwatch.link.features import FEATURES
from shaftwatch.link.limits import MAX_STEPS

WIDTHS = (128, 64, 32)
DROPOUT = 0.3
# The spans, in steps, over which the first layer can average its inputs.
SPANS = (0.1, 1, 2, 4, 8, 16, 64)


class SmoothInput(nn.Module):
    """A linear layer on one-hot inputs, whose weights vary smoothly with age and with level.

    A log has a few thousand steps, too few to learn each level at each age by itself. So it learns
    from how often each level was reached over several spans, which is still linear in the inputs.
    """

    ages: Tensor
    reached: Tensor

    def __init__(self, history: int, levels: int) -> None:
        super().__init__()
        ages = torch.exp(-torch.arange(history - 1, -1, -1) / torch.tensor(SPANS)[:, None])
        self.register_buffer("ages", ages / ages.sum(1, keepdim=True))
        self.register_buffer("reached", torch.ones(levels, levels).tril())
        self.linear = nn.Linear(len(SPANS) * len(FEATURES) * levels, WIDTHS[0])

    def forward(self, hot: Tensor) -> Tensor:
        shares = self.ages @ hot.unflatten(1, (self.ages.shape[1], -1))
        shares = shares.unflatten(2, (len(FEATURES), -1)) @ self.reached
        output: Tensor = self.linear(shares.flatten(1))
        return output

    @torch.no_grad()
    def plain(self) -> nn.Linear:
        """The same function, with a weight for each input."""
        inputs = self.ages.shape[1] * len(FEATURES) * len(self.reached)
        layer = nn.Linear(inputs, WIDTHS[0])
        weights = self.linear.weight.view(WIDTHS[0], len(SPANS), len(FEATURES), -1)
        spread = torch.einsum("osfr,sa,lr->oafl", weights, self.ages, self.reached)
        layer.weight.copy_(spread.flatten(1))
        layer.bias.copy_(self.linear.bias)
        return layer


def link_network(history: int, levels: int) -> nn.Sequential:
    linear = [SmoothInput(history, levels), *(nn.Linear(a, b) for a, b in pairwise(WIDTHS))]
    hidden = [
        layer
        for first, width in zip(linear, WIDTHS, strict=True)
        for layer in (first, nn.BatchNorm1d(width), nn.ReLU(), nn.Dropout(DROPOUT))
    ]
    return nn.Sequential(*hidden, nn.Linear(WIDTHS[-1], MAX_STEPS))


def folded(network: nn.Sequential) -> nn.Sequential:
    """Four linear layers with ReLUs between, which give what the trained network gives."""
    layers: list[nn.Module] = []
    for layer in network.eval():
        if isinstance(layer, nn.BatchNorm1d):
            before = layers.pop()
            assert isinstance(before, nn.Linear)
            layers.append(nn.utils.fuse_linear_bn_eval(before.eval(), layer))
        elif not isinstance(layer, nn.Dropout):
            layers.append(layer.plain() if isinstance(layer, SmoothInput) else layer)
    return nn.Sequential(*layers).eval()


def survival_loss(odds: Tensor, outcomes: Tensor) -> Tensor:
    """Binary cross-entropy of holding for N steps, over each N whose outcome is known.

    `outcomes` has the columns `held` and `seen` of the examples.
    """
    held, seen = outcomes[:, :1], outcomes[:, 1:]
    ahead = torch.arange(1, MAX_STEPS + 1)
    chances = nn.functional.logsigmoid(odds).cumsum(1).exp()
    losses = nn.functional.binary_cross_entropy(chances, (held >= ahead).float(), reduction="none")
    return (losses * (ahead <= seen) / ahead.sqrt()).mean()
