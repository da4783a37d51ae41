"""Commands for the cloud's training jobs."""

from typing import Annotated

from typer import Argument, Typer

from shaftwatch_services.cli.options import Json, answer

app = Typer(help="List and cancel the cloud's training jobs.")


@app.command("list")
def list_jobs(as_json: Json = False) -> None:
    """List the jobs, oldest first."""
    from shaftwatch_services.cli.connection import Connection
    from shaftwatch_services.cli.tables import show, table

    page = Connection().get("/api/v1/jobs")
    rows = (
        [job["id"], job["name"], job["state"], f"{job['progress']:.0%}", job["message"]]
        for job in page["items"]
    )
    show(as_json, page, table(["Job", "Model", "State", "Done", "Message"], rows))


@app.command()
def cancel(job: Annotated[str, Argument(metavar="ID")], as_json: Json = False) -> None:
    """Stop a job. It publishes nothing."""
    from shaftwatch_services.cli.connection import Connection, segment

    answer(as_json, Connection().json("POST", f"/api/v1/jobs/{segment(job)}/cancel"), "Cancelled")
