"""The command that diagnoses files, with no server."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from shaftwatch.errors import InputError
from shaftwatch_services.cli.options import (
    Bearing,
    Channel,
    FaultOrders,
    IsoGroup,
    Json,
    Rate,
    Rpm,
    Sensitivity,
    Support,
    Teeth,
    Unit,
    VelocityLimits,
    answer,
)

if TYPE_CHECKING:
    from shaftwatch.condition.nameplate import Nameplate

Report = Annotated[
    Path | None, Option(metavar="FILE.html", help="Also write a report, with plots.")
]


def nameplate_from(options: dict[str, Any]) -> Nameplate:
    """From a command's options. The sensitivity is left to the reader."""
    from shaftwatch.condition.nameplate import Nameplate

    names = Nameplate.model_fields.keys() - {"sensitivity"}
    nameplate = Nameplate(**{name: options[name] for name in names})
    nameplate.check_running()
    return nameplate


def check_report(report: Path | None) -> None:
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report takes the name of an .html file, not {report}")
    if report and not report.parent.is_dir():
        raise InputError(f"--report: there is no folder {report.parent}")


def analyze(
    files: Annotated[list[Path], Argument(metavar="FILE...")],
    baseline: Annotated[
        Path | None,
        Option(metavar="FILE", help="A healthy record of this machine, at this speed and load."),
    ] = None,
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
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Diagnose each file alone. It needs no server, no model and no labelled faults."""
    nameplate = nameplate_from(locals())
    from shaftwatch.condition.analysis import study
    from shaftwatch.recordings.reader import read_recording
    from shaftwatch.recordings.recording import Recording
    from shaftwatch.report.page import describe_file, write_page
    from shaftwatch_services.cli.summaries import describe_analysis

    def read(file: Path) -> Recording:
        return read_recording(file, rate=rate, unit=unit, channel=channel, sensitivity=sensitivity)

    check_report(report)
    healthy = read(baseline) if baseline else None
    sections, errors = [], []
    for file in files:
        try:
            analysis, examination = study(str(file), read(file), nameplate, healthy)
        except InputError as error:
            errors.append(error)
            continue
        data = analysis.model_dump(mode="json")
        answer(as_json, data, describe_analysis(data) + "\n" * (len(files) > 1))
        if report:
            sections.append(describe_file(analysis, examination, nameplate))
    if report and sections:
        report.write_text(write_page(sections), encoding="utf-8")
    if errors:
        others = f" (and {len(errors) - 1} more of the files were refused)" if errors[1:] else ""
        raise InputError(f"{errors[0]}{others}")
