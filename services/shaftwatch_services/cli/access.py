"""Commands for tokens, and for signing in to the dashboard."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Context, Option, Typer

from shaftwatch.errors import InputError
from shaftwatch_services.cli.options import Json, answer

if TYPE_CHECKING:
    from shaftwatch_services.runtime.client import Client
    from shaftwatch_services.runtime.settings import Service, Settings

app = Typer(invoke_without_command=True)
Name = Annotated[str, Argument(metavar="NAME", help="What the audit trail calls its holder.")]


def sign_in_link(monitor: Client, settings: Settings) -> str:
    """A browser sends nothing after the # to any server."""
    code = monitor.json("POST", "/api/v1/sign-in-links")["token"]
    return f"{(settings.public_url or monitor.url).rstrip('/')}/#sign-in={code}"


def dashboard(as_json: Json = False) -> None:
    """Print a link that signs you in to the dashboard. It is good for an hour."""
    from shaftwatch_services.cli.connection import Connection

    connection = Connection()
    link = sign_in_link(connection, connection.settings)
    answer(as_json, {"url": link}, link)


@app.callback()
def token(
    context: Context,
    metrics: Annotated[
        bool, Option("--metrics", help="The one that opens only /metrics, on every service.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Print the administrator's token, or manage named ones."""
    if context.invoked_subcommand:
        return
    from shaftwatch_services.cli.connection import admin_token
    from shaftwatch_services.runtime.credentials import Credentials
    from shaftwatch_services.runtime.settings import load_settings

    settings = load_settings()
    if not metrics:
        value = admin_token(settings)
    else:
        services: tuple[Service, ...] = ("monitor", "edge", "registry", "cloud", "witness")
        here = next((each for each in services if settings.folder(each).is_dir()), None)
        if here is None:
            raise InputError(f"no service has run in {settings.data_dir}: set SHAFTWATCH_DATA_DIR")
        value = Credentials(settings, here).metrics_token()
    answer(as_json, {"token": value}, value)


@app.command()
def create(
    name: Name,
    role: Annotated[Literal["viewer", "operator", "administrator"], Option()] = "viewer",
    days: Annotated[float | None, Option(help="After which it expires. Default: never.")] = None,
    as_json: Json = False,
) -> None:
    """Make a named token. It is printed this once."""
    from shaftwatch_services.cli.connection import Connection

    body = {"name": name, "role": role, "expires_in_s": days and days * 24 * 3600}
    made = Connection().json("POST", "/api/v1/tokens", json=body)
    answer(as_json, made, made["token"])


@app.command("list")
def list_tokens(as_json: Json = False) -> None:
    """List the named tokens, and the dashboard's open sessions."""
    from shaftwatch_services.cli.connection import Connection
    from shaftwatch_services.cli.tables import show, table

    page = Connection().get("/api/v1/tokens")
    fields = ("id", "name", "role", "kind", "expires_at", "revoked_at")
    rows = ([each[field] for field in fields] for each in page["items"])
    show(as_json, page, table(["Id", "Name", "Role", "Kind", "Expires", "Revoked"], rows))


@app.command()
def revoke(name: Annotated[str, Argument(metavar="NAME_OR_ID")], as_json: Json = False) -> None:
    """End a token, and the sessions that it opened."""
    from shaftwatch_services.cli.connection import Connection, segment

    answer(as_json, Connection().json("DELETE", f"/api/v1/tokens/{segment(name)}"), "Revoked")
