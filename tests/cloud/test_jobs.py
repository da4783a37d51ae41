"""What a job publishes. A script stands in for the trainer, to give what no training would."""

import io
import sys
from contextlib import suppress

import numpy as np
import pytest
from sqlalchemy import event
from sqlalchemy.engine import Engine

from shaftwatch.errors import InputError, NotFoundError
from shaftwatch.inference.bundle import build_bundle, bundled, read_bundle, starter_bundle
from shaftwatch_services.cloud.datasets import Datasets
from shaftwatch_services.cloud.jobs import JobRequest, Jobs
from shaftwatch_services.cloud.rollouts import Rollout
from shaftwatch_services.runtime.database import Database
from tests.cloud.test_store import bundle, open_store, push, roles
from tests.stack.test_training import zipped
from tests.support import vibration

# It is run as: trainer -P -m MODULE MANIFEST OPTIONS OUT [BASE]
TRAINER = '#!/bin/sh\ncd "$(dirname "$0")"; cp made "$6"; [ -z "$7" ] || cp "$7" base\n'


class Cloud:
    def __init__(self, folder):
        self.folder, self.database = folder, Database(f"sqlite:///{folder}/cloud.sqlite")
        self.store = open_store(self.database)
        self.restart()
        files = {"manifest.csv": "file,label,sample_rate\nnone.npy,a,25600\ngear.npy,b,25600"}
        for fault in ("none", "gear"):
            np.save(data := io.BytesIO(), vibration(fault).samples)
            files[f"{fault}.npy"] = data.getvalue()
        self.dataset = self.datasets.add(io.BytesIO(zipped(files))).id

    def restart(self):
        self.datasets = Datasets(self.database, self.folder)
        self.jobs = Jobs(self.database, self.datasets, self.store)

    def submit(self, **fields):
        return self.jobs.submit(JobRequest(dataset=self.dataset, name="pumps", **fields))

    def finish(self, job, made):
        (self.folder / "made").write_bytes(made)
        with suppress(InputError, OSError):
            self.jobs.run_next()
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


def test_a_database_that_fails_while_publishing_leaves_no_version_and_no_running_job(cloud):
    first, second, failures = cloud.submit(), cloud.submit(), []

    def fail(connection, cursor, statement, *_):
        if failures or statement.startswith("UPDATE cloud_rollouts"):
            failures.append(statement)
            raise OSError("the disk is full")

    (cloud.folder / "made").write_bytes(bundle(1).to_bytes())
    event.listen(Engine, "before_cursor_execute", fail)
    try:
        with pytest.raises(OSError, match="full"):
            cloud.jobs.run_next()
    finally:
        event.remove(Engine, "before_cursor_execute", fail)
    assert roles(cloud.store) == {}
    assert cloud.finish(second, bundle(2).to_bytes()).version == 1
    failed = cloud.jobs.get(first.id)
    assert (failed.state, failed.message) == ("failed", "the disk is full")
