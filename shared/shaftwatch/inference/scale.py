"""Labels that are measurements, such as a spindle's rotation error, as ordered classes."""

import math
import re
import unicodedata
from collections.abc import Sequence

from pydantic import BaseModel, Field

from shaftwatch.errors import InputError

MICROMETRES = "µm"
# The third paper's classes of rotation error.
_MICROMETRE_STEP = 0.5
_MEASUREMENT = re.compile(
    r"([-+]?(?:[0-9]{1,9}|[0-9]{0,9}[.,][0-9]{1,20}))[ _]?((?:[^\W\d_]|[%°])[\w/]{0,15})?"
)
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}(?![0-9])")
# As NFKC writes them, with a Greek mu.
_MICROMETRE_NAMES = {"um", "μm", "micron", "microns"}


class Scale(BaseModel, frozen=True, allow_inf_nan=False):
    """Each class is the multiple of `step` that its label names. Up to `limit` is healthy."""

    step: float = Field(ge=1e-6)
    unit: str | None = Field(max_length=16)
    limit: float | None = None

    def value_of(self, label: str) -> float:
        if _GROUPED.match(label):
            raise InputError(
                f"the comma in the label {label!r} may be a decimal mark or group thousands: "
                "write it with a point, or without"
            )
        value, unit = _measurement(label) or (None, None)
        if value is None or unit not in (None, self.unit):
            raise InputError(f"the label {label!r} is not a number{self._suffix(' in')}")
        return value

    def class_of(self, label: str) -> str:
        """The label of the nearest class. Halves go up."""
        steps = math.floor(round(self.value_of(label) / self.step, 9) + 0.5)
        return f"{steps * self.step:.6f}".rstrip("0").rstrip(".") + self._suffix()

    def _suffix(self, before: str = "") -> str:
        return f"{before} {self.unit}" if self.unit else ""


def scale_for(labels: Sequence[str], step: str | None) -> Scale | None:
    """`step` is a class's width, as "0.5 µm", or "none". Numbers in µm need not give it."""
    units = {found[1] if (found := _measurement(label)) else "?" for label in labels}
    if step and step.lower() == "none":
        return None
    if step is None:
        return (
            Scale(step=_MICROMETRE_STEP, unit=MICROMETRES)
            if units - {None} == {MICROMETRES}
            else None
        )
    width, unit = _measurement(step) or (0, None)
    if width < 1e-6:
        raise InputError(f"the step {step!r} is not a width such as 0.5 or '0.5 um'")
    return Scale(step=width, unit=unit or min(filter(None, units - {"?"}), default=None))


def _measurement(text: str) -> tuple[float, str | None] | None:
    found = _MEASUREMENT.fullmatch(unicodedata.normalize("NFKC", text).strip())
    if not found:
        return None
    unit = MICROMETRES if (found[2] or "").casefold() in _MICROMETRE_NAMES else found[2]
    return float(found[1].replace(",", ".")), unit
