"""Commands for alarms and their work orders."""

from typing import Annotated

from typer import Argument, Option, Typer

from shaftwatch.errors import InputError
from shaftwatch_services.cli.options import Json, answer

app = Typer(help="List alarms, acknowledge and shelve them, and close their work orders.")
Id = Annotated[int, Argument(metavar="ID", min=1)]
Note = Annotated[str | None, Option(help="For the audit trail.")]


def _act(path: str, as_json: bool, **body: object) -> None:
    from shaftwatch_services.cli.connection import Connection

    changed = Connection().json("POST", f"/api/v1/{path}", json=body)
    answer(as_json, changed, f"{changed['name']}: {changed['state'].replace('_', ' ')}")


@app.command("list")
def list_alarms(
    closed: Annotated[bool, Option("--all", help="Closed episodes too.")] = False,
    device: Annotated[str | None, Option(metavar="NAME")] = None,
    limit: Annotated[int, Option(min=1, max=1000)] = 100,
    as_json: Json = False,
) -> None:
    """List the open alarms, newest first."""
    from shaftwatch_services.cli.connection import Connection
    from shaftwatch_services.cli.tables import show, table

    only_open = None if closed else True
    page = Connection().get("/api/v1/alarms", open=only_open, device=device, limit=limit)
    fields = ("id", "name", "kind", "severity", "fault", "state", "raised_at")
    rows = ([each[field] for field in fields] for each in page["items"])
    headings = ["Alarm", "Name", "Kind", "Severity", "Fault", "State", "Raised"]
    show(as_json, page, table(headings, rows))


@app.command()
def acknowledge(alarm: Id, note: Note = None, as_json: Json = False) -> None:
    """Say that you have seen it."""
    _act(f"alarms/{alarm}/acknowledge", as_json, note=note)


@app.command()
def shelve(
    alarm: Id,
    hours: Annotated[float, Option(help="It comes back then, or if it gets worse.")] = 8,
    note: Note = None,
    as_json: Json = False,
) -> None:
    """Silence it for a time."""
    _act(f"alarms/{alarm}/shelve", as_json, duration_s=hours * 3600, note=note)


@app.command()
def close(
    alarm: Id,
    finding: Annotated[str, Argument(help="nothing_found, a fault's name, or your own label.")],
    repaired: Annotated[
        bool | None, Option("--repaired/--not-repaired", help="A repair resets the baseline.")
    ] = None,
    note: Note = None,
    as_json: Json = False,
) -> None:
    """Close its work order with what was found, which labels the episode's waveforms."""
    if repaired is None:
        raise InputError("say --repaired or --not-repaired")
    _act(f"work-orders/{alarm}/close", as_json, finding=finding, repaired=repaired, note=note)
