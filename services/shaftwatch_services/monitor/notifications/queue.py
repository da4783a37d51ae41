"""Puts a notice in the queue of each notifier that wants it."""

import secrets
from typing import Literal

from pydantic import AwareDatetime, BaseModel
from sqlalchemy import Connection, select

from shaftwatch_services.monitor.alarms.policy import rank
from shaftwatch_services.monitor.alarms.schemas import Alarm
from shaftwatch_services.monitor.tables import notices, notifiers

News = Literal["raised", "escalated", "reminder", "returned", "closed"]


class Notice(BaseModel):
    """A webhook's body. `id` stays the same when it is sent again."""

    id: str
    type: str
    timestamp: AwareDatetime
    detail: str
    alarm: Alarm | None

    @staticmethod
    def make(type_: str, now: float, detail: str, alarm: Alarm | None) -> Notice:
        fields = {"id": secrets.token_hex(16), "type": type_, "timestamp": now}
        return Notice.model_validate(fields | {"detail": detail, "alarm": alarm})


def enqueue(connection: Connection, news: News, alarm: Alarm, detail: str, now: float) -> None:
    """An edge belongs to no site, so its alarms go to all."""
    text = Notice.make(f"alarm.{news}", now, detail, alarm).model_dump_json()
    rows = [
        {"notifier": row.id, "notice": text}
        for row in connection.execute(select(*notifiers.c["id", "site", "min_severity"]))
        if rank(alarm.severity) >= rank(row.min_severity)
        and (row.site is None or alarm.site in (None, row.site))
    ]
    if rows:
        connection.execute(notices.insert(), rows)
