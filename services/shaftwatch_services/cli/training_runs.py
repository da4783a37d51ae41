"""Runs a training on the cloud, and shows the progress of any."""

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from shaftwatch.errors import InputError, UnavailableError
from shaftwatch.inference.bundle import Bundle, read_bundle
from shaftwatch_services.cli.connection import Connection
from shaftwatch_services.cli.models import check_model_name

Report = Callable[[float, str], None]
# A job outlives a replica or a restart, so the command that waits for it does too.
_PATIENCE_S = 30
_UPLOAD_TIMEOUT_S = 600


def check_writable(out: Path) -> None:
    """Fail now, and not after the training."""
    try:
        tempfile.TemporaryFile(dir=out.parent).close()
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from None
    if out.is_dir():
        raise InputError(f"cannot write {out}: it is a folder")


def check_destination(
    out: Path | None, remote: bool, name: str | None, promote: bool
) -> str | None:
    """The model's name on the cloud, or None for a training here."""
    if out is None and not (remote and name):
        raise InputError("give --out BUNDLE, or --remote with --name NAME")
    if (name or promote) and not remote:
        raise InputError(
            "--name and --promote go with --remote; `shaftwatch model push` sends a local bundle"
        )
    if out is not None:
        check_writable(out)
    return check_model_name(name or (out.stem if out else "")) if remote else None


def write_bundle(bundle: Bundle, out: Path) -> str:
    """Write it with its card, and say where."""
    from shaftwatch.report.card import card_of, card_page

    out.write_bytes(bundle.to_bytes())
    card, stem = card_of(bundle), out.name.removesuffix(".bundle")
    page, data = (out.with_name(f"{stem}.card.{kind}") for kind in ("html", "json"))
    page.write_text(card_page(bundle, card), encoding="utf-8")
    data.write_text(json.dumps(card))
    return f"Wrote {out}, with its card in {page} and {data}"


@contextmanager
def progress_bar() -> Iterator[Report]:
    """A bar on standard error. Where that is no terminal, a line for each tenth of the way."""
    console, tenths = Console(stderr=True), 0
    stage = TextColumn("{task.description}", markup=False)
    columns = (BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), stage)
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("starting", total=1)

        def report(done: float, message: str) -> None:
            nonlocal tenths
            bar.update(task, completed=done, description=message)
            if bar.disable and int(done * 10) > tenths:
                tenths = int(done * 10)
                console.out(f"[{'#' * tenths:<10}] {done:4.0%} {message}", highlight=False)

        yield report


def _job_now(connection: Connection, job_id: str) -> Any:
    deadline = time.monotonic() + _PATIENCE_S
    while True:
        try:
            return connection.get(f"/api/v1/jobs/{job_id}")
        except UnavailableError:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)


def train_remotely(
    pack: Callable[[IO[bytes]], None], request: dict[str, Any], report: Report
) -> tuple[Bundle, dict[str, Any]]:
    """The signed bundle, and the job that `request` asked for. Ctrl-C cancels the job."""
    connection, name = Connection(_UPLOAD_TIMEOUT_S), request["name"]
    known = {key: request[key] for key in ("name", "base") if request[key]}
    connection.request("GET", "/api/v1/jobs/ready", params=known)
    report(0, "uploading")
    with tempfile.TemporaryFile() as archive:
        pack(archive)
        archive.seek(0)
        dataset = connection.json("POST", "/api/v1/datasets", content=archive)["id"]
    job = connection.json("POST", "/api/v1/jobs", json=request | {"dataset": dataset})
    try:
        while job["state"] in ("queued", "running"):
            time.sleep(0.5)
            job = _job_now(connection, job["id"])
            report(job["progress"], job["message"])
    except KeyboardInterrupt:
        connection.request("POST", f"/api/v1/jobs/{job['id']}/cancel")
        raise
    except UnavailableError as error:
        raise UnavailableError(f"{error}; `shaftwatch job list` shows how the job ends") from None
    if job["state"] != "succeeded":
        raise InputError(f"job {job['id']} {job['state']}: {job['message']}")
    signed = connection.request("GET", f"/api/v1/models/{name}@{job['version']}/bundle")
    return read_bundle(signed.content), job
