"""What the Python client makes of its arguments. tests/stack/test_sensors.py sends with it."""

import numpy as np
import pytest

from shaftwatch.client import Device, _recording
from shaftwatch.errors import InputError


def test_channels_may_be_one_name_or_an_array_of_them():
    assert _recording(np.ones(9), 100, "g", "drive end").channels == ("drive end",)
    assert _recording(np.ones((9, 2)), 100, "g", np.array(["x", "y"])).channels == ("x", "y")


def test_uneven_rows_are_refused_with_the_cause():
    with pytest.raises(InputError, match="as many in each row"):
        _recording([[1, 2], [3], [4, 5]], 100, "g", None)


def test_a_wrong_did_is_not_blamed_on_the_key_file():
    with pytest.raises(InputError, match=r"^that is not a well-formed did"):
        Device("pump", "pump.pem", "mqtt://127.0.0.1")
