"""What an analyst looks at in one channel, taken from what the assessment measured."""

from dataclasses import dataclass

import numpy as np

from shaftwatch.condition.bearing_faults import defects
from shaftwatch.condition.examination import SHAFT_ORDERS, Channel, Examination
from shaftwatch.condition.impacts import HARMONICS, Families, Family
from shaftwatch.condition.severity import LOW_HZ
from shaftwatch.condition.states import Fault
from shaftwatch.dsp.spectra import Values
from shaftwatch.dsp.velocity import FIRST_BIN, gives_velocity

# A Hann window puts two thirds of a line's power in its highest bin.
_LINE_POWER = 1.5
_LOWEST_ORDER = 0.25
_TIMES = "\N{MULTIPLICATION SIGN}"
_SYMBOLS: dict[Fault, str] = {
    "outer_race": "BPFO",
    "inner_race": "BPFI",
    "ball": f"2{_TIMES}BSF",
    "cage": "FTF",
}


@dataclass(frozen=True)
class Mark:
    """A cursor. `kind` is `shaft` or a bearing's fault, and `named` says that it was diagnosed."""

    hz: float
    label: str
    kind: str
    named: bool = False
    sideband: bool = False


@dataclass(frozen=True, eq=False)
class Curve:
    """`values` are `step` apart from 0: in seconds for the waveform, in Hz for a spectrum."""

    title: str
    unit: str
    step: float
    values: Values
    cursors: tuple[Mark, ...] = ()


def waveform(examination: Examination, index: int) -> Curve:
    """About the mean."""
    recording = examination.recording
    samples = recording.samples[:, index].astype(np.float64) - examination.channels[index].mean
    return Curve("Waveform", recording.unit or "", 1 / recording.sample_rate_hz, samples)


def spectrum(examination: Examination, index: int) -> Curve | None:
    """RMS amplitudes over the whole band, in the record's unit."""
    channel, unit = examination.channels[index], examination.recording.unit
    return _lines("Spectrum", unit or "", channel.spectra.power, examination, channel)


def velocity(examination: Examination, index: int) -> Curve | None:
    channel = examination.channels[index]
    if not gives_velocity(examination.recording.unit):
        return None
    return _lines("Velocity spectrum", "mm/s", channel.velocity, examination, channel)


def _lines(
    title: str, unit: str, power: Values, examination: Examination, channel: Channel
) -> Curve | None:
    if not channel.usable or len(channel.velocity) <= FIRST_BIN:
        return None
    shaft, bin_hz = examination.shaft, channel.spectra.bin_hz
    amplitudes = np.sqrt(_LINE_POWER * power)
    # Drift would dwarf every line. The cage's is the lowest that matters.
    low_hz = min(LOW_HZ, _LOWEST_ORDER * shaft.hz) if shaft else LOW_HZ
    amplitudes[: max(round(low_hz / bin_hz), FIRST_BIN)] = 0
    orders = range(1, SHAFT_ORDERS + 1)
    marks = [Mark(n * shaft.hz, f"{n}{_TIMES}", "shaft") for n in orders] if shaft else []
    return Curve(title, unit, bin_hz, amplitudes, tuple(marks))


def envelope(examination: Examination, index: int, fault: Fault | None) -> Curve | None:
    """The depth of modulation in the band that best shows the named fault, or any impacts."""
    channel, shaft = examination.channels[index], examination.shaft
    spectra = channel.spectra
    if not channel.usable or not spectra.bands:
        return None
    families = Families(channel.envelope_lines, spectra)
    shown: Family | None = families.deepest(families.harmonics >= 2)
    marks = [Mark(shaft.hz, f"1{_TIMES}", "shaft")] if shaft else []
    if shaft and examination.orders:
        for defect in defects(examination.orders):
            hz, kind, named = defect.order * shaft.hz, defect.fault, defect.fault == fault
            among = defect.covers(families.hz, shaft) & ~shaft.owns(families.hz, spectra.bin_hz)
            if named and (family := families.deepest(among)):
                shown, hz = family, family.hz
            harmonics = HARMONICS[: 1 if kind == "cage" and not named else None].tolist()
            marks += [Mark(n * hz, _SYMBOLS[kind] * (n == 1), kind, named) for n in harmonics]
            if named and defect.sideband_order:
                sides = (hz + side * defect.sideband_order * shaft.hz for side in (-2, -1, 1, 2))
                marks += [Mark(side, "", kind, named, sideband=True) for side in sides]
    row = shown.band if shown else 0
    band = spectra.bands[row]
    depths = np.sqrt(2 * _LINE_POWER * spectra.envelopes[row].astype(np.float64))
    title = f"Envelope spectrum, {band.low_hz:.0f} to {band.high_hz:.0f} Hz"
    return Curve(title + ", whitened" * band.whitened, "", spectra.bin_hz, depths, tuple(marks))
