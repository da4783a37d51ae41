"""Commands that register devices and show their condition."""

import sys
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from shaftwatch.errors import InputError
from shaftwatch_services.cli import importing, lifecycle
from shaftwatch_services.cli.key_options import PreRotate, PublicKey
from shaftwatch_services.cli.options import (
    Bearing,
    Channel,
    DeviceName,
    FaultOrders,
    IsoGroup,
    Json,
    LearningDays,
    Rpm,
    Sensitivity,
    Support,
    Teeth,
    VelocityLimits,
    answer,
)

app = Typer(help="Register devices, change their profiles and keys, and read their results.")
app.add_typer(lifecycle.device_app)
app.command("import")(importing.import_devices)

Site = Annotated[str | None, Option(help="The site that it is in.")]
Line = Annotated[str | None, Option(help="The line that it is on.")]
Model = Annotated[
    str | None,
    Option(metavar="NAME", help="The model to run: NAME for its current version, or NAME@3."),
]
TrendModel = Annotated[
    str | None, Option(metavar="NAME", help="Your own trend model. Default: the bundled one.")
]
StaleAfter = Annotated[
    float | None, Option("--stale-after", metavar="SECONDS", help="The silence that means stale.")
]


def profile_of(options: dict[str, Any]) -> dict[str, Any]:
    """The profile's fields among a command's options, checked before anything is sent."""
    from shaftwatch.messages.profiles import Profile

    given = {k: v for k, v in options.items() if k in Profile.model_fields and v is not None}
    return Profile(**{"name": "unchanged", **given}).model_dump(mode="json", include=set(given))


@app.command()
def register(
    name: Annotated[str, Argument()],
    model: Model = None,
    trend_model: TrendModel = None,
    site: Site = None,
    line: Line = None,
    rpm: Rpm = None,
    channel: Channel = None,
    bearing: Bearing = None,
    fault_orders: FaultOrders = None,
    teeth: Teeth = None,
    iso_group: IsoGroup = None,
    support: Support = None,
    velocity_limits_mm_s: VelocityLimits = None,
    sensitivity: Sensitivity = None,
    learning_days: LearningDays = None,
    stale_after_s: StaleAfter = None,
    public_key: PublicKey = None,
    owner: Annotated[
        bool, Option("--owner", help="Keep the DID's update key here, and not in the registry.")
    ] = False,
    pre_rotate: PreRotate = False,
    log: Annotated[
        Path | None, Option(metavar="FILE", help="The did.jsonl that its owner signed elsewhere.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Make a key here, and register the device's DID and profile."""
    profile = profile_of(locals())
    from shaftwatch_services.cli import ownership
    from shaftwatch_services.cli.connection import Connection

    if log and (owner or pre_rotate or public_key is not None):
        raise InputError("the log has the keys, so --log takes no other option about them")
    connection = Connection()
    with connection.keyring.making():
        if log:
            source: dict[str, object] = {"log": ownership.read_log_file(log)}
        else:
            source = {"public_key": (key := ownership.signing_key(connection.keyring, public_key))}
            if owner or pre_rotate:
                host = connection.get("/api/v1/ledger")["key"].partition("/")[0]
                source = {"log": [ownership.create(connection.keyring, host, key, pre_rotate)]}
        device = connection.register(profile, **source)
    kept = f"\nIts next change needs a key in {connection.keyring.updating}: keep that safe."
    answer(as_json, device, f"Registered {name} as {device['did']}" + kept * (owner or pre_rotate))


@app.command("set")
def set_profile(
    device: DeviceName,
    name: Annotated[str | None, Option(help="A new name.")] = None,
    model: Model = None,
    trend_model: TrendModel = None,
    site: Site = None,
    line: Line = None,
    rpm: Rpm = None,
    channel: Channel = None,
    bearing: Bearing = None,
    fault_orders: FaultOrders = None,
    teeth: Teeth = None,
    iso_group: IsoGroup = None,
    support: Support = None,
    velocity_limits_mm_s: VelocityLimits = None,
    sensitivity: Sensitivity = None,
    learning_days: LearningDays = None,
    stale_after_s: StaleAfter = None,
    unset: Annotated[
        list[str] | None, Option(metavar="FIELD", help="Reset a field: model, stale_after_s, ...")
    ] = None,
    as_json: Json = False,
) -> None:
    """Change a device's profile. Running edges follow."""
    changes = profile_of(locals()) | {field.replace("-", "_"): None for field in unset or []}
    # Otherwise the profile's own orders or limits would go on taking the new value's place.
    for given, outdated in (("bearing", "fault_orders"), ("iso_group", "velocity_limits_mm_s")):
        if changes.get(given):
            changes.setdefault(outdated, None)
    from shaftwatch_services.cli.connection import Connection

    if not changes:
        raise InputError("nothing to change: give an option such as --model")
    changed = Connection().change(device, changes)
    answer(as_json, changed, f"Changed {changed['name']}")


@app.command()
def relearn(name: DeviceName, as_json: Json = False) -> None:
    """Record a repair: the device's baseline and its life start afresh with its next record."""
    from shaftwatch_services.cli.connection import Connection

    changed = Connection().change(name, {"relearn_at": datetime.now(UTC).isoformat()})
    answer(as_json, changed, f"{changed['name']} starts a new life, and will learn a new baseline")


@app.command()
def health(name: DeviceName, as_json: Json = False) -> None:
    """Show a device's condition, forecast and evidence."""
    from shaftwatch_services.cli.connection import Connection
    from shaftwatch_services.cli.summaries import describe_device

    device = Connection().device(name)
    answer(as_json, device, describe_device(device))


@app.command()
def history(
    name: DeviceName,
    start: Annotated[str | None, Option(metavar="TIME", help="ISO 8601; UTC by default.")] = None,
    end: Annotated[str | None, Option(metavar="TIME")] = None,
    limit: Annotated[int, Option(min=1, max=1000)] = 20,
    as_json: Json = False,
) -> None:
    """Show a device's assessments, newest first."""
    from shaftwatch_services.cli.connection import Connection, segment
    from shaftwatch_services.cli.tables import history_table, show

    path = f"/api/v1/devices/{segment(name)}/history"
    page = Connection().get(path, start=start, end=end, limit=limit)
    show(as_json, page, history_table(page["items"]))


def status(
    site: Site = None,
    line: Line = None,
    once: Annotated[bool, Option("--once", help="Print the table and return.")] = False,
    as_json: Json = False,
) -> None:
    """Show the fleet, most urgent first. In a terminal, the table stays live."""
    from rich.console import RenderableType
    from rich.live import Live
    from rich.text import Text

    from shaftwatch.errors import UnavailableError
    from shaftwatch_services.cli.connection import Connection
    from shaftwatch_services.cli.tables import fleet_table, show

    connection = Connection()

    def read() -> dict[str, Any]:
        return {
            "devices": list(connection.devices(site=site, line=line)),
            "edges": connection.get("/api/v1/edges")["items"],
            "ledger": connection.get("/api/v1/ledger"),
        }

    floor = read()
    view: RenderableType = fleet_table(**floor)
    if once or as_json or not sys.stdout.isatty():
        show(as_json, floor, view)
        return
    with Live(view, auto_refresh=False) as live:
        while True:
            live.update(view, refresh=True)
            time.sleep(1)
            try:
                view = fleet_table(**read(), rows=live.console.height)
            except UnavailableError as error:
                view = Text(str(error), "red")
