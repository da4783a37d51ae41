"""What the monitor asks of an edge. The edge fetches it, so it needs no open port."""

from typing import ClassVar, Literal

from pydantic import AwareDatetime, BaseModel, Field

from shaftwatch.messages.envelope import Signed

MAX_ORDERS = 200
Action = Literal["inspect", "slow_down", "compensate"]


class Advice(BaseModel, frozen=True):
    """The retained message on the topic of one device and one action."""

    id: int
    did: str
    action: Action
    active: bool
    value: float | None
    unit: str | None
    reason: str
    approved_by: str
    approved_at: AwareDatetime
    expires_at: AwareDatetime


class Order(BaseModel, frozen=True):
    """Publish this advice or, without any, send up the device's next record."""

    id: int
    scid: str
    advice: Advice | None


class OrdersDone(Signed, frozen=True):
    content_type: ClassVar[str] = "application/vnd.shaftwatch.orders-done.v1+cbor"

    ids: list[int] = Field(max_length=MAX_ORDERS)
