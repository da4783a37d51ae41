"""From PyTorch to ONNX, with proof that both give the same answers."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from shaftwatch.errors import ShaftwatchError
from shaftwatch.inference.network import Network
from shaftwatch.recordings.recording import Samples

# Outputs are probabilities, or waves of about unit RMS. Float32 rounding stays well under this.
PARITY_TOLERANCE = 1e-3
# None is the size that was traced, so a batch size frozen into the graph shows.
PARITY_BATCHES = (1, 5, 64)
_TRACED_BATCH = 2
_OPSET = 18


@dataclass(frozen=True)
class Exported:
    """`parity_error` is the greatest absolute difference from PyTorch's output."""

    onnx: bytes
    parity_error: float


def export(network: nn.Module, inputs: Sequence[Samples]) -> Exported:
    """Export with the weights inside, and check it on real `inputs` as an edge would load it."""
    network.eval()
    traced = tuple(torch.from_numpy(values[:_TRACED_BATCH].copy()) for values in inputs)
    with quiet():
        program = torch.onnx.export(
            network,
            traced,
            dynamo=True,
            dynamic_shapes=tuple({0: "batch"} for _ in traced),
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # The exporter notes stack traces, with the trainer's file paths, on every part of the graph.
    graph = model.graph
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        part.ClearField("metadata_props")
    onnx = model.SerializeToString()
    return Exported(onnx, check_parity(network, onnx, inputs))


def check_parity(network: nn.Module, onnx: bytes, inputs: Sequence[Samples]) -> float:
    """The greatest difference between the two. Raises if it is more than rounding."""
    session = Network("export", onnx)
    differences = []
    for size in PARITY_BATCHES:
        batch = [values[-size:] for values in inputs]
        with torch.no_grad():
            expected = network(*map(torch.from_numpy, batch)).numpy()
        differences.append(np.abs(session(*batch) - expected).max())
    error = float(np.max(differences))
    if not error <= PARITY_TOLERANCE:
        raise ShaftwatchError(f"the exported model differs from the trained one by {error:.2g}")
    return error


@contextmanager
def quiet() -> Iterator[None]:
    """The exporter logs and warns about its own internals, which no user can act on."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
