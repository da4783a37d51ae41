"""The words and fields in which a machine's condition is told."""

from typing import Annotated, Literal, get_args

from pydantic import BaseModel, Field

# Most urgent first.
Status = Literal[
    "critical", "warning", "sensor_fault", "watch", "stale", "learning", "stopped", "healthy"
]
STATUSES: tuple[Status, ...] = get_args(Status)
NEEDS_ATTENTION = STATUSES[: STATUSES.index("learning")]

NamedFault = Literal[
    "outer_race", "inner_race", "ball", "cage", "unbalance", "misalignment", "looseness", "gear"
]
Fault = Literal["none", NamedFault, "unclear"]

Zone = Literal["A", "B", "C", "D"]


def _absent(value: object) -> bool:
    return value is None


class State(BaseModel, frozen=True):
    """What SAM reads: one of its model's labels, or `unknown`."""

    label: str = Field(examples=["outer_race"])
    probability: float = Field(examples=[0.98])


class NamedState(State, frozen=True):
    """A model of ordered classes also gives the measurement that its label stands for."""

    value: float | None = Field(None, exclude_if=_absent, examples=[7.5])
    unit: str | None = Field(None, exclude_if=_absent, examples=["µm"])


class ForecastStep(NamedState, frozen=True):
    """What SAM reads in SPM's prediction, one step further on."""

    scale: Literal["waveform"] = "waveform"
    ahead_s: float = Field(description="From the end of the record.", examples=[0.04])
    status: Status


class TrendStep(State, frozen=True):
    """The likeliest status so far ahead, read in the forecast of the condition indicators."""

    scale: Literal["trend"] = "trend"
    ahead_s: float = Field(description="Real time, stops included.", examples=[86400])
    status: Status
    indicators_db: dict[str, tuple[float, float, float]] = Field(
        description="The 10th, 50th and 90th percentiles.", examples=[{"rms": [6.1, 7.4, 9.8]}]
    )


class RemainingLife(BaseModel, frozen=True):
    """The 10th, 50th and 90th percentiles of the running time to failure."""

    low: float
    median: float
    high: float


class Driver(BaseModel, frozen=True):
    name: str = Field(examples=["kurtosis"])
    share: float


class Moment(BaseModel, frozen=True):
    ago_s: float = Field(description="In running time.")
    share: float


class Risk(BaseModel, frozen=True):
    """The chance of failure within a horizon and, once that is a tenth, what drove it."""

    fault: Fault | None = Field(description="The fault that is meant. Null is any.")
    horizon_s: float = Field(description="In running time.", examples=[604800])
    probability: float = Field(examples=[0.35])
    features: list[Driver] = []
    moments: list[Moment] = []


class Projection(BaseModel, frozen=True):
    """Where a straight line through a level's recent rise leads. It is not a remaining life."""

    status: Status = Field(description="What the limit raises.", examples=["warning"])
    limit: float = Field(description="In the signal's unit.", examples=[4.5])
    ahead_s: float = Field(description="In running time.", examples=[260000])


class SignalReading(BaseModel, frozen=True):
    """One signal of a sensor that sends summaries. Until it is judged, it has no baseline."""

    name: str = Field(examples=["temperature"])
    value: float | None = Field(description="Null if what was sent is unusable.", examples=[71.5])
    unit: str | None = Field(examples=["°C"])
    age_s: float = Field(0, description="Above 0 if the value is from an earlier message.")
    baseline: float | None = Field(None, description="Its usual value.", examples=[52.1])
    deviation: float | None = Field(
        None, description="From the baseline, in the signal's usual spreads.", examples=[7.8]
    )
    share: float | None = Field(
        None, description="Its part in the anomaly, or 0 if there is none.", examples=[0.85]
    )
    projection: Projection | None = Field(None, exclude_if=_absent)


class Verdict(BaseModel, frozen=True):
    status: Status = Field(examples=["warning"])
    fault: Fault | None = Field(
        None, description="Null when it could not be judged.", examples=["outer_race"]
    )
    evidence: list[str] = Field(
        examples=[["outer race: 107.4 Hz (order 3.59) with 3 harmonics, 18 dB above the floor"]]
    )
    advice: str | None = Field(None, examples=["Plan to replace the bearing."])
    velocity_rms_mm_s: float | None = Field(
        None, description="The highest channel's, over ISO 10816-3's band.", examples=[3.1]
    )
    iso_zone: Zone | None = Field(
        None, description="Null without an ISO group or own limits.", examples=["C"]
    )
    shaft_rpm: float | None = Field(
        None, description="The speed that the signal shows, if it shows one.", examples=[1796.4]
    )
    state: NamedState | None = None
    indicators_db: dict[str, float] | None = Field(
        None, description="Over the baseline's typical level.", examples=[{"rms": 6.5}]
    )
    forecast: list[Annotated[ForecastStep | TrendStep, Field(discriminator="scale")]] = []
    remaining_life_s: RemainingLife | None = Field(
        None, description="Null while nothing is degrading.", examples=[None]
    )
    risk: Risk | None = None
    signals: list[SignalReading] | None = Field(
        None, exclude_if=_absent, description="Only from a summary."
    )
    anomaly_score: float | None = Field(
        None, exclude_if=_absent, description="Of a summary's signals together. 1 is the limit."
    )


class ChannelLevel(BaseModel, frozen=True):
    name: str = Field(examples=["x"])
    rms: float = Field(description="About the mean, in `unit`.", examples=[0.42])
    velocity_rms_mm_s: float | None = Field(None, examples=[3.1])


class Assessment(Verdict, frozen=True):
    """The result for one record."""

    channels: list[ChannelLevel]
    unit: str | None = Field(examples=["g"])
    sample_rate_hz: float | None = Field(description="Null for a summary.", examples=[25600])
    duration_s: float = Field(examples=[1.0])
