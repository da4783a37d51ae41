"""Works through each notifier's queue, in order, and tries again until it is delivered."""

import logging
import threading
import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, exists, select

from shaftwatch.errors import ShaftwatchError
from shaftwatch_services.monitor.notifications import messages, webhooks
from shaftwatch_services.monitor.notifications.queue import Notice
from shaftwatch_services.monitor.tables import notices, notifiers
from shaftwatch_services.runtime.database import Database

_LOOK_S = 0.5
FIRST_RETRY_S, LAST_RETRY_S = 1.0, 600.0
# Longer than a delivery can take. After a crash, the queue goes on when this is over.
LEASE_S = 60
# So many notices fit in a message that a person will read.
MAX_DIGEST = 20

log = logging.getLogger(__name__)


def deliver(notifier: Row[Any], oldest: Sequence[Notice], dashboard: str | None) -> int:
    """Send one message, and return how many of these notices it held."""
    if notifier.kind == "apprise":
        return messages.send(notifier.url, oldest, dashboard)
    webhooks.post(notifier.url, notifier.secret, oldest[0])
    return 1


class Courier:
    """Each notifier has a thread while it has work, so one that hangs holds up no other."""

    def __init__(self, database: Database, dashboard: str | None) -> None:
        self._database, self._dashboard = database, dashboard

    def step(self) -> None:
        time.sleep(_LOOK_S)
        for notifier in self.claim(time.time()):
            threading.Thread(target=self.drain, args=[notifier], daemon=True).start()

    def claim(self, now: float) -> Sequence[Row[Any]]:
        due = notifiers.c.next_at <= now, exists().where(notices.c.notifier == notifiers.c.id)
        with self._database.read() as connection:
            if not connection.scalar(select(notifiers.c.id).where(*due).limit(1)):
                return []
        with self._database.write() as connection:
            lease = notifiers.update().where(*due).values(next_at=now + LEASE_S)
            return connection.execute(lease.returning(notifiers)).all()

    def drain(self, notifier: Row[Any]) -> None:
        oldest = select(notices).filter_by(notifier=notifier.id).order_by(notices.c.id)
        change, failures = notifiers.update().filter_by(id=notifier.id), notifier.failures
        try:
            while True:
                with self._database.read() as connection:
                    rows = connection.execute(oldest.limit(MAX_DIGEST)).all()
                if not rows:
                    break
                some = [Notice.model_validate_json(row.notice) for row in rows]
                rows = rows[: deliver(notifier, some, self._dashboard)]
                now, failures = time.time(), 0
                sent = {"last_sent_at": now, "next_at": now + LEASE_S}
                with self._database.write() as connection:
                    connection.execute(notices.delete().where(notices.c.id.in_(r.id for r in rows)))
                    connection.execute(change.values(failures=0, problem=None, **sent))
            outcome: dict[str, object] = {"next_at": 0}
        except Exception as error:
            # Another's message could quote the address.
            problem = str(error) if isinstance(error, ShaftwatchError) else type(error).__name__
            if problem != notifier.problem:
                log.warning("notifier %r: %s", notifier.name, problem)
            wait_s = min(FIRST_RETRY_S * 2 ** min(failures, 20), LAST_RETRY_S)
            outcome = {
                "next_at": time.time() + wait_s,
                "failures": failures + 1,
                "problem": problem,
            }
        with self._database.write() as connection:
            connection.execute(change.values(outcome))
