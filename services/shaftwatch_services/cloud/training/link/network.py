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
# The same for the sine and the cosine of a cycle.
CYCLE_SPANS = (16, 64)


class Shares(nn.Module):
    """How often each level was reached over each span: a fixed, linear map of one-hot inputs.

    A log has a few thousand steps, too few to learn a weight for each level at each age. With this
    in front, the first layer's weights vary smoothly with both, and do not grow with the history.
    """

    ages: Tensor
    reached: Tensor

    def __init__(self, history: int, levels: int, cycle: float | None) -> None:
        super().__init__()
        age = torch.arange(history - 1, -1, -1)

        def fading(spans: tuple[float, ...]) -> Tensor:
            weights = torch.exp(-age / torch.tensor(spans)[:, None])
            return weights / weights.sum(1, keepdim=True)

        rows = [fading(SPANS)]
        if cycle:
            for wave in (torch.cos, torch.sin):
                weights = fading(CYCLE_SPANS) * wave(2 * torch.pi * age / cycle)
                # Less its mean, so that a steady level is no part of the cycle.
                rows.append(2 * (weights - fading(CYCLE_SPANS) * weights.sum(1, keepdim=True)))
        self.register_buffer("ages", torch.cat(rows))
        self.register_buffer("reached", torch.ones(levels, levels).tril())

    def forward(self, hot: Tensor) -> Tensor:
        shares = self.ages @ hot.reshape(-1, self.ages.shape[1], len(FEATURES) * len(self.reached))
        reached = (
            shares.reshape(-1, len(self.ages) * len(FEATURES), len(self.reached)) @ self.reached
        )
        return reached.flatten(1)


def link_network(history: int, levels: int, cycle: float | None) -> nn.Sequential:
    shares = Shares(history, levels, cycle)
    hidden = [
        layer
        for a, b in pairwise((len(shares.ages) * len(FEATURES) * levels, *WIDTHS))
        for layer in (nn.Linear(a, b), nn.BatchNorm1d(b), nn.ReLU(), nn.Dropout(DROPOUT))
    ]
    return nn.Sequential(shares, *hidden, nn.Linear(WIDTHS[-1], MAX_STEPS))


def survival_loss(odds: Tensor, outcomes: Tensor) -> Tensor:
    """Binary cross-entropy of holding for N steps, over each N whose outcome is known.

    `outcomes` has the columns `held` and `seen` of the examples.
    """
    held, seen = outcomes[:, :1], outcomes[:, 1:]
    ahead = torch.arange(1, MAX_STEPS + 1)
    chances = nn.functional.logsigmoid(odds).cumsum(1).exp()
    losses = nn.functional.binary_cross_entropy(chances, (held >= ahead).float(), reduction="none")
    return (losses * (ahead <= seen) / ahead.sqrt()).mean()
