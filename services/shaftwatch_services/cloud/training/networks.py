"""The transformers: SAM's encoder and SPM, each in a compact form and in the paper's."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

HEADS = 6
# Slows the learning of SPM's corrections, whose noise would bury the weak bands that SAM reads.
_CORRECTION_SCALE = 0.1


@dataclass(frozen=True)
class Size:
    width: int
    blocks: int


COMPACT = Size(width=48, blocks=1)
PAPER = Size(width=96, blocks=3)


class Attention(nn.Module):
    """Multi-head attention, written out so that it exports with a free batch size to few nodes."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.value, self.out = (
            nn.Linear(width, width, bias=False) for _ in range(4)
        )

    def forward(self, tokens: Tensor, source: Tensor, mask: Tensor | None = None) -> Tensor:
        query, key, value = (
            projected.unflatten(-1, (HEADS, -1)).transpose(1, 2)
            for projected in (self.query(tokens), self.key(source), self.value(source))
        )
        scores = query @ key.transpose(2, 3) * query.shape[-1] ** -0.5
        weights = (scores if mask is None else scores + mask).softmax(-1)
        attended: Tensor = self.out((weights @ value).transpose(1, 2).flatten(2))
        return attended


class Block(nn.Module):
    """An encoder block; or a decoder block, which also attends to the encoder's `memory`."""

    def __init__(self, width: int, decoder: bool = False) -> None:
        super().__init__()
        self.attention = Attention(width)
        self.cross_attention = Attention(width) if decoder else None
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3 if decoder else 2))

    def forward(
        self, tokens: Tensor, memory: Tensor | None = None, mask: Tensor | None = None
    ) -> Tensor:
        normed = self.norms[0](tokens)
        tokens = tokens + self.attention(normed, normed, mask)
        if self.cross_attention:
            tokens = tokens + self.cross_attention(self.norms[2](tokens), memory)
        output: Tensor = tokens + self.feed_forward(self.norms[1](tokens))
        return output


class Stack(nn.Module):
    """Segment embedding, learnt positions and blocks: (batch, segments, values) to tokens."""

    def __init__(self, segments: int, values: int, size: Size, decoder: bool = False) -> None:
        super().__init__()
        self.embedding = nn.Linear(values, size.width)
        self.positions = nn.Parameter(0.1 * torch.randn(segments, size.width))
        self.blocks = nn.ModuleList(Block(size.width, decoder) for _ in range(size.blocks))
        self.norm = nn.LayerNorm(size.width)
        # In a decoder, no segment may look at a later one.
        self.mask = nn.Buffer(torch.full((segments, segments), -1e9).triu(1)) if decoder else None

    def forward(self, segments: Tensor, memory: Tensor | None = None) -> Tensor:
        tokens = self.embedding(segments) + self.positions
        for block in self.blocks:
            tokens = block(tokens, memory, self.mask)
        normed: Tensor = self.norm(tokens)
        return normed


class Spm(nn.Module):
    """The sequence prediction model: from the last window and a draft of the next, to the next.

    The paper's decoder is fed the true next window, which an edge does not have. This one is fed
    the draft's two parts, in training as at inference. For each segment it gives a gain for each
    part, and a correction. It starts as their plain sum.
    """

    def __init__(self, channels: int, window: int, segments: int, size: Size) -> None:
        super().__init__()
        self.shape = (channels, segments, window // segments)
        values = channels * window // segments
        self.encoder = Stack(segments, values, size)
        self.decoder = Stack(segments, 2 * values, size, decoder=True)
        self.gains = nn.Linear(size.width, 2)
        self.correction = nn.Linear(size.width, values, bias=False)
        for parameter in (*self.gains.parameters(), *self.correction.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, last: Tensor, filtered: Tensor, cycle: Tensor) -> Tensor:
        last, filtered, cycle = (
            wave.reshape(-1, *self.shape).transpose(1, 2).flatten(2)
            for wave in (last, filtered, cycle)
        )
        tokens = self.decoder(torch.cat([filtered, cycle], -1), self.encoder(last))
        # Gains stay above a half: silence would be a safe forecast, but has no state to read.
        gains = 1 + self.gains(tokens).tanh() / 2
        ahead = filtered * gains[..., :1] + cycle * gains[..., 1:]
        ahead = ahead + _CORRECTION_SCALE * self.correction(tokens)
        return torch.unflatten(ahead, 2, (self.shape[0], -1)).transpose(1, 2).flatten(2)
