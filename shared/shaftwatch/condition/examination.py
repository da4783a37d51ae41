"""Measures a record: everything that is computed from its samples, and nothing that is judged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shaftwatch.condition.bearings import FaultOrders
from shaftwatch.condition.checks import find_clipping, find_gap, find_ski_slope, is_unsteady
from shaftwatch.condition.nameplate import Nameplate
from shaftwatch.condition.speed import Shaft, find_shaft
from shaftwatch.dsp.lines import Lines, find_lines
from shaftwatch.dsp.record import MIN_ENVELOPE_CYCLES, Spectra, Trace, measure_spectra
from shaftwatch.dsp.shape import Shape, measure_shape
from shaftwatch.dsp.spectra import Values
from shaftwatch.dsp.velocity import integrations, is_motion, velocity_power
from shaftwatch.recordings.recording import Recording, Samples
from shaftwatch.recordings.units import degree_k, quantity

# Resolves a defect frequency that lies 1% from the third shaft harmonic. Longer segments only
# let the speed wander across bins.
SEGMENT_TURNS = 64
MIN_SEGMENT_S = 1.0
# The RMS of fewer samples of noise is uncertain by more than 1 dB.
MIN_SAMPLES = 64
# With no speed, a record is measured as if its shaft turned this fast.
_ASSUMED_SHAFT_HZ = 25.0
# Four harmonics of the fastest defect frequency are searched; with no geometry, of this order.
_ASSUMED_TOP_ORDER = 8.0
ENVELOPE_HARMONICS = 4.2
SPECTRUM_HARMONICS = 20
ISO_TOP_HZ = 1000.0
SHAFT_ORDERS = 10
# A sensor's raw output is vibration of unknown scale. Any other unit is another quantity.
_RAW = ("voltage", "raw counts", "fraction of full scale")


@dataclass(frozen=True, eq=False)
class Channel:
    """`defect` says what is wrong with the data. Clipped or drifting data is still `usable`
    for bearing faults, which can be the cause.

    `lines` are those of the spectrum and `envelope_lines` those of the envelopes. `velocity` is
    its mean square by bin.
    """

    name: str
    mean: float
    rms: float
    shape: Shape
    unsteady: bool
    defect: str | None
    usable: bool
    drifts: bool
    spectra: Spectra
    lines: Lines
    envelope_lines: Lines
    velocity: Values

    @property
    def kurtosis(self) -> float:
        return self.shape.kurtosis


@dataclass(frozen=True, eq=False)
class Examination:
    recording: Recording
    channels: tuple[Channel, ...]
    given_rpm: float | None
    shaft: Shaft | None
    orders: FaultOrders | None

    @property
    def slowest_rate_hz(self) -> float:
        """The least sample rate whose envelopes hold the fastest defect frequency."""
        return 2 * MIN_ENVELOPE_CYCLES * _top_order(self.orders) * (self.given_rpm or 0) / 60

    @property
    def turns(self) -> float:
        return self.recording.duration_s * self.shaft.hz if self.shaft else 0.0


def is_vibration(unit: str | None) -> bool:
    return unit is None or is_motion(unit) or quantity(unit) in _RAW


def examine(recording: Recording, rpm: float | None, nameplate: Nameplate) -> Examination:
    """`rpm` is where the search for the shaft's speed starts."""
    return examine_all([(recording, rpm, nameplate)])[0]


def examine_all(records: Sequence[tuple[Recording, float | None, Nameplate]]) -> list[Examination]:
    """As `examine` for each, and faster, since their channels are transformed together."""
    setups = [_Setup(*record) for record in records]
    waves = [[_Wave(setup, samples) for samples in setup.recording.samples.T] for setup in setups]
    spectra = iter(measure_spectra([wave.trace for own in waves for wave in own]))
    examinations = []
    for setup, own in zip(setups, waves, strict=True):
        channels = tuple(
            _channel(name, setup, wave, next(spectra))
            for name, wave in zip(setup.recording.channels, own, strict=True)
        )
        usable, given_hz = [channel for channel in channels if channel.usable], setup.given_hz
        shaft = Shaft(given_hz) if given_hz else None
        if given_hz and usable:
            lines, envelopes = [c.lines for c in usable], [c.envelope_lines for c in usable]
            shaft = find_shaft(given_hz, lines, envelopes, usable[0].spectra.bin_hz)
        examinations.append(Examination(setup.recording, channels, setup.rpm, shaft, setup.orders))
    return examinations


