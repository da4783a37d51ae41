"""Sends the outbox to the monitor, in order."""

import threading
import time
from base64 import b64encode
from collections.abc import Callable

from sqlalchemy import func, select

from shaftwatch.messages.envelope import Signer
from shaftwatch.messages.results import MAX_BATCH_RESULTS, Seal
from shaftwatch_services.edge.keys import next_seal
from shaftwatch_services.edge.tables import outbox, sealing
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.database import Database

# Under load, results gather for this long, so that a batch's signature and commits are shared.
_GATHER_S = 0.1


class Uplink:
    def __init__(self, database: Database, monitor: Client, signer: Callable[[], Signer]) -> None:
        self._database, self._monitor, self._signer = database, monitor, signer
        self._waiting = threading.Event()
        self._waiting.set()
        with database.write() as connection:
            # Each start is a new epoch, so that a restored backup uses no number twice.
            epoch = func.max(sealing.c.epoch + 1, time.time_ns() // 1000)
            connection.execute(sealing.update().values(epoch=epoch, seq=0))

    def wake(self) -> None:
        self._waiting.set()

    def step(self) -> None:
        self._waiting.wait()
        self._waiting.clear()
        try:
            sent = self._send_batch()
        except Exception:
            self.wake()
            raise
        if sent == MAX_BATCH_RESULTS:
            self.wake()
        else:
            time.sleep(_GATHER_S)

    def _send_batch(self) -> int:
        """Rows go only after the monitor has answered that it has stored them."""
        with self._database.read() as connection:
            oldest = select(outbox).order_by(outbox.c.id).limit(MAX_BATCH_RESULTS)
            rows = connection.execute(oldest).all()
            number = next_seal(connection)
        if rows:
            results = [row.result for row in rows]
            # The key is read last: the old one seals nothing that was made after a rotation.
            seal = Seal.over(results, number.epoch, number.seq).sign(self._signer())
            batch = {"results": results, "seal": b64encode(seal).decode()}
            self._monitor.json("POST", "/api/v1/edges/batches", json=batch)
            with self._database.write() as connection:
                connection.execute(outbox.delete().where(outbox.c.id <= rows[-1].id))
                connection.execute(sealing.update().values(seq=sealing.c.seq + 1))
        return len(rows)
