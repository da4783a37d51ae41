"""What the edge tells Prometheus."""

from collections.abc import Iterator

from prometheus_client import Metric
from sqlalchemy import func, select

from shaftwatch_services.edge import counters, results
from shaftwatch_services.edge.receiver import Receiver
from shaftwatch_services.edge.tables import waveforms
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.metrics import counter, gauge


def measure(database: Database, receiver: Receiver) -> Iterator[Metric]:
    with database.read() as connection:
        frames, backlog = counters.load(connection)[0], results.backlog(connection)
        waiting = connection.execute(select(func.count(waveforms.c.id))).scalar_one()
    yield gauge("broker_connected", "Whether it is subscribed at its broker.", receiver.connected)
    yield gauge("ledger_size", "Leaves of the ledger that it trusts.", receiver.ledger_size)
    yield gauge("backlog_results", "Results that the monitor has not taken yet.", backlog)
    yield gauge("backlog_waveforms", "Waveforms that the monitor has not taken yet.", waiting)
    yield gauge("frames_missing", "Frames skipped in a sequence.", frames.missing)
    yield counter("records", "Records assessed since it started.", receiver.records)
    yield counter("frames_repeated", "Frames that came again.", frames.duplicates)
    yield counter("frames_refused", "Frames that gave no result.", frames.refused, "reason")
