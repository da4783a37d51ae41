"""Tells the monitor how the edge itself is doing."""

import time
from collections.abc import Callable

from shaftwatch.messages.envelope import Signer
from shaftwatch.messages.results import EdgeReport
from shaftwatch_services.edge import counters, results
from shaftwatch_services.edge.receiver import Receiver
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.database import Database

_LOOK_S = 1.0
# An unchanged report still goes this often, to show that the edge is alive.
_HEARTBEAT_S = 10.0


class Reporter:
    def __init__(
        self,
        database: Database,
        monitor: Client,
        signer: Callable[[], Signer],
        receiver: Receiver,
        problems: Callable[[], list[str]],
    ) -> None:
        self._database, self._monitor, self._signer = database, monitor, signer
        self._receiver, self._problems = receiver, problems
        self._sent: object = None
        self._sent_at = 0.0

    def step(self) -> None:
        time.sleep(_LOOK_S)
        receiver, problems = self._receiver, self._problems()
        connected, ledger_size = receiver.connected, receiver.ledger_size
        revision = receiver.gateway.revision
        with self._database.read() as connection:
            backlog = results.backlog(connection)
            # Reading every device's counters is the costly part, so it waits for a change.
            counted = counters.grand_total(connection)
            news = (connected, ledger_size, revision, problems, backlog, counted)
            if news == self._sent and time.monotonic() - self._sent_at < _HEARTBEAT_S:
                return
            totals, devices = counters.load(connection)
        report = EdgeReport(
            connected=connected,
            backlog=backlog,
            ledger_size=ledger_size,
            revision=revision,
            problems=problems,
            frames=totals,
            devices=devices,
        )
        self._monitor.request("POST", "/api/v1/edges/reports", content=report.sign(self._signer()))
        self._sent, self._sent_at = news, time.monotonic()
