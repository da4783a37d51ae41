"""Commands that share a plant among several edges."""

import time
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from shaftwatch.errors import UnavailableError
from shaftwatch_services.cli.options import Json, answer

app = Typer()
EdgeName = Annotated[str, Argument(metavar="NAME", help="The edge's name or DID.")]
# A dead edge is passed over after 35 s, and its devices are then listened to for 9 s.
_PATIENCE_S = 60


@app.command()
def enrol(
    name: Annotated[str, Argument(metavar="NAME", help="Lower-case letters, digits and hyphens.")],
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Make a data directory to carry there. Default: use this one."),
    ] = None,
    own_broker: Annotated[
        bool, Option("--own-broker", help="Also make the folder of a broker for its site.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Enrol a further edge. Its private key is made here, and never sent."""
    from shaftwatch_services.cli.connection import Connection
    from shaftwatch_services.runtime.provision import provision_edge
    from shaftwatch_services.runtime.schemas import Enrolment

    connection = Connection()
    here = connection.settings
    there = here.model_copy(update={"data_dir": out.absolute()}) if out else here
    Enrolment(name=name, public_key="")

    def ask(public_key: str) -> dict[str, str]:
        body = {"name": name, "public_key": public_key}
        return dict(connection.json("POST", "/api/v1/edges", json=body)["files"])

    did = provision_edge(here, there, name, ask, own_broker)
    lines = [f"The edge {name} is enrolled, with its secrets in {there.data_dir}."]
    if not (there.folder("edge") / "edge.password").exists():
        lines.append("Copy edge.password from the broker's folder, or set SHAFTWATCH_MQTT_URL.")
    lines.append(f"Run `shaftwatch serve edge` there, then `shaftwatch edge assign {name}`.")
    answer(as_json, {"name": name, "did": did, "data_dir": str(there.data_dir)}, "\n".join(lines))


@app.command("list")
def list_edges(as_json: Json = False) -> None:
    """Show the edges, and what each serves."""
    from shaftwatch_services.cli.connection import Connection
    from shaftwatch_services.cli.tables import show, table

    page = Connection().get("/api/v1/edges")
    rows = [
        (
            edge["name"],
            "retired" if edge["retired"] else "online" if edge["online"] else "offline",
            "\n".join(_lines(edge)) or None,
            edge["moving"],
            edge["backlog"],
        )
        for edge in page["items"]
    ]
    show(as_json, page, table(("Edge", "State", "Serves", "Moving", "Backlog"), rows))


def _lines(edge: dict[str, Any]) -> list[str]:
    lines = [f"{each['site']} / {each['line']} ({each['devices']})" for each in edge["lines"]]
    sites = [f"the rest of {each['site']}" for each in edge["assigned"] if each["line"] is None]
    return lines + sites + (["all that is not assigned"] if edge["default"] else [])


@app.command()
def assign(
    name: EdgeName,
    site: Annotated[str, Option(help="As in the devices' profiles.")],
    line: Annotated[str | None, Option(help="Default: all that have no edge of their own.")] = None,
    force: Annotated[
        bool, Option("--force", help="The old edge is dead: do not wait for it.")
    ] = False,
    wait: Annotated[bool, Option(help="Return once the devices have moved.")] = True,
    as_json: Json = False,
) -> None:
    """Give a site or a line to an edge. Its devices move there, with their baselines."""
    from shaftwatch_services.cli.connection import Connection, segment

    connection, body = Connection(), {"site": site, "line": line, "force": force}
    edge = connection.json("POST", f"/api/v1/edges/{segment(name)}/lines", json=body)
    least, deadline = None, 0.0
    while wait and edge["moving"]:
        if not edge["online"]:
            raise UnavailableError(
                f"it is assigned, but the edge {edge['name']} is offline: its devices move once "
                "it runs, and stay where they are until then"
            )
        if edge["moving"] != least:
            least, deadline = edge["moving"], time.monotonic() + _PATIENCE_S
        elif time.monotonic() > deadline:
            raise UnavailableError(
                f"it is assigned, but {least} device(s) have not moved within {_PATIENCE_S} s; "
                "`shaftwatch edge list` shows whether their old edge has a backlog"
            )
        time.sleep(0.25)
        [edge] = (e for e in connection.get("/api/v1/edges")["items"] if e["did"] == edge["did"])
    text = f"The edge {edge['name']} serves {', '.join(_lines(edge)) or 'no device yet'}."
    if not any(each["site"] == site and line in (None, each["line"]) for each in edge["lines"]):
        text += " It has no device there so far: check the spelling."
    answer(as_json, edge, text)


@app.command()
def retire(
    name: EdgeName,
    force: Annotated[bool, Option("--force", help="Even if it has devices or a backlog.")] = False,
    as_json: Json = False,
) -> None:
    """End an edge's DID for good. Its results stay, and it raises no more alarms."""
    from shaftwatch_services.cli.connection import Connection, segment

    path = f"/api/v1/edges/{segment(name)}/retire"
    edge = Connection().json("POST", path, params={"force": force})
    answer(as_json, edge, f"The edge {edge['name']} is retired.")
