"""Routes for the stored waveforms: their list, their samples and their spectra."""

import json
from typing import Annotated, Literal

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Path, Query
from pydantic import AwareDatetime, BaseModel, Field
from sqlalchemy import select

from shaftwatch.condition.examination import Examination, examine
from shaftwatch.condition.nameplate import Nameplate
from shaftwatch.condition.states import Status
from shaftwatch.durations import from_microseconds
from shaftwatch.errors import ConflictError, InputError
from shaftwatch.messages.waveforms import Waveform
from shaftwatch.report import curves
from shaftwatch_services.monitor import orders, waveforms
from shaftwatch_services.monitor.device_routes import NameOrDid
from shaftwatch_services.monitor.paging import Limit, TimeCursor, in_time_order
from shaftwatch_services.monitor.plots import Plots, on_one_grid, plots_of
from shaftwatch_services.monitor.spreadsheets import CsvResponse, download
from shaftwatch_services.monitor.tables import waveforms as table
from shaftwatch_services.monitor.waveforms import StoredWaveform
from shaftwatch_services.runtime.database import Database
from shaftwatch_services.runtime.directory.follower import Follower
from shaftwatch_services.runtime.schemas import Page

Id = Annotated[str, Path(pattern="^[0-9a-f]{32}$")]
Index = Annotated[int, Query(ge=0, description="The channel's index.")]
Spectrum = Literal["velocity", "spectrum", "envelope"]
# Of long records, a waterfall takes fewer.
MAX_WATERFALL_VALUES = 1 << 24


class Waveforms(Page[StoredWaveform]):
    requested: bool = Field(description="One has been asked for, and has not come yet.")


class WaterfallRow(BaseModel):
    id: str
    measured_at: AwareDatetime
    status: Status
    shaft_hz: float | None
    values: list[float] = []


class Waterfall(BaseModel):
    unit: str = ""
    step: float = Field(1.0, description="From one value to the next, in Hz.")
    rows: list[WaterfallRow] = Field([], description="Oldest first.")


def waveform_routes(database: Database, follower: Follower) -> APIRouter:
    router = APIRouter(tags=["waveforms"])
    # Spectra take memory and time, and the edges' batches need the other threads.
    two_at_a_time = CapacityLimiter(2)

    def load(id_: str) -> Waveform:
        with database.read() as connection:
            return waveforms.load(connection, id_)

    def examined(waveform: Waveform) -> Examination:
        """By today's profile, so that a corrected bearing moves the cursors."""
        nameplate = follower.view.profiles.get(waveform.scid, Nameplate())
        rpm = nameplate.rpm if waveform.rpm is None else waveform.rpm
        return examine(waveform.recording, rpm, nameplate)

    @router.get("/devices/{device}/waveforms", summary="A device's stored waveforms")
    def list_waveforms(
        device: NameOrDid, limit: Limit = 100, cursor: TimeCursor = None
    ) -> Waveforms:
        """Newest first."""
        scid = follower.view.find_device(device)
        query = select(table.c.summary, waveforms.label).where(table.c.scid == scid)
        with database.read() as connection:
            rows, following = in_time_order(connection, query, table, limit, cursor)
            requested = orders.awaits_waveform(connection, scid)
        items = [StoredWaveform(**json.loads(row.summary) | {"label": row.label}) for row in rows]
        return Waveforms(items=items, next=following, requested=requested)

    @router.post("/devices/{device}/waveforms", status_code=202, summary="Ask for a waveform")
    def request(device: NameOrDid) -> dict[str, bool]:
        """The edge sends up the device's next record."""
        scid = follower.view.find_device(device)
        if scid in follower.view.revoked:
            raise ConflictError(f"{device!r} is revoked, so edges refuse its frames")
        with database.write_in_turn() as connection:
            orders.place(connection, scid, None)
        return {"requested": True}

    @router.get("/waveforms/{id}.csv", response_class=CsvResponse, summary="The samples")
    def samples(id: Id) -> CsvResponse:
        """`shaftwatch analyze` reads this file with no `--rate` and no `--unit`."""
        recording = load(id).recording
        unit = f" ({recording.unit})" if recording.unit else ""
        header = ["time (s)", *(name + unit for name in recording.channels)]
        rows = ((n / recording.sample_rate_hz, *row) for n, row in enumerate(recording.samples))
        return download(f"{id}.csv", header, rows)

    @router.get("/waveforms/{id}/plots", summary="One channel's waveform and spectra")
    async def plots(id: Id, channel: Index = 0) -> Plots:
        def draw() -> Plots:
            waveform = load(id)
            if channel >= len(waveform.channels):
                raise InputError(f"its channels are numbered 0 to {len(waveform.channels) - 1}")
            return plots_of(examined(waveform), channel, waveform.fault)

        return await to_thread.run_sync(draw, limiter=two_at_a_time)

    def stack(scid: str, channel: int, kind: Spectrum, limit: int) -> Waterfall:
        with database.read() as connection:
            query = select(table.c.status).where(table.c.scid == scid)
            stored = in_time_order(connection, query, table, limit, None)[0]
        rows, spectra, values = list[WaterfallRow](), list[curves.Curve](), 0
        for each in stored:
            waveform = load(each.id)
            if (values := values + len(waveform.samples) // 4) > MAX_WATERFALL_VALUES:
                break
            if channel >= len(waveform.channels):
                continue
            seen = examined(waveform)
            if kind == "envelope":
                curve = curves.envelope(seen, channel, waveform.fault)
            else:
                curve = (curves.velocity if kind == "velocity" else curves.spectrum)(seen, channel)
            if curve and (not spectra or curve.unit == spectra[0].unit):
                at, shaft_hz = from_microseconds(each.measured_us), seen.shaft and seen.shaft.hz
                row = WaterfallRow(
                    id=each.id, measured_at=at, status=each.status, shaft_hz=shaft_hz
                )
                rows, spectra = [row, *rows], [curve, *spectra]
        if not rows:
            return Waterfall()
        step, grid = on_one_grid(spectra)
        for row, heights in zip(rows, grid, strict=True):
            row.values = heights
        return Waterfall(unit=spectra[0].unit, step=step, rows=rows)

    @router.get("/devices/{device}/waterfall", summary="The newest waveforms' spectra")
    async def waterfall(
        device: NameOrDid,
        channel: Index = 0,
        kind: Spectrum = "velocity",
        limit: Annotated[int, Query(ge=1, le=100)] = 24,
    ) -> Waterfall:
        scid = follower.view.find_device(device)
        return await to_thread.run_sync(stack, scid, channel, kind, limit, limiter=two_at_a_time)

    return router
