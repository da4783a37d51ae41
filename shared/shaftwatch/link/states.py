"""A link's health, as it travels beside a machine's. Neither has any say in the other."""

from typing import Literal

from pydantic import BaseModel, Field

LinkStatus = Literal["good", "fair", "poor", "learning", "unknown", "silent"]


class LinkHealth(BaseModel, frozen=True, allow_inf_nan=False):
    """The metrics are those of the latest step. Null is one that the packets do not show."""

    status: LinkStatus
    advice: str | None = Field(None, description="Null while it is good.", examples=[None])
    probability: float | None = Field(
        None, description="That the next `steps` steps all stay within limits.", examples=[0.98]
    )
    steps: int = Field(examples=[4])
    holds_steps: int | None = Field(
        None, description="The most steps that hold with the set confidence.", examples=[16]
    )
    step_s: float = Field(description="How long this device's steps last.", examples=[30])
    packet_error_rate: float | None = Field(None, examples=[0.02])
    throughput_bps: float | None = Field(None, description="Repeats left out.", examples=[640])
    delay_s: float | None = Field(None, examples=[0.12])
    utilisation: float | None = Field(None, description="The share of time that the radio is busy.")
    energy_nj_per_bit: float | None = Field(None, description="Radiated, for each useful bit.")
    sends_per_packet: float | None = Field(
        None, description="Losses, repeats and retries included.", examples=[1.02]
    )
    rssi_dbm: float | None = Field(None, examples=[-71])
    model: str = Field(examples=["link-starter@1"])

    def silenced(self) -> LinkHealth:
        """What is left of it once the device has gone stale."""
        advice = (
            f"Nothing arrives, and the link was {self.status}: check the power and the gateway."
        )
        ended = {"status": "silent", "advice": advice, "probability": None, "holds_steps": None}
        return self.model_copy(update=ended)
