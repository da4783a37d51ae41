"""The defect frequencies of a rolling bearing whose inner ring turns with the shaft."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from shaftwatch.errors import InputError


@dataclass(frozen=True)
class FaultOrders:
    """Defect frequencies in multiples of shaft speed. `bsf` is not doubled."""

    bpfo: float
    bpfi: float
    bsf: float
    ftf: float


def fault_orders(
    balls: int, ball_mm: float, pitch_mm: float, slip: float = 0.0, contact_angle_deg: float = 0.0
) -> FaultOrders:
    """The orders of a bearing whose cage lags pure rolling by the fraction `slip`.

    `balls` counts the balls or rollers of one row. Only the ratio of the diameters matters.
    """
    ratio = ball_mm / pitch_mm
    radial_ratio = ratio * math.cos(math.radians(contact_angle_deg))
    cage = (1 - slip) * (1 - radial_ratio) / 2
    return FaultOrders(
        bpfo=balls * cage, bpfi=balls * (1 - cage), bsf=cage * (1 + radial_ratio) / ratio, ftf=cage
    )


# Published figures only; docs/bearings.md gives the source of each.
CATALOGUE: Mapping[str, FaultOrders] = {
    "6203": fault_orders(8, 0.2656, 1.122),  # inches
    "6204": FaultOrders(3.052, 4.948, 1.992, 0.382),
    "6205": fault_orders(9, 0.3126, 1.537),  # inches
    "6206": FaultOrders(3.568, 5.432, 2.311, 0.396),
    "6207": FaultOrders(3.565, 5.435, 2.303, 0.396),
    "6305": FaultOrders(2.574, 4.426, 1.758, 0.368),
    "6306": FaultOrders(3.054, 4.946, 1.995, 0.382),
    "ER-16K": fault_orders(9, 7.9375, 38.5),
    "UER204": fault_orders(8, 7.92, 34.55),
    "ZA-2115": fault_orders(16, 0.331, 2.815, contact_angle_deg=15.17),  # inches
    # Timken's wide-inner-ring bearings, by basic outer-ring size.
    "202K": FaultOrders(3.125, 4.875, 2.175, 0.391),
    "203K": FaultOrders(3.053, 4.947, 1.994, 0.382),
    "204K": FaultOrders(3.052, 4.948, 1.992, 0.382),
    "205K": FaultOrders(3.574, 5.426, 2.328, 0.397),
    "206K": FaultOrders(3.568, 5.432, 2.311, 0.396),
    "207K": FaultOrders(3.565, 5.435, 2.303, 0.396),
    "208K": FaultOrders(3.547, 5.453, 2.256, 0.394),
    "209K": FaultOrders(3.621, 5.379, 2.461, 0.402),
    "210K": FaultOrders(4.093, 5.907, 2.665, 0.409),
    "211K": FaultOrders(4.078, 5.922, 2.620, 0.408),
    "212K": FaultOrders(4.066, 5.934, 2.584, 0.407),
    "213K": FaultOrders(4.099, 5.901, 2.685, 0.410),
    "214K": FaultOrders(4.104, 5.896, 2.702, 0.410),
}

MIN_ELEMENTS = 3  # fewer cannot centre a shaft
MAX_ELEMENTS = 1000  # keeps the race orders within what a profile accepts
MIN_DIAMETER_RATIO = 0.001  # does the same for BSF
MAX_SUFFIXES = 6  # more than a label carries; bounds the backtracking
MAX_TEXT = 64  # longer than any designation; bounds the messages

# Both lists say what is known to be harmless, so an unfamiliar mark is refused and never dropped:
# a prefix can name another type (NU) and a suffix another inner design (E, ETN9).
_MAKER = "FAFNIR|FAG|INA|KOYO|LDK|MB|NACHI|NSK|NTN|REXNORD|SKF|SNR|TIMKEN"
_OUTER_FEATURE = (
    "2?(?:Z|ZR|RZ|RS|RS1|RSH|RSL|RSR|HRS|RU|NSE|NSE9|NKE)|ZZ|ZZE|DDU?|DU|VV|LL[BHU]"  # closures
    "|C[2-5MN]|P[056]"  # clearance and tolerance classes
    "|NR?|JEM"  # snap ring; SKF's electric-motor grade
)
_GAP = r"[ ./\N{EN DASH}-]*"
_HARMLESS_SUFFIXES = re.compile(f"(?:{_GAP}(?:{_OUTER_FEATURE}|{_MAKER})){{0,{MAX_SUFFIXES}}}")
_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+))"
_TIMES = " ?[X*\N{MULTIPLICATION SIGN}] ?"
_DIMENSIONS = re.compile(
    f"{_NUMBER}{_TIMES}{_NUMBER}{_TIMES}{_NUMBER}(?:{_TIMES}{_NUMBER}\N{DEGREE SIGN}?)?"
)
_WAY_OUT = (
    "give its dimensions as ELEMENTSxDIAMETERxPITCH[xANGLE], such as 9x7.94x39.04, "
    "or use --fault-orders BPFO,BPFI,BSF,FTF"
)


@lru_cache(maxsize=1024)
def bearing_orders(text: str) -> FaultOrders:
    """The orders for a designation, such as `SKF 6205-2RS`, or dimensions, such as `9x7.94x39.04`.

    Dimensions are the number of elements, their diameter and the pitch diameter in any one unit,
    then optionally the contact angle in degrees.
    """
    typed = " ".join(text.upper().split())
    if len(typed) > MAX_TEXT:
        raise _refusal(text, "is too long for a designation")
    if dimensions := _DIMENSIONS.fullmatch(typed):
        return _from_dimensions(text, *map(float, dimensions.groups("0")))
    if re.match(_NUMBER + _TIMES + _NUMBER, typed):
        raise _refusal(text, "is not three or four plain numbers joined by x")
    return _from_designation(text, typed)


def _from_dimensions(
    text: str, elements: float, diameter: float, pitch: float, angle_deg: float
) -> FaultOrders:
    if not elements.is_integer() or not MIN_ELEMENTS <= elements <= MAX_ELEMENTS:
        raise _refusal(text, f"needs a whole number of elements, {MIN_ELEMENTS} to {MAX_ELEMENTS}")
    if not 0 < diameter < pitch:
        raise _refusal(text, "needs an element diameter above 0 and below the pitch diameter")
    if diameter < MIN_DIAMETER_RATIO * pitch:
        raise _refusal(text, "has elements too small for its pitch diameter in the same unit")
    if not 0 <= angle_deg <= 90:
        raise _refusal(text, "needs a contact angle of 0 to 90 degrees")
    if diameter > pitch * math.sin(math.pi / elements):  # the chord between neighbours' centres
        raise _refusal(text, "has more elements than fit in one row on its pitch circle")
    return fault_orders(int(elements), diameter, pitch, contact_angle_deg=angle_deg)


def _from_designation(text: str, typed: str) -> FaultOrders:
    for name, orders in CATALOGUE.items():
        parts = _GAP.join(re.findall(r"\d+|[A-Z]+", name))
        found = re.fullmatch(f"(?:(?:{_MAKER}){_GAP})*{parts}(.*)", typed)
        if not found:
            continue
        if name == "6204" and "SNR" in typed:
            raise _refusal(text, "is made with either 7 or 8 balls")
        if _HARMLESS_SUFFIXES.fullmatch(found[1]):
            return orders
        if not found[1][0].isdigit():  # a further digit makes it another number
            raise _refusal(text, f"has a suffix that may mean another inner design than {name}'s")
    raise _refusal(text, "is not in the catalogue")


def _refusal(text: str, cause: str) -> InputError:
    return InputError(f"bearing {text[:MAX_TEXT]!r} {cause}: {_WAY_OUT}")
