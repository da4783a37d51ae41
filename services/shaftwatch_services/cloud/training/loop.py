"""The one training loop."""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from shaftwatch.errors import InputError

BATCH = 128
_WEIGHT_DECAY = 0.05
_WARM_UP = 0.1
_MAX_GRADIENT_NORM = 1.0
# Validation holds no gradients, so it can take more examples at once.
_VALIDATION_BATCHES = 4

Examples = tuple[NDArray[np.generic], ...]
"""A network's inputs and then its targets, with one row for each example."""


@dataclass(frozen=True)
class Course:
    """`draw` makes so many fresh examples. Each epoch is `batches` long, whatever the data.

    A network that is already `trained` keeps its weights unless an epoch betters them. Only the
    network runs on `device`: the loss gets its output back on the CPU.
    """

    draw: Callable[[int], Examples]
    validation: Examples
    loss: Callable[[Tensor, Tensor], Tensor]
    epochs: int
    batches: int
    learning_rate: float
    trained: bool = False
    batch: int = BATCH
    device: str = "cpu"
    accuracy: Callable[[Tensor, Tensor], float] | None = None


@dataclass(frozen=True)
class Epoch:
    """`accuracy` is the validation set's, where the course has one."""

    training_loss: float
    validation_loss: float
    accuracy: float | None
    chosen: bool


@contextmanager
def seeded_torch(seed: int, one_thread: bool = True) -> Iterator[None]:
    """Small networks gain little from more threads, and lose much on a busy machine."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1 if one_thread else threads)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


def fit(network: nn.Module, course: Course, progress: Callable[[float], None]) -> list[Epoch]:
    """Train in place, and leave the weights of the epoch with the least validation loss.

    The last epoch that is `chosen` is that one.
    """
    network.to(course.device)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    total = course.epochs * course.batches
    # OneCycleLR divides by zero when its warm-up is exactly one step long.
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, course.learning_rate, total, pct_start=max(_WARM_UP, min(2 / total, 0.5))
    )
    best_loss, best_weights = math.inf, None
    if course.trained:
        best_loss, best_weights = validate(network, course), copy.deepcopy(network.state_dict())
    history = []
    for epoch in range(course.epochs):
        network.train()
        summed = 0.0
        for batch in range(course.batches):
            *inputs, targets = map(torch.from_numpy, course.draw(course.batch))
            optimiser.zero_grad()
            loss = course.loss(_run(network, course, inputs), targets)
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM, foreach=True)
            optimiser.step()
            schedule.step()
            summed += loss.item()
            if not batch % 20:
                progress((epoch * course.batches + batch) / total)
        held_loss, accuracy = _assess(network, course)
        history.append(Epoch(summed / course.batches, held_loss, accuracy, held_loss < best_loss))
        if held_loss < best_loss:
            best_loss, best_weights = held_loss, copy.deepcopy(network.state_dict())
    if best_weights is None:
        raise InputError("training gave no finite loss: check the recordings for absurd values")
    network.load_state_dict(best_weights)
    network.cpu()
    return history


def validate(network: nn.Module, course: Course) -> float:
    return _assess(network, course)[0]


def _assess(network: nn.Module, course: Course) -> tuple[float, float | None]:
    network.eval()
    *inputs, targets = map(torch.from_numpy, course.validation)
    size = _VALIDATION_BATCHES * course.batch
    with torch.no_grad():
        parts = zip(*(torch.split(values, size) for values in inputs), strict=True)
        outputs = torch.cat([_run(network, course, list(part)) for part in parts])
        loss = course.loss(outputs, targets).item()
    return loss, course.accuracy(outputs, targets) if course.accuracy else None


def _run(network: nn.Module, course: Course, inputs: list[Tensor]) -> Tensor:
    output: Tensor = network(*(values.to(course.device) for values in inputs))
    return output.cpu()
