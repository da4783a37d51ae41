"""Training jobs: a queue in the database, run one at a time, each in its own process."""

import json
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, Literal

from pydantic import AwareDatetime, Field
from sqlalchemy import Connection, Row, select

from shaftwatch.errors import ConflictError, NotFoundError
from shaftwatch.messages.fields import ModelName, ModelReference
from shaftwatch.messages.releases import Role
from shaftwatch_services.cloud.datasets import Datasets
from shaftwatch_services.cloud.models import ModelStore, check_own_name, runnable_bundle
from shaftwatch_services.cloud.tables import jobs
from shaftwatch_services.cloud.trainer import Options, require_training
from shaftwatch_services.runtime.database import Database

ID_PATTERN = "^[0-9a-f]{16}$"
# The least time between two writes of a job's progress.
_PROGRESS_EVERY_S = 0.5
_PUBLISHED: dict[Role | None, str] = {
    "current": "published {} as the current version",
    "candidate": "published {} as the candidate",
    None: "gave the same model as {}, which is neither current nor the candidate",
}


class JobRequest(Options, extra="forbid"):
    dataset: str = Field(pattern=ID_PATTERN, examples=["9d41c2b07e5a3f18"])
    name: ModelName = Field(
        description="The result is this model's next version.", examples=["pumps"]
    )
    promote: bool = Field(False, description="Make it current at once, and not the candidate.")
    base: ModelReference | None = Field(
        None, description="The model to fine-tune. A job names its version.", examples=[None]
    )


class Job(JobRequest):
    id: str
    created_at: AwareDatetime
    state: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    progress: float = Field(description="From 0 to 1.")
    message: str = Field(description="The stage that it is in, or why it failed.")
    version: int | None = Field(description="The version that it published.")
    role: Role | None = Field(description="What that version became then.")


def _job(row: Row[Any]) -> Job:
    fields = row._asdict()
    return Job(**json.loads(fields.pop("request")), **fields)


def _advance(connection: Connection, job_id: str, *states: str, **values: object) -> bool:
    """Change a job if it is in one of these states, and say whether it was."""
    update = jobs.update().where(jobs.c.id == job_id, jobs.c.state.in_(states))
    return connection.execute(update.values(values)).rowcount == 1


class Jobs:
    def __init__(self, database: Database, datasets: Datasets, store: ModelStore) -> None:
        self._database, self._datasets, self._store = database, datasets, store
        self._submitted = threading.Event()
        self._processes: dict[str, subprocess.Popen[str]] = {}
        self._interruption = "the cloud service stopped while it ran"
        self._fail_interrupted()

    def check(self, name: str | None, base: str | None) -> str | None:
        """Raise if no such job can run. Return the version that `base` stands for now."""
        check_own_name(name)
        require_training("on the cloud service")
        return base and self._store.get(base).reference

    def submit(self, request: JobRequest) -> Job:
        request = request.model_copy(update={"base": self.check(request.name, request.base)})
        self._datasets.manifest(request.dataset)
        job_id = secrets.token_hex(8)
        row = {"id": job_id, "created_at": time.time(), "request": request.model_dump_json()}
        with self._database.write() as connection:
            connection.execute(
                jobs.insert().values(**row, state="queued", progress=0, message="waiting")
            )
        self._submitted.set()
        return self.get(job_id)

    def all(self) -> list[Job]:
        with self._database.read() as connection:
            return list(map(_job, connection.execute(select(jobs).order_by(jobs.c.created_at))))

    def get(self, job_id: str) -> Job:
        with self._database.read() as connection:
            row = connection.execute(select(jobs).filter_by(id=job_id)).first()
        if row is None:
            raise NotFoundError(f"no job has the id {job_id!r}")
        return _job(row)

    def cancel(self, job_id: str) -> Job:
        self._change(job_id, "queued", "running", state="cancelled", message="cancelled")
        if process := self._processes.get(job_id):
            process.kill()
        job = self.get(job_id)
        if job.state != "cancelled":
            raise ConflictError(f"the job has already {job.state}")
        return job

    def run_next(self) -> None:
        """Run the oldest queued job to its end, or wait a while for one."""
        self._submitted.clear()
        # If it was the database that failed the last job, that could not be written then.
        self._fail_interrupted()
        queued = select(jobs).filter_by(state="queued").order_by(jobs.c.created_at).limit(1)
        with self._database.read() as connection:
            row = connection.execute(queued).first()
        if row is None:
            self._submitted.wait(10)
        elif self._change(row.id, "queued", state="running", message="starting"):
            try:
                with tempfile.TemporaryDirectory(dir=self._datasets.scratch) as scratch:
                    self._run(_job(row), Path(scratch))
            except Exception as error:
                self._interruption = (str(error) or repr(error)).splitlines()[0][:500]
                self._fail_interrupted()
                raise

    def _fail_interrupted(self) -> None:
        with self._database.write() as connection:
            running = jobs.update().filter_by(state="running")
            connection.execute(running.values(state="failed", message=self._interruption))

    def _change(self, job_id: str, *states: str, **values: object) -> bool:
        with self._database.write() as connection:
            return _advance(connection, job_id, *states, **values)

    def _run(self, job: Job, scratch: Path) -> None:
        options = job.model_dump_json(include=set(Options.model_fields))
        out, base = scratch / "bundle", scratch / "base.bundle"
        arguments = [self._datasets.manifest(job.dataset), options, out]
        if job.base:
            base.write_bytes(self._store.bundle(job.base))
            arguments.append(base)
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "shaftwatch_services.cloud.trainer", *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            self._processes[job.id] = process
            try:
                error = self._follow(job, process)
            finally:
                process.kill()
                del self._processes[job.id]
        if error:
            self._change(job.id, "running", state="failed", message=error)
            return
        bundle = runnable_bundle(out.read_bytes())
        with self._database.write() as connection:
            # One transaction, so that a cancelled job never publishes.
            if _advance(connection, job.id, "running", state="succeeded", progress=1):
                model = self._store.release(connection, job.name, bundle, promote=job.promote)
                message = _PUBLISHED[model.role].format(model.reference)
                outcome = {"version": model.version, "role": model.role, "message": message}
                _advance(connection, job.id, "succeeded", **outcome)

    def _follow(self, job: Job, process: subprocess.Popen[str]) -> str | None:
        """Record the trainer's progress until it ends. Return why it failed, if it did."""
        written_at = 0.0
        for report in map(json.loads, process.stdout or ()):
            if "error" in report:
                return str(report["error"])
            if time.monotonic() - written_at > _PROGRESS_EVERY_S:
                written_at = time.monotonic()
                if not self._change(job.id, "running", **report):
                    return "cancelled"
        code = process.wait()
        return (
            f"the training process ended with status {code}; see the cloud's log" if code else None
        )
