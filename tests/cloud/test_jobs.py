"""What a job publishes. A script stands in for the trainer, to give what no training would."""

import io
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from sqlalchemy import event
from sqlalchemy.engine import Engine
from sqlalchemy.exc import OperationalError

from benchmarks.stack import until
from shaftwatch.errors import InputError, NotFoundError
from shaftwatch.inference.bundle import build_bundle, bundled, read_bundle, starter_bundle
from shaftwatch_services.cloud import tables
from shaftwatch_services.cloud.datasets import Datasets
from shaftwatch_services.cloud.jobs import MAX_ATTEMPTS, JobRequest, Jobs
from shaftwatch_services.cloud.rollouts import Rollout
from shaftwatch_services.cloud.scratch import own_scratch
from shaftwatch_services.cloud.worker import Worker
from shaftwatch_services.runtime.database import Database
from tests.cloud.test_store import bundle, open_store, push, roles
from tests.stack.test_training import zipped
from tests.support import vibration

# It is run as: trainer -P -m MODULE MANIFEST OPTIONS OUT [BASE]
TRAINER = '#!/bin/sh\ncd "$(dirname "$0")"; cp made "$6"; [ -z "$7" ] || cp "$7" base\n'


class Cloud:
    def __init__(self, folder, url=None):
        self.folder, self.database = folder, Database(url or f"sqlite:///{folder}/cloud.sqlite")
        self.store = open_store(self.database)
        self.restart()
        files = {"manifest.csv": "file,label,sample_rate\nnone.npy,a,25600\ngear.npy,b,25600"}
        for fault in ("none", "gear"):
            np.save(data := io.BytesIO(), vibration(fault).samples)
            files[f"{fault}.npy"] = data.getvalue()
        self.dataset = self.datasets.add(io.BytesIO(zipped(files))).id

    def restart(self):
        self.datasets = Datasets(self.database, self.folder)
        self.jobs = Jobs(self.database, self.store)
        self.worker = Worker(self.database, self.jobs, self.datasets, self.store)

    def let_leases_lapse(self):
        with self.database.write() as connection:
            connection.execute(tables.jobs.update().values(lease_until=0))

    def submit(self, **fields):
        return self.jobs.submit(JobRequest(dataset=self.dataset, name="pumps", **fields))

    def finish(self, job, made):
        (self.folder / "made").write_bytes(made)
        with suppress(InputError, OSError):
            self.worker.run_next()
        return self.jobs.get(job.id)


@pytest.fixture
def cloud(tmp_path, monkeypatch):
    cloud, trainer = Cloud(tmp_path), tmp_path / "trainer"
    trainer.write_text(TRAINER)
    trainer.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(trainer))
    return cloud


def test_queued_jobs_survive_a_restart_and_say_what_their_versions_became(cloud):
    queued = [cloud.submit(), cloud.submit(), cloud.submit(promote=True), cloud.submit()]
    cloud.restart()
    done = [
        cloud.finish(job, bundle(seed).to_bytes())
        for job, seed in zip(queued, (1, 2, 3, 1), strict=True)
    ]
    assert [(job.state, job.version, job.role) for job in done] == [
        ("succeeded", 1, "current"),
        ("succeeded", 2, "candidate"),
        ("succeeded", 3, "current"),
        ("succeeded", 1, None),
    ]
    assert done[1].message == "published pumps@2 as the candidate"


def test_a_base_is_fixed_when_the_job_is_submitted(cloud):
    push(cloud.store, 1), push(cloud.store, 2)
    job = cloud.submit(base="pumps")
    cloud.store.steer("pumps", Rollout.promote)
    assert cloud.finish(job, bundle(3).to_bytes()).base == "pumps@1"
    assert read_bundle((cloud.folder / "base").read_bytes()).digest == bundle(1).digest
    with pytest.raises(NotFoundError, match="pumps@9"):
        cloud.submit(base="pumps@9")


