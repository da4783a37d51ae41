"""Commands that get labelled recordings, and check them before training."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from shaftwatch.errors import InputError
from shaftwatch_services.cli.options import Channel, Json, Rate, Sensitivity, Unit, answer

if TYPE_CHECKING:
    from shaftwatch.datasets.writing import Entry

app = Typer(help="Check, download or simulate labelled recordings.")


@app.command()
def report(
    source: Annotated[
        Path, Argument(metavar="SOURCE", help="A manifest, or a folder with a subfolder per label.")
    ],
    rate: Rate = None,
    unit: Unit = None,
    channel: Channel = None,
    sensitivity: Sensitivity = None,
    as_json: Json = False,
) -> None:
    """Count each label's recordings, and warn of what would flatter or spoil a model."""
    from rich.console import Group
    from rich.text import Text

    from shaftwatch.datasets.report import report_on
    from shaftwatch.recordings.listing import lists_lives
    from shaftwatch.recordings.manifest import read_manifest
    from shaftwatch_services.cli.tables import show, table

    if lists_lives(source):
        raise InputError(f"{source} lists lives, but a data report is for labelled recordings")
    items = read_manifest(source, rate=rate, unit=unit, channel=channel, sensitivity=sensitivity)
    found = report_on(items)
    rows = ([name, s.files, f"{s.duration_s:.2f}", s.groups] for name, s in found.labels.items())
    lines = []
    for warning in found.warnings:
        lines.append(Text.assemble("\n", (f"{warning.kind}: ", "yellow"), warning.text))
        if warning.files:
            lines.append(Text(f"  {', '.join(warning.files)}", "dim"))
    view = Group(
        table(["Label", "Files", "Seconds", "Groups"], rows), *lines or [Text("\nNo warnings")]
    )
    repeated = [items[index].file for index in found.repeats]
    show(as_json, found.model_dump() | {"repeated_files": repeated}, view)


@app.command()
def fetch(
    name: Annotated[
        Literal["cwru"], Argument(help="cwru: Case Western Reserve University's bearings.")
    ],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Default: cwru-12k or cwru-48k.")
    ] = None,
    which: Annotated[Literal["12k", "48k"], Option("--set", help="By sample rate.")] = "12k",
    loads: Annotated[
        list[int] | None,
        Option("--load", metavar="HP", help="0, 1, 2 or 3; may be repeated. Default: all."),
    ] = None,
    every_fault: Annotated[
        bool, Option("--all-faults", help="Add the other outer-race positions, and size 28.")
    ] = False,
    mirror: Annotated[
        str | None,
        Option(metavar="URL", help="Where 97.mat and so on are. Default: the publisher."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Download a public dataset, ready for `train`. Run it again to resume."""
    from shaftwatch.datasets.cwru import PUBLISHER_URL, cwru_dataset

    url = PUBLISHER_URL if mirror is None else mirror
    about, dataset = cwru_dataset(which, loads or (), every_fault, url)
    _write(out or Path(f"{name}-{which}"), about, dataset, False, as_json)


@app.command()
def simulate(
    case: Annotated[Literal["spindle", "bearings", "gears"], Argument()],
    out: Annotated[Path, Option(metavar="DIR", help="A new or empty folder.")],
    seed: Annotated[int, Option(help="Chooses the machine.")] = 0,
    seconds: Annotated[
        float | None, Option(help="Of each recording. Default: 200,000 samples, or 7.8 s.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a simulated dataset, ready for `train`."""
    from shaftwatch.datasets.simulated import simulated_dataset
    from shaftwatch.simulation.cases import DEFAULT_SECONDS

    about, dataset = simulated_dataset(case, seed, DEFAULT_SECONDS if seconds is None else seconds)
    _write(out, about, dataset, True, as_json)


def _write(
    folder: Path, about: str, dataset: Sequence[Entry], simulated: bool, as_json: bool
) -> None:
    from shaftwatch.datasets.writing import write_dataset
    from shaftwatch.recordings.listing import MANIFEST
    from shaftwatch_services.cli.training_runs import progress_bar

    with progress_bar() as progress:
        added = write_dataset(folder, about, dataset, progress)
    labels = list(dict.fromkeys(entry.row["label"] for entry in dataset))
    notes: dict[object, list[str]] = {}
    for entry in dataset:
        if entry.row["note"] and not simulated:
            notes.setdefault(entry.row["note"], []).append(str(entry.row["file"]))
    lines = [
        about.strip(),
        *(f"{', '.join(files)}: {note}" for note, files in notes.items()),
        f"{folder} holds {len(dataset)} recordings of {len(labels)} labels; {added} are new",
        f"Next: shaftwatch train {shlex.quote(str(folder))} --out model.bundle",
    ]
    summary = {"manifest": str(folder / MANIFEST), "files": len(dataset), "added": added}
    summary |= {"labels": labels, "simulated": simulated, "about": lines[0], "notes": notes}
    answer(as_json, summary, "\n".join(lines))
