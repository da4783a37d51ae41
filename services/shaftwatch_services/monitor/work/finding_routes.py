"""The waveforms that findings have labelled, as a dataset and as a training job."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from typing import IO, Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row, func, select

from shaftwatch.datasets.packing import pack_recordings
from shaftwatch.errors import InputError
from shaftwatch.messages.fields import ModelName, ModelReference
from shaftwatch.recordings.manifest import LabelledRecording
from shaftwatch_services.monitor import waveforms
from shaftwatch_services.monitor.tables import waveforms as table
from shaftwatch_services.monitor.waveforms import HEALTHY
from shaftwatch_services.runtime.client import Client
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.directory.view import View
from shaftwatch_services.runtime.web import BODY_LIMITS

# Of each device that has a finding, so that a model also learns what it is like when all is well.
HEALTHY_EACH = 24
_CLOUD_TIMEOUT_S = 600


class Selection(BaseModel, extra="forbid"):
    """One model suits one kind of machine."""

    device: str | None = Field(None, examples=[None])
    site: str | None = Field(None, examples=["north"])
    line: str | None = Field(None, examples=[None])


class Training(Selection):
    name: ModelName = Field(examples=["pumps"])
    base: ModelReference | None = Field(None, description="The model to tune.", examples=[None])
    promote: bool = False
    options: dict[str, Any] = Field({}, description="As in `POST /jobs`.")


class Findings(BaseModel):
    labels: dict[str, int] = Field(
        description="How many waveforms each has.", examples=[{"healthy": 12, "outer_race": 9}]
    )


def _labelled(connection: Connection, view: View, chosen: Selection) -> list[Row[Any]]:
    scids = set(view.placed(chosen.site, chosen.line).values())
    scids &= {view.find_device(chosen.device)} if chosen.device else scids
    size = func.length(table.c.message).label("size")
    listed = select(*table.c["id", "scid"], size).order_by(table.c.measured_us.desc())
    faulty = listed.add_columns(waveforms.label).where(waveforms.label.is_not(None))
    rows = [row for row in connection.execute(faulty) if row.scid in scids]
    well = listed.add_columns(table.c.status.label("label")).filter_by(status=HEALTHY)
    for scid in {row.scid for row in rows}:
        rows += connection.execute(well.filter_by(scid=scid).limit(HEALTHY_EACH))
    return rows


def _write_dataset(database: Database, view: View, chosen: Selection, archive: IO[bytes]) -> None:
    """A device is a group, so a model is tested on other machines if there are enough."""
    with database.read() as connection:
        rows = _labelled(connection, view, chosen)
        if not rows:
            raise InputError("no waveform there has a label yet: closing a work order gives them")
        if sum(row.size for row in rows) > (limit := BODY_LIMITS["/api/v1/datasets"]):
            raise InputError(f"they are over {limit >> 30} GiB: choose a site, a line or a device")

        def recordings() -> Iterator[LabelledRecording]:
            for row in reversed(rows):
                waveform, profile = waveforms.load(connection, row.id), view.profiles[row.scid]
                rpm = waveform.rpm or profile.rpm or None
                yield LabelledRecording(waveform.recording, row.label, row.id, row.scid, rpm)

        pack_recordings(recordings(), archive)
    archive.seek(0)


def finding_routes(database: Database, follower: Follower, cloud: Client) -> APIRouter:
    router = APIRouter(prefix="/findings", tags=["work orders"])

    @router.get("", summary="How many waveforms there are to train on")
    def count(chosen: Annotated[Selection, Query()]) -> Findings:
        with database.read() as connection:
            rows = _labelled(connection, follower.view, chosen)
        return Findings(labels=Counter(row.label for row in rows))

    @router.get("/dataset", response_class=StreamingResponse, summary="Those, as a zip file")
    def export(chosen: Annotated[Selection, Query()]) -> StreamingResponse:
        """With a `manifest.csv`, as `shaftwatch train` and `POST /datasets` take it."""

        def chunks() -> Iterator[bytes]:
            with tempfile.TemporaryFile() as archive:
                _write_dataset(database, follower.view, chosen, archive)
                yield b""
                yield from iter(lambda: archive.read(1 << 20), b"")

        # Up to here, an error can still be the answer.
        next(body := chunks())
        named = {"Content-Disposition": 'attachment; filename="findings.zip"'}
        return StreamingResponse(body, media_type="application/zip", headers=named)

    @router.post("/jobs", status_code=201, summary="Train a model on them")
    def train(body: Training) -> dict[str, Any]:
        """Answers with the job, as `POST /jobs` does."""
        request = body.model_dump(include={"name", "base", "promote", "options"}, exclude_none=True)
        cloud.request(
            "GET",
            "/api/v1/jobs/ready",
            params=body.model_dump(include={"name", "base"}, exclude_none=True),
        )
        with tempfile.TemporaryFile() as archive:
            _write_dataset(database, follower.view, body, archive)
            dataset = cloud.json(
                "POST", "/api/v1/datasets", content=archive, timeout=_CLOUD_TIMEOUT_S
            )
        job: dict[str, Any] = cloud.json(
            "POST", "/api/v1/jobs", json=request | {"dataset": dataset["id"]}
        )
        return job

    return router
