"""An exported network in 8-bit integers."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

from shaftwatch.recordings.recording import Samples
from shaftwatch_services.cloud.training.export import quiet

_AT_ONCE = 8


class _Calibration(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, name: str, inputs: Samples) -> None:
        parts = np.array_split(inputs, max(1, len(inputs) // _AT_ONCE))
        self._feeds = ({name: part} for part in parts)

    def get_next(self) -> dict[str, Samples] | None:
        return next(self._feeds, None)


def quantise(exported: bytes, inputs: Samples) -> bytes:
    """Convolutions and linear layers, with ranges fixed from `inputs`.

    Ranges that were found while running would make a window's answer depend on its batch.
    """
    model = onnx.load_from_string(exported)
    weights = {initializer.name for initializer in model.graph.initializer}
    layers = [
        node.name
        for node in model.graph.node
        if node.op_type in ("Conv", "Gemm", "MatMul") and node.input[1] in weights
    ]
    with tempfile.TemporaryDirectory() as folder, quiet():
        out = Path(folder) / "int8.onnx"
        quantize_static(
            model,
            out,
            _Calibration(model.graph.input[0].name, inputs),
            nodes_to_quantize=layers,
            per_channel=True,
            activation_type=QuantType.QUInt8,
            # Full-range weights can saturate on x86 processors without VNNI, and only there.
            reduce_range=True,
        )
        return out.read_bytes()