def _top_order(orders: FaultOrders | None) -> float:
    return max(orders.bpfi, 2 * orders.bsf) if orders else _ASSUMED_TOP_ORDER


class _Setup:
    """What a record's channels share."""

    def __init__(self, recording: Recording, rpm: float | None, nameplate: Nameplate) -> None:
        self.recording, self.rpm, self.vibration = recording, rpm, is_vibration(recording.unit)
        self.given_hz = rpm / 60 if rpm and self.vibration else None
        self.shaft_hz = self.given_hz or _ASSUMED_SHAFT_HZ
        self.orders, self.teeth = nameplate.orders(), nameplate.teeth or 0
        self.top_order = _top_order(self.orders)


class _Wave:
    """What one channel's samples show before any transform."""

    def __init__(self, setup: _Setup, samples: Samples) -> None:
        recording, vibration, shaft_hz = setup.recording, setup.vibration, setup.shaft_hz
        samples = np.ascontiguousarray(samples)
        low, high = float(samples.min()), float(samples.max())
        # In these units no square overflows or vanishes, whatever the record holds.
        middle, scale = (high + low) / 2, max((high - low) / 2, 1e-30)
        centred = samples - np.float32(middle)
        centred /= np.float32(scale)
        offset = centred.sum() / len(centred)
        centred -= offset
        variance, self.shape = measure_shape(centred)
        self.mean, self.rms = middle + float(offset) * scale, math.sqrt(variance) * scale
        self.unsteady = vibration and is_unsteady(centred)
        self.trace = Trace(
            centred,
            scale,
            recording.sample_rate_hz,
            max(SEGMENT_TURNS / shaft_hz, MIN_SEGMENT_S) if vibration else recording.duration_s,
            ENVELOPE_HARMONICS * setup.top_order * shaft_hz if vibration else 0,
        )
        self.clipping = self.broken = None
        self.checked = False
        if low == high and not degree_k(recording.unit):
            self.broken = f"flat line: every sample is {low:.4g}"
        elif vibration and len(samples) < MIN_SAMPLES:
            self.broken = (
                f"too short for any judgement: {len(samples)} samples, "
                f"where {MIN_SAMPLES} are needed"
            )
        elif vibration:
            self.checked, self.clipping = True, find_clipping(samples, low, high)
            self.broken = None if self.clipping else find_gap(samples, recording.sample_rate_hz)


def _channel(name: str, setup: _Setup, wave: _Wave, spectra: Spectra) -> Channel:
    unit, shaft_hz = setup.recording.unit, setup.shaft_hz
    bin_hz, averages = spectra.bin_hz, spectra.averages
    top_hz = max(SPECTRUM_HARMONICS * setup.top_order, 3 * setup.teeth + 4) * shaft_hz
    velocity = velocity_power(spectra, unit, max(ISO_TOP_HZ, (SHAFT_ORDERS + 1) * shaft_hz))
    slope = None
    if wave.checked and integrations(unit) == 1:
        slope = find_ski_slope(spectra, velocity, is_motion(unit), setup.given_hz)
    return Channel(
        name=name,
        mean=wave.mean,
        rms=wave.rms,
        shape=wave.shape,
        unsteady=wave.unsteady,
        defect=wave.broken or wave.clipping or slope,
        usable=not wave.broken,
        drifts=bool(slope),
        spectra=spectra,
        lines=find_lines(spectra.power[: int(top_hz / bin_hz) + 4], bin_hz, averages, shaft_hz),
        # Wide enough that the hump of a ball fault does not lift its own floor.
        envelope_lines=find_lines(spectra.envelopes, bin_hz, averages, 3 * shaft_hz),
        velocity=velocity,
    )
