"""A network's weights as one plain array, which a bundle keeps so that training can go on."""

import torch
from torch import nn

from shaftwatch.recordings.recording import Samples


def flatten(network: nn.Module) -> Samples:
    return torch.cat([each.flatten().float() for each in _tensors(network)]).numpy()


def restore(network: nn.Module, values: Samples) -> None:
    tensors = _tensors(network)
    parts = torch.split(torch.from_numpy(values), [tensor.numel() for tensor in tensors])
    for tensor, part in zip(tensors, parts, strict=True):
        tensor.copy_(part.view_as(tensor))


def _tensors(network: nn.Module) -> list[torch.Tensor]:
    """Batch normalisation's count of batches is no weight, and is never read."""
    return [each for each in network.state_dict().values() if each.is_floating_point()]
