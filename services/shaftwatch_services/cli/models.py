"""Commands for the cloud's model store."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from shaftwatch.errors import InputError
from shaftwatch_services.cli.devices import Line, Site
from shaftwatch_services.cli.options import Json, answer

if TYPE_CHECKING:
    from shaftwatch.inference.bundle import Bundle

app = Typer(help="Publish models, assign them, try them in shadow, promote and roll back.")

Reference = Annotated[
    str, Argument(metavar="MODEL", help="NAME for its current version, or NAME@3.")
]
Candidate = Annotated[str, Argument(metavar="MODEL", help="NAME for its candidate, or NAME@3.")]
# The registry commits each device's profile by itself.
_ASSIGN_TIMEOUT_S = 600


def load_bundle(path: Path) -> Bundle:
    from shaftwatch.inference.bundle import MAX_BUNDLE_BYTES, read_bundle
    from shaftwatch.recordings.files import blaming, check_file

    with blaming(path):
        check_file(path, MAX_BUNDLE_BYTES)
        return read_bundle(path.read_bytes())


def check_model_name(name: str) -> str:
    from shaftwatch.messages.fields import MODEL_NAME_PATTERN

    if not re.fullmatch(MODEL_NAME_PATTERN, name):
        raise InputError(
            f"{name!r} cannot name a model: "
            "give --name with up to 64 letters, digits, '.', '_' or '-'"
        )
    return name


def _route(model: str, action: str) -> str:
    from shaftwatch.messages.fields import MODEL_REFERENCE_PATTERN

    if not re.fullmatch(MODEL_REFERENCE_PATTERN, model):
        raise InputError(f"no model is called {model!r}: give NAME, or NAME@N for a version")
    return f"/api/v1/models/{model}/{action}"


def _download(model: str) -> bytes:
    from shaftwatch_services.cli.connection import Connection

    return Connection().request("GET", _route(model, "bundle")).content


def describe_release(name: str, version: int, role: str | None) -> str:
    """What became of a published bundle, and what to do next."""
    model = f"{name}@{version}"
    if role == "current":
        return f"{model} is the current version. `shaftwatch model assign {name} --all` runs it."
    if role == "candidate":
        return (
            f"{model} is the candidate, and runs in shadow. "
            f"See `shaftwatch model compare {name}`, then `shaftwatch model promote {name}`."
        )
    return f"This is {model} again; nothing changed. `shaftwatch model shadow {model}` tries it."


@app.command("list")
def list_models(as_json: Json = False) -> None:
    """List every version of every model."""
    from shaftwatch_services.cli.comparison import score_of
    from shaftwatch_services.cli.connection import Connection
    from shaftwatch_services.cli.tables import show, table

    page = Connection().get("/api/v1/models")
    rows = (
        [m["name"], m["version"], m["role"], *score_of(m), m["hash"][:12]] for m in page["items"]
    )
    show(as_json, page, table(["Model", "Version", "Role", "Test accuracy", "Split", "Hash"], rows))


@app.command()
def push(
    bundle: Annotated[Path, Argument()],
    name: Annotated[str | None, Option(help="Default: the file's name.")] = None,
    promote: Annotated[bool, Option("--promote", help="Make it current at once.")] = False,
    as_json: Json = False,
) -> None:
    """Publish a bundle as a model's next version. After the first, that is the candidate."""
    from shaftwatch_services.cli.connection import Connection

    path = f"/api/v1/models/{check_model_name(name or bundle.stem)}"
    content = load_bundle(bundle).to_bytes()
    model = Connection().json("POST", path, content=content, params={"promote": promote})
    answer(as_json, model, describe_release(model["name"], model["version"], model["role"]))


@app.command()
def pull(
    model: Reference, out: Annotated[Path, Option(metavar="BUNDLE")], as_json: Json = False
) -> None:
    """Download a signed bundle."""
    out.write_bytes(_download(model))
    answer(as_json, {"out": str(out)}, f"Wrote {out}")


@app.command()
def card(
    model: Annotated[str, Argument(metavar="MODEL_OR_BUNDLE", help="A file, NAME or NAME@3.")],
    out: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write the whole card as one page.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show a model's card. A bundle file needs no server."""
    from shaftwatch.inference.bundle import read_bundle
    from shaftwatch.report.card import card_of, card_page, headline, warnings_of

    path = Path(model)
    local = path.is_file() or path.suffix == ".bundle" or "/" in model
    bundle = load_bundle(path) if local else read_bundle(_download(model))
    found = card_of(bundle)
    lines = [f"{name}: {text}" for name, text in headline(found).items() if text]
    lines += [f"Warning: {text}" for text in warnings_of(found["scores"])]
    if out:
        if local and out.exists() and out.samefile(path):
            raise InputError(f"--out would overwrite the bundle {path}")
        out.write_text(card_page(bundle, found), "utf-8")
    lines.append(f"Wrote {out}" if out else "--out FILE.html writes the whole card.")
    answer(as_json, found, "\n".join(lines))


@app.command()
def assign(
    model: Reference,
    devices: Annotated[list[str] | None, Argument(metavar="[DEVICE...]")] = None,
    every: Annotated[bool, Option("--all", help="Every device that is registered now.")] = False,
    site: Site = None,
    line: Line = None,
    as_json: Json = False,
) -> None:
    """Run a waveform, trend or link model on these devices. Running edges pick it up."""
    from shaftwatch_services.cli.connection import Connection

    chosen = {"devices": devices or [], "all": every, "site": site, "line": line}
    done = Connection(_ASSIGN_TIMEOUT_S).json("POST", _route(model, "assign"), json=chosen)
    answer(as_json, done, f"Assigned {model} to {len(done['devices'])} device(s)")


def _steer(method: str, model: str, action: str, as_json: bool, *, bare: bool = False) -> None:
    from shaftwatch_services.cli.connection import Connection

    if bare and "@" in model:
        raise InputError(f"give the name alone, not {model!r}")
    rollout = Connection().json(method, _route(model, action))
    name, candidate = rollout["name"], rollout["candidate"]
    beside = f"{name}@{candidate} runs in shadow" if candidate else "there is no candidate"
    answer(as_json, rollout, f"{name}@{rollout['current']} is current, and {beside}.")


@app.command()
def shadow(
    model: Annotated[str, Argument(metavar="NAME@N")],
    stop: Annotated[bool, Option("--stop", help="Leave NAME with no candidate.")] = False,
    as_json: Json = False,
) -> None:
    """Make a version the candidate. Edges run it beside the current one, with no say."""
    _steer("DELETE" if stop else "POST", model, "shadow", as_json, bare=stop)


@app.command()
def compare(
    model: Candidate,
    limit: Annotated[int, Option(min=1, max=1000, help="The most devices to show.")] = 20,
    as_json: Json = False,
) -> None:
    """Show where the candidate and the current version disagree."""
    from shaftwatch_services.cli.comparison import comparison_view
    from shaftwatch_services.cli.connection import Connection
    from shaftwatch_services.cli.tables import show

    found = Connection().get(_route(model, "comparison"), limit=limit)
    show(as_json, found, comparison_view(found))


@app.command()
def promote(model: Candidate, as_json: Json = False) -> None:
    """Make a version current, on every device that follows its name."""
    _steer("POST", model, "promote", as_json)


@app.command()
def rollback(name: Annotated[str, Argument()], as_json: Json = False) -> None:
    """Undo the last promotion. Each run goes one further back."""
    _steer("POST", name, "rollback", as_json, bare=True)
