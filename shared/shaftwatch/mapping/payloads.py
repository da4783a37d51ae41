"""Turns a JSON or binary payload into a document that paths can search."""

from codecs import BOM_UTF8

import numpy as np
from pydantic_core import from_json

from shaftwatch.mapping.refusals import UnusableError
from shaftwatch.mapping.spec import Encoding, SensorMapping

# The key under which a binary payload's document has all that follows its header.
REST = "_rest"
# Each takes up to 200 bytes once it is read, and as few as two in the message.
MAX_CONTAINERS = 500_000


def dtype_of(encoding: Encoding, mapping: SensorMapping) -> np.dtype[np.generic]:
    return np.dtype(encoding).newbyteorder("<" if mapping.byte_order == "little" else ">")


def read_json(payload: bytes) -> object:
    if len(payload) > MAX_CONTAINERS < payload.count(b"[") + payload.count(b"{"):
        raise UnusableError("oversized", f"it has more than {MAX_CONTAINERS:,} lists and objects")
    try:
        # Firmware in C often sends a string's closing NUL along.
        return from_json(payload.removeprefix(BOM_UTF8).rstrip(b"\0"), cache_strings="keys")
    except ValueError as error:
        raise UnusableError("malformed", f"it is not JSON: {error}") from None


def read_binary(payload: bytes, mapping: SensorMapping) -> dict[str, object]:
    document, start = dict[str, object](), 0
    for name, encoding in mapping.header.items():
        dtype = dtype_of(encoding, mapping)
        if start + dtype.itemsize > len(payload):
            raise UnusableError("malformed", f"its {len(payload)} bytes end before {name}")
        document[name] = np.frombuffer(payload, dtype, 1, start).item()
        start += dtype.itemsize
    return document | {REST: payload[start:] or None}
