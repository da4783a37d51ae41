"""The starter's PyTorch weights, which its bundle keeps as plain arrays for training to go on."""

import copy
import io
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from shaftwatch.inference.bundle import Bundle
from shaftwatch_services.cloud.training.weights import flatten, restore

Networks = dict[str, nn.Module]


def pack(networks: Networks) -> dict[str, bytes]:
    files = {}
    for name, network in networks.items():
        buffer = io.BytesIO()
        np.save(buffer, flatten(network))
        files[f"{name}.npy"] = buffer.getvalue()
    return files


def unpack(networks: Networks, starter: Bundle) -> None:
    for name, network in networks.items():
        restore(network, np.load(io.BytesIO(starter.file(f"{name}.npy"))))


def average(trained: Sequence[Networks]) -> Networks:
    """It is sound only for networks that were tuned a little way from the same weights."""
    mean = copy.deepcopy(trained[0])
    for name, network in mean.items():
        for key, tensor in network.state_dict().items():
            tensor.copy_(torch.stack([each[name].state_dict()[key] for each in trained]).mean(0))
    return mean
