"""The audit trail: who did what, and when. It is written with the change that it records."""

import time

from pydantic import AwareDatetime, BaseModel, Field
from sqlalchemy import Connection

from shaftwatch_services.monitor.tables import events

# Who acts when no person does.
MONITOR = "shaftwatch"


class Event(BaseModel, from_attributes=True):
    at: AwareDatetime = Field(description="By the monitor's clock.")
    by: str = Field(description=f"A token's name, or `{MONITOR}`.", examples=["night shift"])
    action: str = Field(examples=["acknowledged"])
    subject: str = Field(examples=["pump-01"])
    detail: str
    alarm: int | None


def record(
    connection: Connection,
    by: str,
    action: str,
    subject: str,
    detail: str = "",
    alarm: int | None = None,
) -> None:
    row = {"by": by, "action": action, "subject": subject, "detail": detail, "alarm": alarm}
    connection.execute(events.insert(), {"at": time.time(), **row})
