"""Training jobs: a queue in the database, from which each replica's worker takes one at a time."""

import json
import secrets
import threading
import time
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import AwareDatetime, Field
from sqlalchemy import Connection, Row, func, or_, select

from shaftwatch.errors import ConflictError, NotFoundError
from shaftwatch.messages.fields import ModelName, ModelReference
from shaftwatch.messages.releases import Role
from shaftwatch_services.cloud.datasets import hold_dataset
from shaftwatch_services.cloud.models import ModelStore, check_own_name
from shaftwatch_services.cloud.tables import jobs
from shaftwatch_services.cloud.trainer import Options, require_training
from shaftwatch_services.runtime.database import Database

ID_PATTERN = "^[0-9a-f]{16}$"
# A worker that is silent for this long is taken for dead. It outlasts a database's restart.
LEASE_S = 15.0
# A job that takes its worker down with it, for want of memory, must not do so for ever.
MAX_ATTEMPTS = 3
_UNFINISHED = jobs.c.state.in_(["queued", "running"])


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
    attempts: int = Field(description="How often a worker has started it.")


def _job(row: Row[Any]) -> Job:
    fields = {name: value for name, value in row._asdict().items() if "lease" not in name}
    return Job(**json.loads(fields.pop("request")), **fields)


def _now(connection: Connection) -> float:
    """Replicas go by the database's clock, since their own may differ."""
    if connection.dialect.name == "sqlite":
        return time.time()
    return float(connection.execute(select(func.extract("epoch", func.now()))).scalar_one())


@dataclass(frozen=True)
class Lease:
    """One worker's hold on a job. It ends when the job does, or when another takes the job over."""

    job: Job
    id: str

    def renew(self, connection: Connection, **values: object) -> bool:
        """Change the job if it is still held, and say whether it was."""
        held = jobs.update().filter_by(id=self.job.id, lease=self.id, state="running")
        changes = {"lease_until": _now(connection) + LEASE_S, **values}
        return connection.execute(held.values(changes)).rowcount == 1


class Jobs:
    def __init__(self, database: Database, store: ModelStore) -> None:
        self._database, self._store = database, store
        self.submitted = threading.Event()

    def check(self, name: str | None, base: str | None) -> str | None:
        """Raise if no such job can run. Return the version that `base` stands for now."""
        check_own_name(name)
        require_training("on the cloud service")
        return base and self._store.get(base).reference

    def submit(self, request: JobRequest) -> Job:
        request = request.model_copy(update={"base": self.check(request.name, request.base)})
        job_id = secrets.token_hex(8)
        row = {"id": job_id, "created_at": time.time(), "request": request.model_dump_json()}
        with self._database.write() as connection:
            hold_dataset(connection, request.dataset)
            connection.execute(
                jobs.insert().values(**row, state="queued", progress=0, message="waiting")
            )
        self.submitted.set()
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
        """Its worker, in whichever replica, stops when it next renews its lease."""
        unfinished = jobs.update().where(jobs.c.id == job_id, _UNFINISHED)
        with self._database.write() as connection:
            connection.execute(unfinished.values(state="cancelled", message="cancelled"))
        job = self.get(job_id)
        if job.state != "cancelled":
            raise ConflictError(f"the job has already {job.state}")
        return job

    def claim(self) -> Lease | None:
        """The oldest job that waits, or whose worker has died."""
        with self._database.read() as connection:
            # An idle worker writes nothing.
            if not connection.scalar(select(jobs.c.id).where(_UNFINISHED).limit(1)):
                return None
        with self._database.write() as connection:
            lapsed = or_(jobs.c.state == "queued", jobs.c.lease_until < _now(connection))
            free = select(jobs).where(_UNFINISHED, lapsed).order_by(jobs.c.created_at).limit(1)
            while row := connection.execute(free.with_for_update(skip_locked=True)).first():
                change = jobs.update().filter_by(id=row.id)
                if row.attempts < MAX_ATTEMPTS:
                    lease = Lease(_job(row), secrets.token_hex(8))
                    connection.execute(change.values(state="running", lease=lease.id))
                    stage = "starting again: its worker stopped" if row.lease else "starting"
                    lease.renew(connection, attempts=row.attempts + 1, progress=0, message=stage)
                    return lease
                cause = f"the cloud service stopped while it ran, {row.attempts} times"
                connection.execute(change.values(state="failed", message=cause))
        return None
