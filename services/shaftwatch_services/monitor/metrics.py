"""What the monitor tells Prometheus. No series is per device: a fleet would make too many."""

from collections import Counter
from collections.abc import Iterator
from typing import get_args

from prometheus_client import Metric
from sqlalchemy import func, select

from shaftwatch_services.monitor.alarms.schemas import State, is_open, state
from shaftwatch_services.monitor.edges import Edges
from shaftwatch_services.monitor.fleet import Floor
from shaftwatch_services.monitor.tables import alarms, latest, notices
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.metrics import counter, gauge


def measure(database: Database, follower: Follower, floor: Floor, edges: Edges) -> Iterator[Metric]:
    fleet, known = floor.fleet(follower.view, 0), edges.all(follower.view)
    with database.read() as connection:
        states = Counter(connection.scalars(select(state).select_from(alarms).where(is_open)))
        waiting = connection.execute(select(func.count(notices.c.id))).scalar_one()
        stored = connection.scalar(select(func.sum(latest.c.records))) or 0
    by_status = {str(status): count for status, count in fleet.counts.items()}
    yield gauge("devices", "Devices that are not revoked.", by_status, "status")
    yield gauge("alarms", "Open alarms.", {s: states[s] for s in get_args(State)}, "state")
    yield gauge("work_orders", "Open work orders.", fleet.work_orders)
    yield gauge("notices_waiting", "Notices that are not delivered yet.", waiting)
    yield gauge("edge_online", "Whether it reports in.", {e.did: e.online for e in known}, "edge")
    yield gauge("edge_backlog", "Results that it holds.", {e.did: e.backlog for e in known}, "edge")
    yield counter("results", "Results that were stored.", float(stored))
    yield counter("edge_frames_refused", "Frames that the edges refused.", fleet.refused, "reason")
