"""Keeps each device's link health, in the transaction that takes its packets.

    links = Links(connection, knowledge.link_watch)
    links.heard(scid, Packet(...))       # every message that is known to be the device's
    health, shadows = links.judge(scid)  # for a result
    links.save()                         # once, before the commit

Tell it of other vendors' repeats too, but not of signed frames', which are resent by design. Give
no `sent_s` for a record that may have waited before it was sent, as a signed one may.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, select

from shaftwatch.condition.states import State
from shaftwatch.inference.bundle import bundled
from shaftwatch.link.features import Table
from shaftwatch.link.health import judge
from shaftwatch.link.limits import LinkLimits
from shaftwatch.link.manifest import STARTER
from shaftwatch.link.meter import MAX_HISTORY, MIN_PACKETS, Meter, Step
from shaftwatch.link.model import LinkModel
from shaftwatch.link.packets import Packet
from shaftwatch.link.states import LinkHealth
from shaftwatch.messages.releases import ModelVersion
from shaftwatch.messages.results import Shadow
from shaftwatch_services.edge.models import Running
from shaftwatch_services.edge.tables import links

_find = select(links).where(links.c.scid.in_(bindparam("scids", expanding=True)))
# Built once: an upsert would be compiled in every transaction, which costs more than the rest.
_add = links.insert().values(state=b"{}", steps=b"")
_save = links.update().where(links.c.scid == bindparam("device"))


@cache
def link_starter() -> Running:
    """It comes with the code, so every device has link health with no cloud at all."""
    bundle = bundled(STARTER)
    return Running.load(ModelVersion(name=STARTER, version=1, hash=bundle.digest), bundle)


@dataclass(frozen=True)
class Watch:
    """How one device's link is judged. With no limits of its own, it takes its model's."""

    own_limits: LinkLimits | None
    current: Running
    candidate: Running | None

    @property
    def limits(self) -> LinkLimits:
        return self.own_limits or self.current.bundle.link_manifest.limits


@dataclass
class _State:
    """`basis` names all that the verdict rests on, so it is made again only if that changes."""

    meter: Meter = field(default_factory=Meter)
    basis: str = ""
    health: LinkHealth | None = None
    shadows: list[Shadow] = field(default_factory=list)


_STATE = TypeAdapter(_State)


class Links:
    """The links of the devices in one transaction. Packets wait, so that one query finds all."""

    def __init__(self, connection: Connection, watch_of: Callable[[str], Watch]) -> None:
        self._connection, self._watch_of = connection, watch_of
        self._waiting: defaultdict[str, list[Packet]] = defaultdict(list)
        self._states: dict[str, _State] = {}
        self._steps: dict[str, Table] = {}

    def heard(self, scid: str, packet: Packet) -> None:
        self._waiting[scid].append(packet)

    def judge(self, scid: str) -> tuple[LinkHealth | None, list[Shadow]]:
        """The health after every packet so far, and what a candidate says. None if none came."""
        self._catch_up()
        if scid not in self._states:
            return None, []
        state, steps, watch = self._states[scid], self._steps[scid], self._watch_of(scid)
        limits, candidate = watch.limits, watch.candidate
        # Until a step has ended, the open one is judged whenever its packets have doubled.
        packets = state.meter.sums.packets
        moment = steps[-1, 0] if len(steps) else min(packets, MIN_PACKETS) + packets.bit_length()
        models = [running.version for running in (watch.current, candidate) if running]
        basis = f"{moment} {[(m.name, m.version, m.hash[:16]) for m in models]}"
        basis += limits.model_dump_json(exclude_defaults=True)
        if basis != state.basis:
            steps = steps if len(steps) else np.array([state.meter.so_far(limits)])
            state.basis, state.health = basis, _judge(steps, limits, watch.current)
            state.shadows = _shadows(state.health, steps, watch)
        return state.health, state.shadows

    def save(self) -> None:
        self._catch_up()
        rows = [
            {"device": scid, "state": _STATE.dump_json(state), "steps": self._steps[scid].tobytes()}
            for scid, state in self._states.items()
        ]
        if rows:
            self._connection.execute(_save, rows)

    def _catch_up(self) -> None:
        if new := list(self._waiting.keys() - self._states.keys()):
            found = {row.scid: row for row in self._connection.execute(_find, {"scids": new})}
            for scid in new:
                if (row := found.get(scid)) is None:
                    self._connection.execute(_add, {"scid": scid})
                self._states[scid] = _STATE.validate_json(row.state) if row else _State()
                stored = np.frombuffer(row.steps if row else b"")
                self._steps[scid] = stored.reshape(-1, len(Step._fields))
        for scid, packets in self._waiting.items():
            meter, limits = self._states[scid].meter, self._watch_of(scid).limits
            if ended := [step for packet in packets for step in meter.add(packet, limits)]:
                self._steps[scid] = np.vstack([self._steps[scid], ended])[-MAX_HISTORY:]
        self._waiting.clear()


def _judge(steps: Table, limits: LinkLimits, running: Running) -> LinkHealth:
    if not isinstance(running.model, LinkModel):
        return _judge(steps, limits, link_starter())
    return judge(steps, limits, running.model, running.version.reference)


def _shadows(health: LinkHealth, steps: Table, watch: Watch) -> list[Shadow]:
    if not watch.candidate or health.probability is None:
        return []
    said = _judge(steps, watch.limits, watch.candidate)
    return [
        Shadow(
            model=watch.candidate.version,
            current_version=watch.current.version.version,
            current_label=health.status,
            outcome="compared",
            state=State(label=said.status, probability=said.probability or 0),
        )
    ]