def test_a_job_whose_bundle_cannot_be_published_fails_and_changes_nothing(cloud):
    push(cloud.store, 1)
    starter = starter_bundle()
    for cause, made in {
        "not a model bundle": b"half a file",
        "sam.onnx": build_bundle(starter.header, {**starter.files, "sam.onnx": b"?"}).to_bytes(),
        "is a waveform model": bundled("trend-starter").to_bytes(),
    }.items():
        job = cloud.finish(cloud.submit(promote=True), made)
        assert (job.state, job.version, cause in job.message) == ("failed", None, True)
    assert roles(cloud.store) == {1: "current"}


def test_a_database_that_fails_while_publishing_leaves_no_version_and_the_job_is_run_again(cloud):
    first, second, failures = cloud.submit(), cloud.submit(), []

    def fail(connection, cursor, statement, *_):
        if failures or statement.startswith("UPDATE cloud_rollouts"):
            failures.append(statement)
            raise OperationalError(statement, None, OSError("the disk is full"))

    (cloud.folder / "made").write_bytes(bundle(1).to_bytes())
    event.listen(Engine, "before_cursor_execute", fail)
    try:
        with pytest.raises(OperationalError, match="full"):
            cloud.worker.run_next()
    finally:
        event.remove(Engine, "before_cursor_execute", fail)
    assert roles(cloud.store) == {}
    assert cloud.finish(second, bundle(2).to_bytes()).version == 1
    cloud.let_leases_lapse()
    again = cloud.finish(first, bundle(1).to_bytes())
    assert (again.state, again.attempts, again.version) == ("succeeded", 2, 2)


def test_each_job_goes_to_one_worker_until_its_lease_lapses(tmp_path, database_url):
    cloud = Cloud(tmp_path, database_url)
    queued = [cloud.submit().id for _ in range(6)]
    replicas = [Jobs(Database(database_url), cloud.store) for _ in range(10)]
    with ThreadPoolExecutor(len(replicas)) as pool:
        leases = {lease.id: lease for lease in pool.map(Jobs.claim, replicas) if lease}
    assert sorted(lease.job.id for lease in leases.values()) == sorted(queued)
    cloud.let_leases_lapse()
    assert cloud.jobs.claim().job.id == queued[0]
    with cloud.database.write() as connection:
        lost = [lease.job.id for lease in leases.values() if not lease.renew(connection)]
    assert (lost, cloud.jobs.claim()) == (queued[:1], None)


def test_a_worker_whose_job_was_taken_over_publishes_nothing(cloud, monkeypatch):
    job, unpack = cloud.submit(), cloud.datasets.unpack

    def stall(*arguments):
        until(lambda: cloud.let_leases_lapse() or cloud.jobs.claim())
        return unpack(*arguments)

    monkeypatch.setattr(cloud.datasets, "unpack", stall)
    job = cloud.finish(job, bundle(1).to_bytes())
    assert (job.state, job.attempts, roles(cloud.store)) == ("running", 2, {})


def test_a_job_that_keeps_losing_its_worker_fails_and_holds_up_no_other(cloud):
    doomed, other = cloud.submit(), cloud.submit()
    for _ in range(MAX_ATTEMPTS):
        assert cloud.jobs.claim().job.id == doomed.id
        cloud.let_leases_lapse()
    assert cloud.jobs.claim().job.id == other.id
    doomed = cloud.jobs.get(doomed.id)
    assert (doomed.state, "stopped while it ran, 3 times" in doomed.message) == ("failed", True)


def test_an_orderly_stop_hands_the_job_back_without_counting_it(cloud):
    (cloud.folder / "trainer").write_text("#!/bin/sh\nexec cat\n")
    job = cloud.submit()
    with ThreadPoolExecutor() as pool:
        pool.submit(cloud.worker.run_next)
        until(
            lambda: (
                cloud.jobs.get(job.id).state == "running"
                and not cloud.worker.hand_back()
                and cloud.jobs.get(job.id).state == "queued"
            )
        )
    assert cloud.jobs.get(job.id) == job


def test_a_start_clears_what_a_crash_left_and_not_a_replicas_files(tmp_path):
    (tmp_path / "crashed" / "files").mkdir(parents=True)
    with own_scratch(tmp_path) as first:
        (first / "upload").touch()
        with own_scratch(tmp_path) as second:
            assert set(tmp_path.glob("*/")) == {first, second} and (first / "upload").exists()
    assert list(tmp_path.glob("*/")) == []
