"""How much work an epoch is, so that every network trains and is scored in bounded time."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from shaftwatch_services.cloud.training.loop import BATCH

# Forward arithmetic in an epoch. With the backward pass it is some ten seconds of one core.
_EPOCH_FLOPS = 2.5e11
_CUDA_SPEED_UP = 100
# Examples in an epoch: enough to learn from a few seconds of data, and bounded for hours of it.
_EXAMPLE_RANGE = (100 * BATCH, 200 * BATCH)
_EXAMPLES_PER_WINDOW = 32
# A costly network gets smaller batches, and so more steps for the same work.
_BATCH_RANGE = (32, BATCH)
_WANTED_BATCHES, _LEAST_BATCHES = 100, 4
_VALIDATION_RANGE = (128, 2048)
# With the most, accuracy is known to a few tenths of a percent.
_SCORED_RANGE = (400, 20_000)
# Above this, a step is long enough to share among cores.
_THREADED_FLOPS = 2e7


@dataclass(frozen=True)
class Effort:
    """`validation` and `scored` are numbers of windows."""

    device: str
    batch: int
    batches: int
    validation: int
    scored: int
    one_thread: bool


def effort_for(network: nn.Module, example: Tensor, windows: int) -> Effort:
    """`windows` is how many the training data has."""
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        network.eval()(example[None])
    flops = counter.get_total_flops()
    cuda = torch.cuda.is_available()
    affordable = _EPOCH_FLOPS / flops
    wanted = np.clip(windows * _EXAMPLES_PER_WINDOW, *_EXAMPLE_RANGE)
    examples = min(wanted, affordable * (_CUDA_SPEED_UP if cuda else 1))
    batch = int(np.clip(examples // _WANTED_BATCHES, *_BATCH_RANGE))
    return Effort(
        device="cuda" if cuda else "cpu",
        batch=batch,
        batches=max(int(examples // batch), _LEAST_BATCHES),
        validation=int(np.clip(examples // 4, *_VALIDATION_RANGE)),
        scored=int(np.clip(affordable, *_SCORED_RANGE)),
        one_thread=flops < _THREADED_FLOPS,
    )
