"""The command that runs one machine's recorded history through the edge's logic."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from shaftwatch_services.cli.analysis import Report, check_report, nameplate_from
from shaftwatch_services.cli.models import load_bundle
from shaftwatch_services.cli.options import (
    Bearing,
    Channel,
    FaultOrders,
    IsoGroup,
    Json,
    LearningDays,
    Rate,
    Rpm,
    Sensitivity,
    Support,
    Teeth,
    Unit,
    VelocityLimits,
)

if TYPE_CHECKING:
    from shaftwatch.condition.nameplate import Nameplate
    from shaftwatch.condition.states import Assessment


def replay(
    source: Annotated[
        Path,
        Argument(
            metavar="SOURCE",
            help="A folder of files, 'FOLDER/NAME*', or a .npy of (records, samples, channels). "
            "With --summaries, a CSV table.",
        ),
    ],
    interval: Annotated[float, Option(metavar="SECONDS", help="From one record to the next.")],
    rate: Rate = None,
    unit: Unit = None,
    channel: Channel = None,
    sensitivity: Sensitivity = None,
    rpm: Rpm = None,
    bearing: Bearing = None,
    fault_orders: FaultOrders = None,
    teeth: Teeth = None,
    iso_group: IsoGroup = None,
    support: Support = None,
    velocity_limits_mm_s: VelocityLimits = None,
    learning_days: LearningDays = None,
    model: Annotated[
        list[Path] | None,
        Option(metavar="BUNDLE", help="Your own trend model, or a waveform model; or one of each."),
    ] = None,
    summaries: Annotated[
        bool, Option("--summaries", help="SOURCE has a row for each summary, not waveforms.")
    ] = False,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Assess one machine's records in order, and foresee its trend. It needs no server."""
    nameplate = nameplate_from(locals())
    from shaftwatch.errors import InputError
    from shaftwatch.messages.profiles import Profile
    from shaftwatch.report.life import LifeReport
    from shaftwatch.report.page import write_page
    from shaftwatch_services.cli.summaries import describe_change, describe_end

    check_report(report)
    given = {} if learning_days is None else {"learning_days": learning_days}
    days = Profile(name="replayed", **given).learning_days
    files: list[Path] = []
    if summaries:
        if model or report or rate or sensitivity:
            raise InputError("--summaries takes no --model, --report, --rate or --sensitivity")
        from shaftwatch.summaries.table import read_table

        table = read_table(source, unit=unit, channel=channel)
        _say_left_out("not signals", table.skipped)
        results = table.replay(interval, nameplate, days)
    else:
        signal = {"rate": rate, "unit": unit, "channel": channel, "sensitivity": sensitivity}
        files, results = _replay_waveforms(source, signal, model or [], interval, nameplate, days)
    drawing, shown = LifeReport(str(source), interval), None
    for index, result in enumerate(results):
        file = files[index].name if files else None
        item = {"index": index, "time_s": index * interval, "file": file}
        item |= result.model_dump(mode="json")
        if as_json:
            print(json.dumps(item))
        elif shown != (result.status, result.fault):
            shown = result.status, result.fault
            print(describe_change(item), flush=True)
        if report:
            drawing.add(result)
    if not as_json:
        print("\n" + describe_end(item))
    if report:
        report.write_text(write_page([drawing.section()]), encoding="utf-8")


def _replay_waveforms(
    source: Path,
    signal: dict[str, Any],
    bundles: list[Path],
    interval_s: float,
    nameplate: Nameplate,
    learning_days: float,
) -> tuple[list[Path], Iterator[Assessment]]:
    from shaftwatch.condition.replay import replay
    from shaftwatch.errors import InputError
    from shaftwatch.inference.loading import load_model
    from shaftwatch.inference.model import WaveformModel
    from shaftwatch.recordings.histories import RecordedHistory
    from shaftwatch.trend.model import TrendModel, starter_model

    models = [load_model(load_bundle(path)) for path in bundles]
    if len({type(each) for each in models}) < len(models):
        raise InputError("--model takes at most one trend model and one waveform model")
    history = RecordedHistory(source, **signal)
    _say_left_out("not of the numbered series", history.skipped)
    return history.files, replay(
        history,
        interval_s,
        nameplate,
        trend=next((m for m in models if isinstance(m, TrendModel)), None) or starter_model(),
        model=next((m for m in models if isinstance(m, WaveformModel)), None),
        learning_days=learning_days,
    )


def _say_left_out(reason: str, names: list[str]) -> None:
    from shaftwatch.recordings.recording import shortened

    if names:
        print(f"Left out, as {reason}: {', '.join(map(repr, shortened(names)))}", file=sys.stderr)
