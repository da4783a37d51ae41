"""Commands that set a witness up, and that list witnesses for a registry and an edge."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from shaftwatch.errors import InputError
from shaftwatch_services.cli.options import Json, answer

if TYPE_CHECKING:
    from shaftwatch_services.runtime.witnesses import Witness

app = Typer(help="Set up a witness, or make your stack require one.")


@app.command()
def init(
    log: Annotated[
        str,
        Argument(metavar="KEY_OR_FILE", help="What `shaftwatch ledger key` prints on the stack."),
    ],
    name: Annotated[
        str | None, Option(help="Such as witness.example.com. Default: random.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Make a witness in this data directory, or give it one more log. Prints its verifier key."""
    from shaftwatch.identity.notes import LOG
    from shaftwatch_services.cli.trust import verifier
    from shaftwatch_services.runtime.settings import load_settings
    from shaftwatch_services.witness.setup import set_up

    key = str(set_up(load_settings().folder("witness"), verifier(log, LOG), name))
    answer(as_json, {"key": key}, key)


@app.command()
def add(
    key: Annotated[str, Argument(metavar="KEY_OR_FILE", help="The witness's verifier key.")],
    url: Annotated[str, Argument(help="Where the registry reaches it.")],
    as_json: Json = False,
) -> None:
    """List a witness for the registry and the edge in this data directory. They need no restart."""
    from shaftwatch.identity.notes import WITNESS
    from shaftwatch_services.cli.trust import verifier
    from shaftwatch_services.runtime.witnesses import Witness

    new = Witness.parse(str(verifier(key, WITNESS)), url)
    _save({f: [*(w for w in old if w.key != new.key), new] for f, old in _lists().items()}, as_json)


@app.command()
def remove(
    name: Annotated[str, Argument(help="The witness's name, or its verifier key.")],
    as_json: Json = False,
) -> None:
    """Take a witness off those lists."""
    lists = _lists()
    kept = {f: [w for w in old if name not in (w.key.name, str(w.key))] for f, old in lists.items()}
    if kept == lists:
        raise InputError(f"no listed witness is called {name!r}")
    _save(kept, as_json)


def _lists() -> dict[Path, list[Witness]]:
    from shaftwatch_services.runtime.settings import load_settings
    from shaftwatch_services.runtime.witnesses import read_witnesses

    settings = load_settings()
    folders = [f for f in (settings.folder("registry"), settings.folder("edge")) if f.is_dir()]
    if not folders:
        raise InputError(f"{settings.data_dir} holds neither a registry nor an edge")
    return {folder: read_witnesses(folder) for folder in folders}


def _save(lists: dict[Path, list[Witness]], as_json: bool) -> None:
    from shaftwatch_services.runtime.witnesses import write_witnesses

    for folder, witnesses in lists.items():
        write_witnesses(folder, witnesses)
    names = {folder.name: [w.key.name for w in witnesses] for folder, witnesses in lists.items()}
    lines = (
        f"The {who} lists {', '.join(listed) or 'no witness'}." for who, listed in names.items()
    )
    answer(as_json, names, "\n".join(lines))
