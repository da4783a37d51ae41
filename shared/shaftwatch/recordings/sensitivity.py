"""A sensor's sensitivity, which turns volts, counts or a WAV's scale into what was measured."""

import math
import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from shaftwatch.errors import InputError
from shaftwatch.recordings.units import conversion_factor, normalise_unit, quantity

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from shaftwatch.recordings.recording import Recording

MAX_LENGTH = 100  # a number and two units
FLOAT32_MAX = 3.4e38
_SIGNALS = ("voltage", "raw counts", "fraction of full scale")
# "16,384" may be a decimal or a group of thousands, so it is not a number here.
_FORM = re.compile(r"(?![1-9]\d{0,2},\d{3}\D)((?:\d*[.,])?\d+(?:e[+-]?\d+)?)\s*([^\d.,].*)", re.I)


@dataclass(frozen=True)
class Sensitivity:
    """One `signal_unit` of the sensor's output stands for `gain` of `unit`."""

    signal_unit: str
    unit: str
    gain: float

    def factor(self, unit: str | None, samples: NDArray[Any]) -> float:
        """What to multiply samples in `unit` (None if unknown) by, to have them in `self.unit`."""
        peak = max(float(samples.max()), -float(samples.min()))
        if unit is None and quantity(self.signal_unit) == "voltage":
            raise InputError("a sensitivity in volts needs the samples' unit: give --unit V or mV")
        if unit is None and self.signal_unit == "counts" and 0 < peak <= 1:
            raise InputError(
                "its samples are fractions, not counts: "
                f"give the sensitivity by full scale, such as '50 {self.unit}/FS'"
            )
        if unit is not None and quantity(unit) != quantity(self.signal_unit):
            raise InputError(
                f"the sensitivity is for samples in {self.signal_unit}, but they are in {unit}"
            )
        factor = self.gain * conversion_factor(unit or self.signal_unit, self.signal_unit)
        if max(peak, 1) * factor > FLOAT32_MAX:
            raise InputError("the sensitivity makes the samples too large for float32")
        return factor


def parse_sensitivity(text: str) -> Sensitivity:
    """Reads "100 mV/g", "16384 counts/g" or "0.061 mg/LSB". In "50 g/FS", FS is full scale."""
    if len(text) <= MAX_LENGTH and (form := _FORM.fullmatch(text.strip())):
        size = float(form[1].replace(",", "."))
        parts = [part.strip("()[] ") for part in re.split(r"/|\bper\b", form[2])]
        signals = [i for i, part in enumerate(parts) if quantity(part) in _SIGNALS]
        if 0 < size < math.inf and len(parts) > 1 and signals in ([0], [len(parts) - 1]):
            signal_unit = normalise_unit(parts.pop(signals[0]))
            gain = size if signals[0] else 1 / size
            return Sensitivity(signal_unit, normalise_unit("/".join(parts)), gain)
    raise InputError(
        "a sensitivity is a positive number and two units, such as '100 mV/g', "
        f"'16384 counts/g', '0.061 mg/LSB' or, for a WAV file, '50 g/FS'; not {text[:40]!r}"
    )


def calibrate(recording: Recording, sensitivity: str) -> Recording:
    """The recording in the unit that its sensor measures."""
    parsed = parse_sensitivity(sensitivity)
    factor = parsed.factor(recording.unit, recording.samples)
    return replace(recording, samples=recording.samples * factor, unit=parsed.unit)
