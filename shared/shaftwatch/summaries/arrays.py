"""Arrays that are kept in a device's memory: exact, and quick to store as JSON."""

from base64 import b64decode, b64encode
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import GetPydanticSchema
from pydantic_core import core_schema

from shaftwatch.dsp.spectra import Values

Mask = NDArray[np.bool_]


def _stored(array: Values) -> tuple[tuple[int, ...], str]:
    return array.shape, b64encode(array.astype("<f8").tobytes()).decode()


def _loaded(stored: tuple[tuple[int, ...], str]) -> Values:
    shape, text = stored
    return np.frombuffer(b64decode(text), "<f8").reshape(shape).astype(np.float64)


_SCHEMA = core_schema.no_info_plain_validator_function(
    _loaded, serialization=core_schema.plain_serializer_function_ser_schema(_stored)
)
Stored = Annotated[Values, GetPydanticSchema(lambda _type, _handler: _SCHEMA)]
