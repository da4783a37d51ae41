"""The third paper's networks, from images of (batch, channels, time, values) to one vector each.

Kernels and channels are those of its table 3. `width` scales the channels.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

# The convolutions have no padding, so a smaller image is padded to the size that they need.
LEAST_SIDE = 32
_MULTI_SCALE_KERNELS = (3, 5, 7)
# What a recurrent network reads: so many steps, each of so many bands.
_SEQUENCE_SHAPE = (10, 10)

Channels = Callable[[int], int]


def _convolution(
    inputs: int, outputs: int, kernel: int, padded: bool = False, stride: int = 1
) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2 * padded, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class AdaptiveMaxPool(nn.Module):
    """Max pooling to a given size. ONNX has no operator for PyTorch's, whose windows are uneven."""

    def __init__(self, *size: int) -> None:
        super().__init__()
        self.size = size

    def forward(self, images: Tensor) -> Tensor:
        sides = list(zip(images.shape[2:], self.size, strict=True))
        strides = [side // wanted for side, wanted in sides]
        kernel = [side - (wanted - 1) * (side // wanted) for side, wanted in sides]
        return nn.functional.max_pool2d(images, kernel, strides)


class MultiScale(nn.Module):
    def __init__(self, inputs: int, each: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            _convolution(inputs, each, kernel, padded=True) for kernel in _MULTI_SCALE_KERNELS
        )

    def forward(self, images: Tensor) -> Tensor:
        return torch.cat([branch(images) for branch in self.branches], 1)


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            _convolution(inputs, outputs, 3, True, stride),
            _convolution(outputs, outputs, 3, True)[:2],
        )
        same = (inputs, 1) == (outputs, stride)
        self.shortcut = (
            nn.Identity() if same else _convolution(inputs, outputs, 1, False, stride)[:2]
        )

    def forward(self, images: Tensor) -> Tensor:
        return torch.relu(self.body(images) + self.shortcut(images))


class Recurrent(nn.Module):
    """Two layers along time, and the mean of their outputs."""

    def __init__(self, kind: type[nn.LSTM | nn.GRU], values: int, hidden: int, both: bool) -> None:
        super().__init__()
        self.layers = kind(values, hidden, 2, batch_first=True, bidirectional=both)

    def forward(self, images: Tensor) -> Tensor:
        steps: Tensor = self.layers(images.transpose(1, 2).flatten(2))[0]
        return steps.mean(1)


def _lenet(inputs: int, c: Channels) -> list[nn.Module]:
    first = max(c(6), 6)
    return [
        _convolution(inputs, first, 5),
        nn.MaxPool2d(2),
        _convolution(first, c(64), 5),
        AdaptiveMaxPool(5, 5),
    ]


def _cnn(inputs: int, c: Channels) -> list[nn.Module]:
    return [
        _convolution(inputs, c(8), 3),
        _convolution(c(8), c(16), 3),
        _convolution(c(16), c(32), 3),
        nn.MaxPool2d(2),
        _convolution(c(32), c(64), 3),
        _convolution(c(64), c(128), 3),
        AdaptiveMaxPool(6, 6),
    ]


def _mscnn(inputs: int, c: Channels) -> list[nn.Module]:
    return [
        _convolution(inputs, c(16), 3),
        _convolution(c(16), c(32), 3),
        nn.MaxPool2d(2),
        MultiScale(c(32), c(64)),
        MultiScale(3 * c(64), c(256)),
        AdaptiveMaxPool(4, 4),
    ]


def _resnet(units: int, inputs: int, c: Channels) -> list[nn.Module]:
    """Each stage after the first halves the image, as in He and others' ResNet.

    Table 3 lists 16 x 16 throughout, which would be some twenty times the arithmetic.
    """
    layers = [_convolution(inputs, c(64), 7, True, 2), nn.MaxPool2d(3, 2, 1)]
    before = c(64)
    for stage, channels in enumerate(map(c, (64, 128, 256, 512))):
        for unit in range(units):
            layers.append(Residual(before, channels, 2 if stage and not unit else 1))
            before = channels
    return [*layers, nn.AdaptiveAvgPool2d(1)]


def _recurrent(
    kind: type[nn.LSTM | nn.GRU], both: bool, inputs: int, c: Channels
) -> list[nn.Module]:
    """The paper says only that convolutions come before the recurrent layers."""
    return [
        _convolution(inputs, c(16), 3, True),
        nn.MaxPool2d(2),
        _convolution(c(16), c(32), 3, True),
        AdaptiveMaxPool(*_SEQUENCE_SHAPE),
        Recurrent(kind, c(32) * _SEQUENCE_SHAPE[1], c(128), both),
    ]


_LAYERS: dict[str, Callable[[int, Channels], list[nn.Module]]] = {
    "lenet": _lenet,
    "cnn": _cnn,
    "mscnn": _mscnn,
    "resnet10": partial(_resnet, 1),
    "resnet18": partial(_resnet, 2),
    "lstm": partial(_recurrent, nn.LSTM, False),
    "bilstm": partial(_recurrent, nn.LSTM, True),
    "bigru": partial(_recurrent, nn.GRU, True),
}


def image_network(name: str, channels: int, width: float) -> nn.Sequential:
    layers = _LAYERS[name](channels, lambda full: max(4, round(width * full)))
    return nn.Sequential(*layers, nn.Flatten())
