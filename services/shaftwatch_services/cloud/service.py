"""Puts the cloud together, with its routes."""

import pathlib
import tempfile
from collections import Counter
from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Path, Request
from prometheus_client import Metric
from starlette.concurrency import run_in_threadpool

from shaftwatch.messages.fields import ModelName, ModelReference
from shaftwatch_services.cloud.announcer import Announcer
from shaftwatch_services.cloud.datasets import Dataset, Datasets
from shaftwatch_services.cloud.jobs import ID_PATTERN, Job, JobRequest, Jobs
from shaftwatch_services.cloud.model_routes import ZIP_BODY, model_routes
from shaftwatch_services.cloud.models import ModelStore
from shaftwatch_services.cloud.scratch import own_scratch
from shaftwatch_services.cloud.worker import Worker
from shaftwatch_services.runtime.auth import require_scraper, require_token
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.database import open_database
from shaftwatch_services.runtime.metrics import add_metrics, gauge
from shaftwatch_services.runtime.schemas import Page
from shaftwatch_services.runtime.server import Loop, run_service
from shaftwatch_services.runtime.settings import Settings
from shaftwatch_services.runtime.web import create_app

Id = Annotated[str, Path(pattern=ID_PATTERN)]


def _training_routes(credentials: Credentials, datasets: Datasets, jobs: Jobs) -> APIRouter:
    router = APIRouter(tags=["training"], dependencies=[require_token(credentials)])

    @router.post("/datasets", status_code=201, openapi_extra=ZIP_BODY)
    async def upload_dataset(request: Request) -> Dataset:
        """The body is a zip file of `manifest.csv` and its recordings, or of a folder per label."""
        with tempfile.TemporaryFile(dir=datasets.scratch) as archive:
            async for chunk in request.stream():
                archive.write(chunk)
            return await run_in_threadpool(datasets.add, archive)

    @router.get("/datasets")
    def list_datasets() -> Page[Dataset]:
        return Page(items=datasets.all())

    @router.delete("/datasets/{id}", status_code=204)
    def delete_dataset(id: Id) -> None:
        datasets.remove(id)

    @router.get("/jobs/ready", status_code=204)
    def check_before_uploading(
        name: ModelName | None = None, base: ModelReference | None = None
    ) -> None:
        """Fails, and says why, if the cloud cannot train, or cannot use this name or this base."""
        jobs.check(name, base)

    @router.post("/jobs", status_code=201)
    def start_job(request: JobRequest) -> Job:
        return jobs.submit(request)

    @router.get("/jobs")
    def list_jobs() -> Page[Job]:
        return Page(items=jobs.all())

    @router.get("/jobs/{id}")
    def get_job(id: Id) -> Job:
        return jobs.get(id)

    @router.post("/jobs/{id}/cancel")
    def cancel_job(id: Id) -> Job:
        return jobs.cancel(id)

    return router


def serve(settings: Settings) -> None:
    with own_scratch(settings.folder("cloud") / "scratch") as scratch:
        _serve(settings, scratch)


def _serve(settings: Settings, scratch: pathlib.Path) -> None:
    credentials = Credentials(settings, "cloud")
    database = open_database(settings, "cloud")
    store = ModelStore(database, credentials.signer())
    datasets, jobs = Datasets(database, scratch), Jobs(database, store)
    datasets.take_in(settings.folder("cloud") / "datasets")
    worker, announcer = Worker(database, jobs, datasets, store), Announcer(credentials, store)

    def train() -> None:
        if worker.run_next():
            announcer.try_now()

    def measure() -> Iterator[Metric]:
        yield gauge("jobs", "Training jobs.", Counter(job.state for job in jobs.all()), "state")
        yield gauge("model_versions", "Published versions of models.", len(store.versions()))

    app = create_app("cloud", "Datasets, training jobs and signed model bundles.")
    app.include_router(_training_routes(credentials, datasets, jobs), prefix="/api/v1")
    app.include_router(model_routes(credentials, store, announcer), prefix="/api/v1")
    add_metrics(app, require_scraper(credentials), measure)
    run_service(settings, "cloud", app, Loop(train), Loop(announcer.step))
    worker.hand_back()
