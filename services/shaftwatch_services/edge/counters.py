"""Counts of frames that gave no result, by device and reason."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Literal

from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.sqlite import insert

from shaftwatch.messages.results import EdgeCounts
from shaftwatch_services.edge.tables import counters, sensors

Reason = Literal[
    "oversized",
    "malformed",
    "unsigned",
    "wrong_topic",
    "unknown_device",
    "quarantine_full",
    "wrong_role",
    "bad_signature",
    "revoked",
    "retired_key",
    "non_finite",
    "reused_sequence",
    "out_of_turn",
    "flooding",
    "broken_record",
    "incomplete_record",
    "unmapped",
    "no_birth",
]
Counted = Reason | Literal["duplicates", "missing", "ignored"]
Tally = Counter[tuple[str, Counted]]

_add = insert(counters)
_add = _add.on_conflict_do_update(set_={"total": counters.c.total + _add.excluded.total})


class RefusedError(Exception):
    def __init__(self, reason: Reason, frames: int = 1) -> None:
        super().__init__(reason)
        self.reason: Reason = reason
        self.frames = frames


def save(connection: Connection, tally: Tally) -> None:
    rows = [{"scid": scid, "reason": why, "total": n} for (scid, why), n in tally.items() if n]
    if rows:
        connection.execute(_add, rows)


def grand_total(connection: Connection) -> float:
    """One number that nearly always moves when any count does."""
    return float(connection.execute(select(func.total(counters.c.total))).scalar_one())


def load(connection: Connection) -> tuple[EdgeCounts, dict[str, EdgeCounts]]:
    """The totals, and the counts of each device that has any."""
    totals = Counter[str]()
    devices: dict[str, dict[str, int]] = defaultdict(dict)
    for scid, reason, total in connection.execute(select(counters).where(counters.c.total != 0)):
        totals[reason] += total
        devices[scid][reason] = total
    refusals = select(*sensors.c["scid", "last_refusal"]).where(sensors.c.last_refusal.is_not(None))
    why = {row.scid: row.last_refusal for row in connection.execute(refusals)}
    return _counts(totals), {s: _counts(counts, why.get(s)) for s, counts in devices.items() if s}


def _counts(by_reason: Mapping[str, int], last_refusal: str | None = None) -> EdgeCounts:
    refused = dict(by_reason)
    others = {name: refused.pop(name, 0) for name in ("duplicates", "missing", "ignored")}
    return EdgeCounts(refused=refused, last_refusal=last_refusal, **others)
