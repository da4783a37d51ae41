"""The files of a waveform bundle, and the objects that they hold."""

import io
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from shaftwatch.dsp.wiener import FilterBank
from shaftwatch.errors import InputError
from shaftwatch.inference.bundle import Bundle
from shaftwatch.inference.features import NOVELTY_BANDS
from shaftwatch.inference.novelty import Prototypes
from shaftwatch.recordings.recording import Samples

SAM_FILE = "sam.onnx"
SPM_FILE = "spm.onnx"
# Filters and levels need three digits at most, and they are half of a bundle.
_STORED_TYPE = np.dtype("<f2")
# Bounds the table of distances from a batch of windows.
MAX_ROWS = 4096


@dataclass(frozen=True)
class Parts:
    """`measured` tells familiar windows of a recording, and `forecast` familiar outputs of SPM."""

    sam_onnx: bytes
    spm_onnx: bytes
    bank: FilterBank
    measured: Prototypes
    forecast: Prototypes


def pack_parts(parts: Parts) -> dict[str, bytes]:
    arrays = {
        "filter_taps.npy": parts.bank.taps,
        "filter_spectra.npy": parts.bank.log_spectra,
        "measured_levels.npy": parts.measured.levels_db,
        "measured_radii.npy": parts.measured.radii_db,
        "forecast_levels.npy": parts.forecast.levels_db,
        "forecast_radii.npy": parts.forecast.radii_db,
    }
    return {SAM_FILE: parts.sam_onnx, SPM_FILE: parts.spm_onnx, **pack_arrays(arrays)}


def pack_arrays(arrays: Mapping[str, Samples], dtype: np.dtype = _STORED_TYPE) -> dict[str, bytes]:
    files = {}
    for name, array in arrays.items():
        buffer = io.BytesIO()
        np.lib.format.write_array(buffer, np.ascontiguousarray(array, dtype), (1, 0))
        files[name] = buffer.getvalue()
    return files


def unpack_parts(bundle: Bundle) -> Parts:
    """Raise InputError if a file is missing, or an array does not fit the manifest."""
    manifest = bundle.manifest
    channels, history = manifest.channels, manifest.preprocessing.history
    taps = unpack_array(bundle, "filter_taps.npy", None, channels, history - manifest.window + 1)
    spectra = unpack_array(bundle, "filter_spectra.npy", len(taps), channels, history // 2 + 1)

    def prototypes(kind: str) -> Prototypes:
        levels_db = unpack_array(bundle, f"{kind}_levels.npy", None, channels * NOVELTY_BANDS)
        return Prototypes(levels_db, unpack_array(bundle, f"{kind}_radii.npy", len(levels_db)))

    return Parts(
        bundle.file(SAM_FILE),
        bundle.file(SPM_FILE),
        FilterBank(taps, spectra),
        prototypes("measured"),
        prototypes("forecast"),
    )


def unpack_array(
    bundle: Bundle, name: str, rows: int | None, *row_shape: int, dtype: np.dtype = _STORED_TYPE
) -> Samples:
    """With None for `rows`, the file says how many there are."""
    mismatch = InputError(f"the bundle's {name} does not match its manifest")
    stream = io.BytesIO(bundle.file(name))
    try:
        # Not np.load, which allocates whatever the header claims before it reads.
        np.lib.format.read_magic(stream)
        declared = np.lib.format.read_array_header_1_0(stream)
        array = np.frombuffer(stream.read(), dtype).reshape(rows or -1, *row_shape)
    except Exception as error:  # A damaged header raises whatever Python's parser does.
        raise mismatch from error
    as_declared = declared == (array.shape, False, dtype)
    if not (as_declared and 0 < len(array) <= MAX_ROWS and np.isfinite(array).all()):
        raise mismatch
    return array.astype(np.float32)
