"""What makes a link usable, and what is known of its radio."""

from pydantic import BaseModel, Field

# The network gives a chance for each of so many steps ahead.
MAX_STEPS = 16


class LinkLimits(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """A step is usable if every metric that can be measured is within its limit."""

    step_s: float = Field(
        30, ge=1, le=86_400, description="A step lasts this long, or until five packets were due."
    )
    steps: int = Field(4, ge=1, le=MAX_STEPS, description="N: how many steps the chance covers.")
    confidence: float = Field(0.9, ge=0.5, lt=1, description="One minus delta.")
    max_packet_error_rate: float = Field(0.2, ge=0.001, lt=1)
    max_delay_s: float = Field(2, ge=0.001, le=1e6, description="For the mean over a step.")
    min_throughput_bps: float | None = Field(None, ge=1e-6, le=1e12, examples=[None])
    max_utilisation: float | None = Field(None, ge=1e-6, le=1, examples=[None])
    max_energy_nj_per_bit: float | None = Field(None, ge=1e-6, le=1e12, examples=[None])
    tx_power_dbm: float | None = Field(
        None, ge=-60, le=60, description="Where packets do not say.", examples=[None]
    )
    payload_bytes: int | None = Field(
        None, ge=1, le=2**30, description="Where packets do not say.", examples=[None]
    )
    bit_rate_bps: float = Field(
        250_000, ge=1, le=1e12, description="The radio's. The default is IEEE 802.15.4's."
    )
