"""The commands, and how each of them ends.

A command imports what it needs when it runs, so that the others start quickly.
"""

import sys
from io import TextIOWrapper

import typer

from shaftwatch.errors import InputError, ShaftwatchError, describe
from shaftwatch_services.cli import (
    access,
    alarms,
    analysis,
    backup,
    datasets,
    devices,
    dids,
    findings,
    inspection,
    jobs,
    ledger,
    lifecycle,
    links,
    mappings,
    models,
    publishing,
    replaying,
    sensors,
    stack,
    sweeping,
    training,
    witnesses,
)
from shaftwatch_services.runtime.process import collect_less

app = typer.Typer(
    help="Predictive maintenance for rotating machines.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    stack.up,
    stack.serve,
    stack.init,
    backup.backup,
    backup.restore,
    access.dashboard,
    devices.status,
    inspection.inspect,
    analysis.analyze,
    replaying.replay,
    publishing.publish,
    publishing.simulate,
    ledger.receipt,
    ledger.verify,
    training.train,
    training.evaluate,
    sweeping.sweep,
):
    app.command()(command)
app.add_typer(access.app, name="token")
app.add_typer(alarms.app, name="alarm")
app.add_typer(findings.app, name="findings")
app.add_typer(datasets.app, name="dataset")
app.add_typer(devices.app, name="device")
app.add_typer(sensors.app, name="sensor")
app.add_typer(mappings.app, name="mapping")
app.add_typer(dids.app, name="did")
app.add_typer(lifecycle.edge_app, name="edge")
app.add_typer(ledger.app, name="ledger")
app.add_typer(witnesses.app, name="witness")
app.add_typer(models.app, name="model")
app.add_typer(links.app, name="link")
app.add_typer(jobs.app, name="job")


def _explain(error: Exception) -> tuple[int, str]:
    """The exit status and the message. 2 is bad input; 1 is something that did not answer."""
    from pydantic import ValidationError

    if isinstance(error, typer.TyperException):
        return 2, error.format_message()
    if isinstance(error, ValidationError):
        return 2, describe(error.errors())
    if isinstance(error, ShaftwatchError):
        return 2 if isinstance(error, InputError) else 1, str(error)
    if isinstance(error, OSError):
        return 2, f"{error.filename}: {error.strerror}" if error.filename else str(error)
    raise error


def main() -> None:
    collect_less()
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="shaftwatch", standalone_mode=False))
    except KeyboardInterrupt, typer.Abort:
        sys.exit(130)
    except Exception as error:
        code, message = _explain(error)
        print("shaftwatch:", " ".join(message.split()), file=sys.stderr)
        sys.exit(code)
