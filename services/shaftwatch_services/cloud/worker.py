"""Runs the queue's jobs one at a time, each in a process of its own."""

import json
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy.exc import SQLAlchemyError

from shaftwatch.messages.releases import Role
from shaftwatch_services.cloud.datasets import Datasets
from shaftwatch_services.cloud.jobs import Jobs, Lease
from shaftwatch_services.cloud.models import ModelStore, runnable_bundle
from shaftwatch_services.cloud.tables import jobs
from shaftwatch_services.cloud.trainer import Options
from shaftwatch_services.runtime.database import Database

# How often a job's progress is written, and its lease renewed.
_RENEW_S = 0.5
# How soon an idle worker finds a job that came through another replica.
_LOOK_S = 1.0
_PUBLISHED: dict[Role | None, str] = {
    "current": "published {} as the current version",
    "candidate": "published {} as the candidate",
    None: "gave the same model as {}, which is neither current nor the candidate",
}


class Worker:
    def __init__(
        self, database: Database, queue: Jobs, datasets: Datasets, store: ModelStore
    ) -> None:
        self._database, self._queue, self._datasets, self._store = database, queue, datasets, store
        self._lease: Lease | None = None
        self._process: subprocess.Popen[str] | None = None
        self._progress: dict[str, object] = {}
        self._stopping = False

    def run_next(self) -> bool:
        """Run a job to its end, or wait a while for one. Say whether there was one."""
        self._queue.submitted.clear()
        self._lease = lease = None if self._stopping else self._queue.claim()
        if lease is None:
            self._queue.submitted.wait(_LOOK_S)
            return False
        try:
            with (
                self._renewing(lease),
                tempfile.TemporaryDirectory(dir=self._datasets.scratch) as scratch,
            ):
                self._run(lease, Path(scratch))
        except SQLAlchemyError:
            # No fault of the job's. Its lease lapses, and it is taken up again.
            raise
        except Exception as error:
            cause = (str(error) or repr(error)).splitlines()[0][:500]
            self._change(lease, state="failed", message=cause)
            raise
        return True

    def hand_back(self) -> None:
        """At an orderly stop, the job waits again at once, and this attempt does not count."""
        self._stopping = True
        if lease := self._lease:
            again = {"progress": 0, "message": "waiting", "attempts": lease.job.attempts}
            with suppress(SQLAlchemyError):
                self._change(lease, state="queued", **again)
                # Before its files go, and only once its end can no longer fail the job.
                if self._process:
                    self._process.kill()

    def _change(self, lease: Lease, **values: object) -> bool:
        with self._database.write() as connection:
            return lease.renew(connection, **values)

    @contextmanager
    def _renewing(self, lease: Lease) -> Iterator[None]:
        """Keep the lease, and end the trainer once the job is cancelled or another's."""
        done, self._process, self._progress = threading.Event(), None, {}

        def renew() -> None:
            while not done.wait(_RENEW_S):
                # Training goes on while the database is away.
                with suppress(SQLAlchemyError):
                    if not self._change(lease, **self._progress) and self._process:
                        self._process.kill()

        (thread := threading.Thread(target=renew, daemon=True)).start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def _run(self, lease: Lease, scratch: Path) -> None:
        job, out, base = lease.job, scratch / "bundle", scratch / "base.bundle"
        options = job.model_dump_json(include=set(Options.model_fields))
        arguments = [self._datasets.unpack(job.dataset, scratch / "files"), options, out]
        if job.base:
            base.write_bytes(self._store.bundle(job.base))
            arguments.append(base)
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "shaftwatch_services.cloud.trainer", *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            # Or Ctrl-C would end it first, and its job would seem to have failed.
            process_group=0,
        ) as process:
            self._process = process
            try:
                error = self._follow(process)
            finally:
                process.kill()
        if error:
            self._change(lease, state="failed", message=error)
            return
        bundle = runnable_bundle(out.read_bytes())
        with self._database.write() as connection:
            # One transaction, so that a job publishes once, and a cancelled one never.
            if lease.renew(connection, state="succeeded", progress=1):
                model = self._store.release(connection, job.name, bundle, promote=job.promote)
                message = _PUBLISHED[model.role].format(model.reference)
                outcome = {"version": model.version, "role": model.role, "message": message}
                connection.execute(jobs.update().filter_by(id=job.id).values(outcome))

    def _follow(self, process: subprocess.Popen[str]) -> str | None:
        """Note the trainer's progress until it ends. Return why it failed, if it did."""
        for report in map(json.loads, process.stdout or ()):
            if "error" in report:
                return str(report["error"])
            self._progress = report
        code = process.wait()
        return (
            f"the training process ended with status {code}; see the cloud's log" if code else None
        )
