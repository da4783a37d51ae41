"""Commands for other vendors' sensors, which cannot sign."""

from typing import Annotated, Any
from urllib.parse import urlsplit

from typer import Argument, Option, Typer

from shaftwatch_services.cli.devices import Line, Model, Site, StaleAfter, TrendModel, profile_of
from shaftwatch_services.cli.mappings import MappingFile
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

app = Typer(help="Connect sensors that cannot sign. `device` commands work on them too.")

SensorId = Annotated[
    str | None, Option("--id", help="Stands for {id} in the mapping's topics. At first, NAME.")
]


def _send(method: str, path: str, body: object, headline: str, as_json: bool) -> None:
    from shaftwatch_services.cli.connection import Connection

    connection = Connection()
    access = connection.json(method, f"/api/v1/sensors{path}", json=body)
    access["host"] = access["host"] or urlsplit(connection.url).hostname
    answer(as_json, access, "\n".join([headline.format_map(access), *_describe(access)]))


def _describe(access: dict[str, Any]) -> list[str]:
    tls = f" (TLS on {access['tls_port']})" if access["tls_port"] else ""
    lines = [f"Broker    {access['host']}:{access['port']}{tls}"]
    lines += [f"Topic     {topic}" for topic in access["topics"]]
    if access["username"] is None:
        lines.append("On your broker, let its login alone write there, and the edge's read there.")
    else:
        kept = "as before; `shaftwatch sensor login` makes a new one"
        lines += [f"Username  {access['username']}", f"Password  {access['password'] or kept}"]
        lines += ["The password is not shown again."] * bool(access["password"])
    if access["listening"] is False:
        lines.append("No edge listens yet, and what the sensor sends until then is lost.")
    return lines


def _mapping(mapping_file: str, sensor_id: str | None) -> dict[str, object]:
    from shaftwatch.mapping.files import read_mapping

    fields = read_mapping(mapping_file).model_dump(mode="json")
    return fields if sensor_id is None else fields | {"id": sensor_id}


@app.command()
def add(
    name: Annotated[str, Argument()],
    mapping_file: MappingFile,
    sensor_id: SensorId = None,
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
    as_json: Json = False,
) -> None:
    """Register a sensor that the edge vouches for, and give it its own broker login."""
    body = {"profile": profile_of(locals()), "mapping": _mapping(mapping_file, sensor_id)}
    _send("POST", "", body, "Added {name} as {did}", as_json)


@app.command("map")
def remap(
    name: DeviceName, mapping_file: MappingFile, sensor_id: SensorId = None, as_json: Json = False
) -> None:
    """Replace a sensor's mapping. Its password, its history and by default its id stay."""
    from shaftwatch_services.cli.connection import segment

    body = _mapping(mapping_file, sensor_id)
    _send("PUT", f"/{segment(name)}/mapping", body, "{name} has its new mapping", as_json)


@app.command()
def login(name: DeviceName, as_json: Json = False) -> None:
    """Give a sensor a new broker password. The old one ends at once."""
    from shaftwatch_services.cli.connection import segment

    _send("POST", f"/{segment(name)}/login", None, "{name} has a new password", as_json)
