"""The steps of an alarm's episode. Each is written with its audit entry and its notices."""

from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, Row, select

from shaftwatch.condition.states import Fault
from shaftwatch.errors import ConflictError, NotFoundError
from shaftwatch_services.monitor import audit
from shaftwatch_services.monitor.alarms.policy import Severity
from shaftwatch_services.monitor.alarms.schemas import (
    Alarm,
    Kind,
    all_alarms,
    is_open,
    name_of,
    placed,
)
from shaftwatch_services.monitor.audit import MONITOR
from shaftwatch_services.monitor.notifications.queue import News, enqueue
from shaftwatch_services.monitor.tables import alarms, events, work_orders
from shaftwatch_services.runtime.directory.view import View

AlarmRow = Row[Any]
# An alarm that comes and goes with nobody looking is announced again only after this much quiet.
QUIET_S = 3600
_AGAIN = "raised_again"
_UNSEEN = {"acknowledged_at": None, "acknowledged_by": None}
_QUIET = ("shelved", "suppressed", "out_of_service")


@dataclass(frozen=True)
class Cause:
    severity: Severity
    evidence: list[str]
    advice: str | None
    fault: Fault | None = None

    def __str__(self) -> str:
        fault = f", {self.fault.replace('_', ' ')}" if self.fault not in (None, "none") else ""
        return "; ".join([self.severity + fault, *self.evidence[:1]])


@dataclass(frozen=True)
class Episodes:
    """For one transaction of `write_in_turn`, which takes place at `now`."""

    connection: Connection
    view: View
    now: float

    def get(self, id_: int) -> AlarmRow:
        row = self.connection.execute(all_alarms.where(alarms.c.id == id_)).first()
        if row is None:
            raise NotFoundError(f"there is no alarm {id_}")
        return row

    def get_open(self, id_: int) -> AlarmRow:
        if (row := self.get(id_)).closed_at is not None:
            raise ConflictError(f"alarm {id_} is closed")
        return row

    def find(self, scid: str, kind: Kind) -> AlarmRow | None:
        query = all_alarms.where(is_open, alarms.c.scid == scid, alarms.c.kind == kind)
        return self.connection.execute(query).first()

    def show(self, row: AlarmRow) -> Alarm:
        return Alarm(**placed(self.view, row))

    def sound(self, scid: str, kind: Kind, cause: Cause, at: float, **fields: object) -> AlarmRow:
        """Begin an episode or, if one is open and has returned to normal, go on with that."""
        row = self.find(scid, kind)
        if row is None:
            new = {"scid": scid, "kind": kind, "raised_at": at, "suppressed": False}
            insert = alarms.insert().values(new | asdict(cause) | fields).returning(alarms.c.id)
            id_ = self.connection.execute(insert).scalar_one()
            if kind == "machine":
                self.open_work_order(id_)
            return self.step(self.get(id_), MONITOR, "raised", str(cause), "raised")
        return row if row.active else self.sound_again(row, cause)

    def sound_again(self, row: AlarmRow, cause: Cause) -> AlarmRow:
        changes = asdict(cause) | {"severity": row.severity, "returned_at": None}
        return self.remind(row, _AGAIN, str(cause), **changes)

    def open_work_order(self, id_: int) -> None:
        self.connection.execute(work_orders.insert(), {"id": id_, "opened_at": self.now})

    def escalate(self, row: AlarmRow, cause: Cause) -> AlarmRow:
        """It was shelved or acknowledged for something less, so neither holds."""
        changes = asdict(cause) | _UNSEEN | {"shelved_until": None, "returned_at": None}
        return self.step(row, MONITOR, "escalated", str(cause), "escalated", **changes)

    def remind(self, row: AlarmRow, action: str, detail: str, **changes: object) -> AlarmRow:
        news: News | None = (
            "reminder" if row.acknowledged_at or not self._lately(row, action) else None
        )
        return self.step(row, MONITOR, action, detail, news, **changes, **_UNSEEN)

    def clear(self, row: AlarmRow, at: float) -> AlarmRow:
        """While it chatters no return is told, so the last word is never a false all-clear."""
        if not row.active:
            return row
        news: News | None = None if self._lately(row, _AGAIN) else "returned"
        changes = {"returned_at": at, "suppressed": False}
        return self._settle(self.step(row, MONITOR, "returned", "", news, **changes))

    def acknowledge(self, row: AlarmRow, by: str, note: str) -> AlarmRow:
        if row.acknowledged_at is not None:
            return self.step(row, by, "noted", note) if note else row
        seen = {"acknowledged_at": self.now, "acknowledged_by": by}
        return self._settle(self.step(row, by, "acknowledged", note, None, **seen))

    def unshelve(self, row: AlarmRow, by: str, note: str) -> AlarmRow:
        """What still stands must be acknowledged anew."""
        changes = {"shelved_until": None} | (_UNSEEN if row.active else {})
        news: News | None = "reminder" if row.active else None
        return self._settle(self.step(row, by, "unshelved", note, news, **changes))

    def close(self, row: AlarmRow, by: str, detail: str, **changes: object) -> AlarmRow:
        changes |= {"closed_at": self.now, "shelved_until": None}
        return self.step(row, by, "closed", detail, "closed" if row.work_order else None, **changes)

    def change_service(self, scid: str, by: str, action: str, note: str) -> None:
        """Write it in the trail of each open episode. One that stands is then announced again."""
        rows = self.connection.execute(all_alarms.where(is_open, alarms.c.scid == scid)).all()
        for row in rows:
            self.step(row, by, action, note, "reminder" if row.active else None)
        if not rows:
            audit.record(self.connection, by, action, name_of(self.view, scid), note)

    def step(
        self,
        row: AlarmRow,
        by: str,
        action: str,
        detail: str,
        news: News | None = None,
        **changes: object,
    ) -> AlarmRow:
        if changes:
            self.connection.execute(alarms.update().filter_by(id=row.id).values(changes))
        audit.record(self.connection, by, action, name_of(self.view, row.scid), detail, row.id)
        row = self.get(row.id)
        if news and row.state not in _QUIET:
            enqueue(self.connection, news, self.show(row), detail, self.now)
        return row

    def _lately(self, row: AlarmRow, action: str) -> bool:
        same = select(events.c.id).filter_by(alarm=row.id, action=action).limit(1)
        return bool(self.connection.scalar(same.where(events.c.at > self.now - QUIET_S)))

    def _settle(self, row: AlarmRow) -> AlarmRow:
        """Back to normal and seen, an episode ends by itself, unless its work order ends it."""
        if row.active or row.acknowledged_at is None or row.work_order:
            return row
        return self.close(row, MONITOR, "back to normal, and acknowledged")
