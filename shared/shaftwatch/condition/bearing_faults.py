"""Names a bearing's fault from the families in its envelope and in its spectrum.

Healthy bearings modulate their noise too, at the cage's rate and at the rate that balls pass, and
a long record shows that with any certainty. So a family must be deep as well as real.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shaftwatch.condition.bearings import FaultOrders
from shaftwatch.condition.examination import SPECTRUM_HARMONICS, Channel
from shaftwatch.condition.findings import Finding, Level, counted
from shaftwatch.condition.impacts import Families, Family
from shaftwatch.condition.knocks import find_blows
from shaftwatch.condition.speed import UNCONFIRMED_ERROR, Shaft, is_mains, mains_in
from shaftwatch.condition.states import Fault
from shaftwatch.dsp.lines import pick
from shaftwatch.dsp.spectra import Values
from shaftwatch.dsp.velocity import integrations

# The cage turns up to 2% slow when the elements slip, and 3% fast when thrust raises the contact
# angle. A shallow family must lie within CLOSE of its nominal frequency.
CAGE_SLOW, CAGE_FAST = 0.02, 0.03
CLOSE = 0.012
# Depths. Sharp impacts that fill a band have 2 or more, and the healthy rigs that were measured
# have up to 0.5 in their deepest band.
FAINT = 0.2
SHALLOW = 0.35
PLAIN = 0.5
DEEP = 0.6
# An unnamed family must be deeper still when the bearing is known, since it is not the bearing's.
FOREIGN = 0.8
# A sideband or a rival is seldom deeper than the fault's own family, and never by this much.
_DOMINANCE = 0.7
# No bearing has a defect frequency below this, apart from the cage's.
MIN_ORDER = 1.9
# A worn race shakes the housing itself. Its harmonics then hold this share of the acceleration,
# without the strongest of them. Ball passes in a healthy bearing hold a few percent.
_COMB_SHARE = 0.15
_COMB_WARNING_SHARE = 0.3
_COMB_HARMONICS = 5
# A cage that is out of true shows in the spectrum as well as in the envelope: 13 dB high.
_CAGE_HEIGHT = 20.0
# A drive's magnetic pull beats at an even order, raised by the motor's slip of up to 6%.
_MOTOR_SLIP = 0.06
# Blows in step with the shaft alias into families of their own, 20 dB lower or more.
_ALIAS_HEIGHT = 0.01

NAMES: dict[Fault, str] = {
    "outer_race": "outer race",
    "inner_race": "inner race",
    "ball": "rolling element",
    "cage": "cage",
}


@dataclass(frozen=True)
class Defect:
    """Where a fault's lines lie. `gain` is how far they move when the cage's speed does."""

    fault: Fault
    order: float
    gain: float
    sideband_order: float = 0.0

    def window(self, shaft: Shaft) -> tuple[float, float]:
        low, high = sorted((-CAGE_SLOW * self.gain, CAGE_FAST * self.gain))
        error = 0 if shaft.confirmed else UNCONFIRMED_ERROR
        return (1 + low - error) * self.order * shaft.hz, (1 + high + error) * self.order * shaft.hz

    def covers(self, hz: Values, shaft: Shaft) -> NDArray[np.bool_]:
        low_hz, high_hz = self.window(shaft)
        return (hz >= low_hz) & (hz <= high_hz)


def defects(orders: FaultOrders) -> tuple[Defect, Defect, Defect, Defect]:
    """BPFO and BPFI add up to the number of elements, so they move in opposite directions."""
    return (
        Defect("outer_race", orders.bpfo, 1.0),
        Defect("inner_race", orders.bpfi, -orders.bpfo / orders.bpfi, 1.0),
        Defect("ball", 2 * orders.bsf, 1.0, orders.ftf),
        # So few cycles fit a record that their frequency is known less well.
        Defect("cage", orders.ftf, 1.5),
    )


def judge_bearing(
    channel: Channel, unit: str | None, shaft: Shaft, orders: FaultOrders | None, risen: bool
) -> list[Finding]:
    """`risen` says that the channel has grown louder than its baseline, which confirms a fault."""
    lines, bin_hz = channel.envelope_lines, channel.spectra.bin_hz
    in_step = shaft.owns(lines.hz, bin_hz) | is_mains(lines.hz, bin_hz, mains_in(lines, bin_hz))
    families = Families(lines[~in_step], channel.spectra)
    repeating = families.harmonics >= 2
    # A drive's switching tones lie twice its output frequency apart.
    if (magnetic := repeating & _is_magnetic(families.hz / shaft.hz)).any():
        repeating &= ~(magnetic & families.may_be_beats())
    blows = find_blows(channel) if repeating.any() else None
    if blows and shaft.owns(np.array([blows.hz]), bin_hz)[0]:
        repeating &= families.height >= _ALIAS_HEIGHT * lines.height[in_step].max(initial=0)
    rival = families.deepest(repeating & (families.hz > MIN_ORDER * shaft.hz))
    findings = []
    if orders:
        *passes, cage = defects(orders)
        matches = [
            (family, defect)
            for defect in passes
            if (family := families.deepest(repeating & defect.covers(families.hz, shaft)))
            and family.depth >= _DOMINANCE * (rival.depth if rival else 0)
            # A ball's defect shows at twice its spin, so a second harmonic can be a fault's own.
            and families.harmonic_number(family) <= 2
        ]
        if matches:
            family, defect = max(matches, key=lambda match: match[0].depth)
            findings += _judge_family(channel, shaft, family, defect, risen)
        findings += _judge_spectrum(channel, unit, shaft, passes[:2], risen)
        findings += _judge_cage(channel, shaft, families, cage)
    if rival and not any(finding.fault for finding in findings):
        findings += _judge_unmatched(families.fundamental(rival), shaft, orders)
    return findings


def _judge_unmatched(family: Family, shaft: Shaft, orders: FaultOrders | None) -> list[Finding]:
    needed = FOREIGN if orders else DEEP
    if family.depth < needed:
        return []
    text = f"impacts repeat at {family.describe(shaft.hz)}"
    level = Level.alarm(family.depth >= 2 * needed)
    if orders and defects(orders)[-1].covers(np.array([family.hz]), shaft)[0]:
        return [Finding(f"cage: {text}", level, "cage", family.depth)]
    hint = "they match none of the bearing's rates" if orders else "give the bearing to name them"
    return [Finding(f"{text}; {hint}", level, "unclear", family.depth)]


def _judge_family(
    channel: Channel, shaft: Shaft, family: Family, defect: Defect, risen: bool
) -> list[Finding]:
    order = family.hz / shaft.hz
    offset = abs(order / defect.order - 1)
    close = offset < CLOSE * abs(defect.gain) + (0 if shaft.confirmed else UNCONFIRMED_ERROR)
    sidebands = _count_sidebands(channel, family, defect.sideband_order * shaft.hz)
    magnetic = _is_magnetic(np.array([order]))[0]
    if family.depth < FAINT or (defect.fault == "ball" and magnetic and not sidebands):
        return []
    text = f"{NAMES[defect.fault]}: {family.describe(shaft.hz)}"
    if sidebands:
        carrier = "shaft" if defect.fault == "inner_race" else "cage"
        text += f", and {counted(sidebands, 'sideband')} at {carrier} speed"
    if family.depth < (SHALLOW if close or risen else PLAIN):
        return [Finding(f"faint, as in many healthy bearings: {text}")]
    return [Finding(text, Level.alarm(family.depth >= DEEP or risen), defect.fault, family.depth)]


def _is_magnetic(orders: Values) -> NDArray[np.bool_]:
    slip: Values = orders / (2 * np.maximum(orders // 2, 1)) - 1
    return (slip > 0) & (slip < _MOTOR_SLIP)


def _count_sidebands(channel: Channel, family: Family, spacing_hz: float) -> int:
    if not spacing_hz:
        return 0
    wanted = family.hz + spacing_hz * np.array([-2, -1, 1, 2])
    within_hz = 0.5 * channel.spectra.bin_hz + CAGE_FAST * spacing_hz
    return int((channel.envelope_lines.nearest(wanted, within_hz, family.band) >= 0).sum())


def _judge_spectrum(
    channel: Channel, unit: str | None, shaft: Shaft, races: list[Defect], risen: bool
) -> list[Finding]:
    """A worn race gives smooth, exact harmonics, which whitening hides."""
    spectra, lines = channel.spectra, channel.lines
    lines = lines[~(shaft.owns(lines.hz, spectra.bin_hz) | is_mains(lines.hz, spectra.bin_hz))]
    exponent = 2 * (1 - integrations(unit))
    total = spectra.power @ spectra.hz**exponent if exponent else spectra.power.sum()
    shares = lines.power * lines.hz**exponent / total
    if shares.sum() - shares.max(initial=0) < _COMB_SHARE:
        return []
    harmonics, findings = np.arange(1, SPECTRUM_HARMONICS + 1), []
    for race in races:
        rates_hz = np.arange(*race.window(shaft), spectra.bin_hz / SPECTRUM_HARMONICS)
        index = lines.nearest(rates_hz[:, None] * harmonics, 0.6 * spectra.bin_hz)
        found = pick(shares, index)
        spread = found.sum(1) - found.max(1)
        best = spread.argmax()
        # Lines under a hundredth of the family may be there by chance.
        count = int((found[best] > 0.01 * found[best].sum()).sum())
        if spread[best] >= _COMB_SHARE and count >= _COMB_HARMONICS:
            text = (
                f"{NAMES[race.fault]}: {count} harmonics of {rates_hz[best]:.1f} Hz "
                f"(order {rates_hz[best] / shaft.hz:.2f}) hold {found[best].sum():.0%} "
                "of the spectrum's power"
            )
            level = Level.alarm(spread[best] >= _COMB_WARNING_SHARE or risen)
            findings.append(
                Finding(text, level, race.fault, PLAIN * float(spread[best]) / _COMB_SHARE)
            )
    return findings


def _judge_cage(channel: Channel, shaft: Shaft, families: Families, cage: Defect) -> list[Finding]:
    family = families.deepest(cage.covers(families.hz, shaft))
    if not family or family.depth < PLAIN:
        return []
    index = channel.lines.nearest(np.array([family.hz]), 0.5 * channel.spectra.bin_hz)
    if pick(channel.lines.height, index)[0] < _CAGE_HEIGHT:
        return []
    text = f"cage: {family.describe(shaft.hz)}, and a line there in the spectrum too"
    # Every other bearing fault is modulated by the cage, so this one ranks last.
    return [Finding(text, Level.alarm(family.depth >= FOREIGN), "cage")]
