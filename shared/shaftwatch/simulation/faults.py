"""What a healthy machine emits, and what each fault adds to it at severity 1."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from shaftwatch.condition.bearings import FaultOrders
from shaftwatch.simulation.housing import Coupling

FAULTS = (
    "outer_race",
    "inner_race",
    "ball",
    "cage",
    "unbalance",
    "misalignment",
    "looseness",
    "gear",
)
# Kinds of `gear` fault, for a model that is to tell them apart.
TOOTH_FAULTS = ("chipped_tooth", "missing_tooth", "cracked_tooth", "worn_teeth")


@dataclass(frozen=True)
class Impacts:
    """Blows that come `order` times a turn, and pass the load zone `load_order` times a turn."""

    order: float
    peak_g: Coupling
    load_order: float = 0.0
    # Rolling elements slide, so their spacing varies by about 1%.
    # Blows that are tied to the shaft have none.
    jitter: float = 0.0


@dataclass(frozen=True)
class Friction:
    """Random forces that swell `load_order` times a turn."""

    rms_g: Coupling
    load_order: float = 0.0


@dataclass(frozen=True)
class Signature:
    """Sources of vibration at nameplate speed. `tones_mm_s` is RMS velocity by shaft order."""

    tones_mm_s: Mapping[float, float] = field(default_factory=dict)
    impacts: Impacts | None = None
    friction: Friction | None = None


def healthy_signature(teeth: int) -> Signature:
    """Residual unbalance, gear mesh and rolling noise: about 1 mm/s, ISO 10816-3 zone A."""
    return Signature(
        {1: 0.7, 2: 0.25, 3: 0.1, teeth: 0.12, 2 * teeth: 0.025},
        friction=Friction((0.015, 0.025, 0.015)),
    )


def fault_signature(fault: str, orders: FaultOrders, teeth: int) -> Signature:
    """Bearing blows take different paths to the sensor, so each drives the modes differently."""
    # A worn tooth changes the mesh force once a turn: sidebands around each mesh harmonic.
    mesh = {
        float(harmonic * teeth + side): 1.2 / harmonic**1.5 / (1 + abs(side))
        for harmonic in (1, 2, 3)
        for side in range(-2, 3)
    }
    # A loose foot clips the motion, and repeats only every second turn.
    rattle = {half / 2: (1.6 if half % 2 else 4.5) / max(half / 2, 1) for half in range(1, 21)}
    return {
        "none": Signature(),
        "outer_race": Signature(impacts=Impacts(orders.bpfo, (0.3, 3.0, 0.7), jitter=0.01)),
        "inner_race": Signature(impacts=Impacts(orders.bpfi, (0.15, 1.8, 3.2), 1.0, 0.01)),
        # A ball's defect meets both races in each spin, and rides round with the cage.
        "ball": Signature(impacts=Impacts(2 * orders.bsf, (1.0, 1.6, 1.4), orders.ftf, 0.01)),
        # A broken cage rubs all the time, and hardest as its damaged pocket takes the load.
        "cage": Signature({orders.ftf: 1.0}, friction=Friction((0.1, 0.3, 0.5), orders.ftf)),
        "unbalance": Signature({1: 11.0}),
        "misalignment": Signature({1: 1.5, 2: 7.5, 3: 2.2, 4: 1.0}),
        "looseness": Signature(rattle, Impacts(1.0, (0.9, 0.2, 0.05))),
        "gear": Signature(mesh, Impacts(1.0, (0.5, 0.8, 0.2))),
        # A chip strikes lightly and sharply; at a gap, the next tooth takes a heavy blow.
        "chipped_tooth": Signature(_scaled(mesh, 0.3), Impacts(1.0, (0.2, 0.6, 0.5))),
        "missing_tooth": Signature(_scaled(mesh, 1.5), Impacts(1.0, (2.0, 1.6, 0.4))),
        # A crack at the root softens one tooth, which bends more than it strikes.
        "cracked_tooth": Signature(_scaled(mesh, 0.6), Impacts(1.0, (0.25, 0.1, 0.02))),
        # Wear is on every flank alike: mesh harmonics and friction, with no sidebands.
        "worn_teeth": Signature(
            {harmonic * teeth: 0.6 / harmonic for harmonic in (1, 2, 3, 4)},
            friction=Friction((0.04, 0.06, 0.03)),
        ),
    }[fault]


def _scaled(tones_mm_s: Mapping[float, float], factor: float) -> dict[float, float]:
    return {order: factor * level for order, level in tones_mm_s.items()}
