"""Turns each device's results into alarms, in the transaction that stores them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import cast

from sqlalchemy import Connection, select

from shaftwatch.messages.results import Result
from shaftwatch_services.monitor.alarms.episodes import AlarmRow, Cause, Episodes
from shaftwatch_services.monitor.alarms.policy import Policy, Severity, Standing, Watch, rank
from shaftwatch_services.monitor.alarms.schemas import Kind, all_alarms, is_open
from shaftwatch_services.monitor.audit import MONITOR
from shaftwatch_services.monitor.tables import alarms, out_of_service, policy, watches
from shaftwatch_services.monitor.work import advisories
from shaftwatch_services.runtime.database import upsert

# After a repair, results of the old life can still be on their way. They are passed over until
# the new life's first one comes, or until the edge has had this long to hear of the repair.
OLD_LIFE_S = 3600


def read_policy(connection: Connection) -> Policy:
    return Policy.model_validate_json(connection.scalar(select(policy.c.policy)) or "{}")


def load_watch(connection: Connection, scid: str) -> Watch:
    return Watch.from_json(connection.scalar(select(watches.c.watch).filter_by(scid=scid)) or "{}")


def save_watches(connection: Connection, changed: Mapping[str, Watch]) -> None:
    """A device that still is silent is then found to be so anew."""
    rows = [
        {
            "scid": scid,
            "usual_gap_s": watch.usual_gap_s,
            "silent": False,
            "repaired": watch.repaired_at is not None,
            "watch": watch.to_json(),
        }
        for scid, watch in changed.items()
    ]
    upsert(connection, watches, rows)


def report_trouble(episodes: Episodes, scid: str, kind: Kind, cause: Cause, at: float) -> None:
    """A failing machine often takes its sensor with it. That is news of the same episode."""
    machine = episodes.find(scid, "machine")
    if machine and machine.active and machine.state != "shelved" and not episodes.find(scid, kind):
        episodes.remind(machine, kind, "; ".join(cause.evidence[:1]))
    else:
        episodes.sound(scid, kind, cause, at)


def follow(episodes: Episodes, results: Mapping[str, Sequence[Result]]) -> None:
    """Take each device's new results in order, without those that a newer one has overtaken."""
    connection = episodes.connection
    rules = read_policy(connection)
    stored = connection.execute(select(watches).where(watches.c.scid.in_(results)))
    known = {row.scid: Watch.from_json(row.watch) for row in stored}
    idle = set(connection.scalars(select(out_of_service).where(out_of_service.c.scid.in_(results))))
    standing = connection.execute(all_alarms.where(is_open, alarms.c.scid.in_(results)))
    found = {(row.scid, row.kind): row for row in standing}
    for scid, new in results.items():
        if (scid, "silence") in found:
            episodes.clear(found[scid, "silence"], episodes.now)
        watch = known.setdefault(scid, Watch())
        machine, sensor = found.get((scid, "machine")), found.get((scid, "sensor"))
        for result in new:
            if not _is_of_this_life(watch, result):
                continue
            was_faulty, stood = watch.sensor.level, watch.machine.level
            at = result.measured_at.timestamp()
            watch.add(result.status, result.measured_us, rules)
            if scid in idle:
                watch.machine, watch.sensor = Standing(), Standing()
                continue
            machine = _judge_machine(episodes, scid, machine, watch, stood, result, rules)
            if watch.sensor.level and not was_faulty:
                cause = Cause("warning", result.evidence, result.advice)
                report_trouble(episodes, scid, "sensor", cause, at)
                machine, sensor = episodes.find(scid, "machine"), episodes.find(scid, "sensor")
            elif sensor and watch.sensor.well.clears(rules):
                sensor = episodes.clear(sensor, at)
    save_watches(connection, known)


def _is_of_this_life(watch: Watch, result: Result) -> bool:
    life_s = result.relearn_at.timestamp() if result.relearn_at else watch.life_s
    waited = watch.repaired_at and result.received_at.timestamp() > watch.repaired_at + OLD_LIFE_S
    if life_s != watch.life_s or waited:
        watch.new_life(life_s)
    return watch.repaired_at is None


def _judge_machine(
    episodes: Episodes,
    scid: str,
    alarm: AlarmRow | None,
    watch: Watch,
    stood: int,
    result: Result,
    rules: Policy,
) -> AlarmRow | None:
    """`stood` is the level before this result. Returns the open episode, as it then is."""
    level, at = watch.machine.level, result.measured_at.timestamp()
    if alarm and watch.machine.well.clears(rules):
        return episodes.clear(alarm, at)
    if not level or rank(result.status) != level or not (alarm or watch.is_news(result.fault)):
        return alarm
    cause = Cause(cast(Severity, result.status), result.evidence, result.advice, result.fault)
    if alarm and level > rank(alarm.severity):
        alarm = episodes.escalate(alarm, cause)
    elif not alarm or not alarm.active:
        watch.dismissed = 0
        alarm = episodes.sound(scid, "machine", cause, at, from_us=watch.onset_us)
    elif result.status == "critical" and stood < level:
        return episodes.sound_again(alarm, cause)
    elif alarm.fault in (None, "unclear") and result.fault not in (None, "none", "unclear"):
        named = asdict(cause) | {"severity": alarm.severity}
        return episodes.step(alarm, MONITOR, "named", str(cause), None, **named)
    else:
        return alarm
    advisories.propose_for(episodes, alarm, result.state)
    return alarm
