"""The alarms that the passing of time raises: a dead edge, a silent sensor, a shelf that ends."""

import time
from typing import Any

from sqlalchemy import Row, select

from shaftwatch.condition.advice import advise
from shaftwatch.durations import spoken
from shaftwatch.messages.results import MAX_BATCH_RESULTS, EdgeReport
from shaftwatch_services.monitor.alarms.episodes import Cause, Episodes
from shaftwatch_services.monitor.alarms.schemas import all_alarms, is_open
from shaftwatch_services.monitor.alarms.watching import report_trouble
from shaftwatch_services.monitor.audit import MONITOR
from shaftwatch_services.monitor.holdings import OFFLINE_AFTER_S
from shaftwatch_services.monitor.tables import alarms, latest, out_of_service, reports, watches
from shaftwatch_services.monitor.work import advisories
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.directory.follower import Follower

_LOOK_S = 2.0
STUCK_AFTER_S = 300
# A sensor that sends in bursts is not silent between them, whatever its profile says.
_MISSED_RECORDS = 3
_EDGE_ADVICE = "Check the edge's host, its broker and its network. Its devices are not alarmed."


class Timers:
    def __init__(self, database: Database, follower: Follower, stale_after_s: float) -> None:
        self._database, self._follower, self._stale_after_s = database, follower, stale_after_s
        self._started_at = time.time()

    def step(self) -> None:
        time.sleep(_LOOK_S)
        self.look(time.time())

    def look(self, now: float) -> None:
        with self._database.write_in_turn() as connection:
            episodes = Episodes(connection, self._follower.view, now)
            for edge in connection.execute(select(reports)).all():
                self._look_at_edge(episodes, edge)
            ended = all_alarms.where(is_open, alarms.c.shelved_until <= now)
            for row in connection.execute(ended).all():
                episodes.unshelve(row, MONITOR, "its time on the shelf is over")
            self._clear_revoked(episodes)
            advisories.expire(episodes)

    def _look_at_edge(self, episodes: Episodes, edge: Row[Any]) -> None:
        now, alarm = episodes.now, episodes.find(edge.scid, "edge")
        online = now - (edge.online_until or 0) < OFFLINE_AFTER_S
        stuck_s = now - max(edge.delivered_at or 0, edge.online_since or 0)
        if (online and stuck_s < STUCK_AFTER_S) or edge.scid in episodes.view.revoked:
            if alarm and alarm.active:
                episodes.clear(alarm, now)
            # Also of devices that have come to it from a dead edge.
            _suppress(episodes, edge.scid, False)
            self._look_for_silence(episodes, edge)
        # While the monitor itself was away, no edge could report.
        elif now - self._started_at >= OFFLINE_AFTER_S and not (alarm and alarm.active):
            evidence = EdgeReport.model_validate_json(edge.report).problems
            if online:
                evidence.insert(0, f"it has delivered none of its results for {spoken(stuck_s)}")
            elif now - edge.reported_at >= OFFLINE_AFTER_S:
                evidence = [f"it has not reported for {spoken(now - edge.reported_at)}"]
            episodes.sound(edge.scid, "edge", Cause("critical", evidence, _EDGE_ADVICE), now)
            _suppress(episodes, edge.scid, True)

    def _look_for_silence(self, episodes: Episodes, edge: Row[Any]) -> None:
        """Only the time for which the edge is known to have been listening counts."""
        connection, view, until = episodes.connection, episodes.view, edge.online_until or 0
        overdue = (
            select(latest.c.scid, latest.c.received_at, watches.c.usual_gap_s)
            .join_from(latest, watches, watches.c.scid == latest.c.scid)
            .where(latest.c.edge == edge.scid, ~watches.c.silent)
            .where(latest.c.received_at + _MISSED_RECORDS * watches.c.usual_gap_s < until)
            .where(latest.c.scid.not_in(select(out_of_service.c.scid)))
        )
        silent = []
        for scid, received_at, gap_s in connection.execute(overdue).all():
            if scid in view.profiles and scid not in view.revoked:
                limit_s = view.profiles[scid].stale_after_s or self._stale_after_s
                listened_s = until - max(received_at, edge.online_since)
                if listened_s > max(limit_s, _MISSED_RECORDS * gap_s):
                    silent.append((scid, episodes.now - received_at))
        # Behind a backlog, a device's newest results may only be waiting.
        if not silent or EdgeReport.model_validate_json(edge.report).backlog > MAX_BATCH_RESULTS:
            return
        for scid, silent_s in silent:
            cause = Cause("warning", [f"silent for {spoken(silent_s)}"], advise("stale", None))
            report_trouble(episodes, scid, "silence", cause, episodes.now)
            connection.execute(watches.update().filter_by(scid=scid).values(silent=True))

    def _clear_revoked(self, episodes: Episodes) -> None:
        """No record will ever come to clear these. A machine's episode ends with its work order."""
        query = select(alarms.c.id, alarms.c.scid).where(
            is_open, alarms.c.returned_at.is_(None), alarms.c.kind != "machine"
        )
        for id_, scid in episodes.connection.execute(query).all():
            if scid in episodes.view.revoked:
                episodes.clear(episodes.get(id_), episodes.now)


def _suppress(episodes: Episodes, edge: str, suppressed: bool) -> None:
    """A dead edge explains its devices' silence."""
    own = alarms.c.scid.in_(select(latest.c.scid).filter_by(edge=edge))
    query = all_alarms.where(
        is_open, own, alarms.c.kind == "silence", alarms.c.returned_at.is_(None)
    )
    action, why = ("suppressed", "its edge is down") if suppressed else ("unsuppressed", "")
    for row in episodes.connection.execute(query.where(alarms.c.suppressed != suppressed)).all():
        episodes.step(row, MONITOR, action, why, None, suppressed=suppressed)
