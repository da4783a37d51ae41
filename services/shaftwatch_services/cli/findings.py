"""Commands for the waveforms that work orders have labelled."""

from pathlib import Path
from typing import IO, Annotated

from typer import Argument, Option, Typer

from shaftwatch.errors import InputError
from shaftwatch_services.cli.options import Json, answer
from shaftwatch_services.cli.training_options import Epochs, options_from

app = Typer(help="Train on the waveforms that closed work orders have labelled.")
Device = Annotated[str | None, Option(metavar="NAME", help="Only this device's.")]
Site = Annotated[str | None, Option(help="Only those of this site.")]
Line = Annotated[str | None, Option(help="Only those of this line.")]


def _download(archive: IO[bytes], **chosen: str | None) -> None:
    from shaftwatch_services.cli.connection import Connection

    query = {name: value for name, value in chosen.items() if value is not None}
    archive.write(Connection(600).request("GET", "/api/v1/findings/dataset", params=query).content)


@app.command("list")
def list_labels(
    device: Device = None, site: Site = None, line: Line = None, as_json: Json = False
) -> None:
    """Count them by label."""
    from shaftwatch_services.cli.connection import Connection
    from shaftwatch_services.cli.tables import show, table

    found = Connection().get("/api/v1/findings", device=device, site=site, line=line)
    show(as_json, found, table(["Label", "Waveforms"], sorted(found["labels"].items())))


@app.command()
def export(
    folder: Annotated[Path, Argument(help="A new folder.")],
    device: Device = None,
    site: Site = None,
    line: Line = None,
    as_json: Json = False,
) -> None:
    """Write them with a manifest, for `shaftwatch train` and all its options."""
    from tempfile import TemporaryFile
    from zipfile import ZipFile

    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty")
    with TemporaryFile() as archive:
        _download(archive, device=device, site=site, line=line)
        ZipFile(archive).extractall(folder)
    manifest = str(folder / "manifest.csv")
    answer(as_json, {"manifest": manifest}, f"Wrote {manifest}")


@app.command()
def train(
    name: Annotated[str, Argument(metavar="MODEL", help="The result is its next version.")],
    base: Annotated[
        str | None, Option(metavar="MODEL", help="Tune this model, and keep its labels.")
    ] = None,
    promote: Annotated[
        bool, Option("--promote", help="Replace the current version at once.")
    ] = False,
    device: Device = None,
    site: Site = None,
    line: Line = None,
    epochs: Epochs = None,
    as_json: Json = False,
) -> None:
    """Train a model on them, on the cloud service."""
    from functools import partial

    from shaftwatch_services.cli import training_runs
    from shaftwatch_services.cli.models import check_model_name, describe_release
    from shaftwatch_services.cli.training import describe_bundle

    options = options_from({"epochs": epochs} if epochs else {}, False).model_dump()
    request = options | {"name": check_model_name(name), "base": base, "promote": promote}
    with training_runs.progress_bar() as progress:
        pack = partial(_download, device=device, site=site, line=line)
        bundle, job = training_runs.train_remotely(pack, request, progress)
    published = {key: job[key] for key in ("name", "version", "role")}
    text = f"{describe_bundle(bundle)}\n{describe_release(*published.values())}"
    answer(as_json, {**bundle.header.scores, "hash": bundle.digest, **published}, text)
