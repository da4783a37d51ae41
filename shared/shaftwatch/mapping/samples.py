"""Reads the samples of one message, in whichever shape they come."""

from base64 import b64decode
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shaftwatch.mapping.paths import Item, to_number
from shaftwatch.mapping.payloads import REST, dtype_of
from shaftwatch.mapping.refusals import UnusableError, shown
from shaftwatch.mapping.spec import SensorMapping, Waveform

# As for a frame.
MIN_RATE_HZ, MAX_RATE_HZ = 1e-3, 1e7
_FLOAT = "<f4"


@dataclass(frozen=True)
class Piece:
    """Interleaved samples. They stay bytes, since a burst's chunk can end within a number.

    `first_key` is the lowest index, for samples that came keyed by theirs.
    """

    data: bytes
    dtype: str
    first_key: int | None = None


def read_piece(item: Item, mapping: SensorMapping, waveform: Waveform) -> Piece | None:
    """None if the message has no samples at all."""
    if isinstance(waveform.channels, dict):
        return _from_channels(item, mapping, waveform, waveform.channels)
    path = waveform.samples or REST
    if (value := item.fresh(path)) is None:
        return None
    if waveform.encoding and isinstance(value, str | bytes):
        return Piece(_bytes(value, path), dtype_of(waveform.encoding, mapping).str)
    first_key = None
    if isinstance(value, dict):
        value, first_key = ([value], None) if waveform.channels[0] in value else _keyed(value, path)
    if isinstance(value, list) and value and isinstance(value[0], list | dict):
        value = _flattened(value, waveform.channels, path)
    return Piece(_floats(value, path).tobytes(), _FLOAT, first_key)


def _from_channels(
    item: Item, mapping: SensorMapping, waveform: Waveform, paths: dict[str, str]
) -> Piece | None:
    found = [(path, item.fresh(path)) for path in paths.values()]
    absent = [path for path, value in found if value is None]
    if len(absent) == len(found):
        return None
    if absent:
        raise UnusableError("unmapped", f"it has other channels, but nothing at {absent[0]}")
    columns, first_keys = [], set[int | None]()
    for path, value in found:
        first_key = None
        if isinstance(value, dict):
            value, first_key = _keyed(value, path)
        elif waveform.encoding and isinstance(value, str | bytes):
            data, dtype = _bytes(value, path), dtype_of(waveform.encoding, mapping)
            if len(data) % dtype.itemsize:
                raise UnusableError("broken_record", f"{path} ends within a number")
            value = np.frombuffer(data, dtype)
        columns.append(_floats(value, path))
        first_keys.add(first_key)
    if len(first_keys) > 1 or len(set(map(len, columns))) > 1:
        sizes = ", ".join(str(len(column)) for column in columns)
        raise UnusableError("incomplete_record", f"its channels do not line up: {sizes} samples")
    return Piece(np.array(columns, _FLOAT).T.tobytes(), _FLOAT, first_keys.pop())


def _bytes(value: str | bytes, path: str) -> bytes:
    if isinstance(value, bytes):
        return value
    try:
        # Encoders differ in line breaks, padding and the last two letters of their alphabet.
        text = "".join(value.split()).rstrip("=")
        return b64decode(text + "=" * (-len(text) % 4), b"-_", validate=True)
    except ValueError:
        raise UnusableError("unmapped", f"{path} is not base64") from None


def _keyed(samples: dict[str, Any], path: str) -> tuple[list[Any], int]:
    """The values in the order of their keys, and the first key."""
    if not samples or not all(key.isdecimal() and len(key) < 10 for key in samples):
        raise UnusableError("unmapped", f"{path} is {shown(samples)}, not samples by index")
    by_index = {int(key): value for key, value in samples.items()}
    first = min(by_index)
    try:
        return [by_index[first + step] for step in range(len(samples))], first
    except KeyError as error:
        raise UnusableError("incomplete_record", f"{path} lacks sample {error}") from None


def _flattened(rows: list[Any], channels: tuple[str, ...], path: str) -> list[Any]:
    try:
        if isinstance(rows[0], dict):
            return [row[name] for row in rows for name in channels]
        if set(map(type, rows)) == {list} and set(map(len, rows)) == {len(channels)}:
            return list(chain.from_iterable(rows))
    except KeyError, TypeError:
        pass
    raise UnusableError("unmapped", f"not every row of {path} has {', '.join(channels)}")


def _floats(value: Any, path: str) -> NDArray[np.float32]:
    if not isinstance(value, list | np.ndarray):
        if isinstance(value, bytes) or (isinstance(value, str) and len(value) > 64):
            raise UnusableError("unmapped", f"{path} is packed, and the mapping has no encoding")
        value = [value]
    if isinstance(value, list) and not set(map(type, value)) <= {float, int}:
        value = [to_number(each, f"a sample of {path}", finite=False) for each in value]
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray(value, _FLOAT)
    except OverflowError:
        raise UnusableError("non_finite", f"a sample of {path} is too large") from None
