"""The route that diagnoses an uploaded file. It stores nothing."""

import re
import shutil
import tempfile
from pathlib import Path

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, Response
from pydantic import Field, ValidationError
from starlette.datastructures import UploadFile

from shaftwatch.condition.analysis import Analysis, study
from shaftwatch.condition.nameplate import Nameplate
from shaftwatch.errors import InputError, describe
from shaftwatch.recordings.reader import read_recording
from shaftwatch.recordings.recording import Recording
from shaftwatch.report.page import describe_file, write_page
from shaftwatch_services.monitor.plots import Plots, plots_of
from shaftwatch_services.runtime.directory.follower import Follower

_FILES = ("file", "baseline")
_MAX_NAME_LENGTH = 255
MAX_PLOTTED = 8


class Options(Nameplate, frozen=True):
    rate: float | None = Field(None, description="In Hz, where the file does not state it.")
    unit: str | None = Field(None, description="Where the file does not state it.")
    channel: str | None = Field(None, description="A name or an index, or several. Default: all.")
    device: str | None = Field(
        None, description="A device whose profile fills in what is not given."
    )
    report: bool = Field(False, description="Answer with the HTML report.")
    plots: bool = Field(False, description="Add the waveforms and spectra, for a chart.")


class PlottedAnalysis(Analysis, frozen=True):
    plots: list[Plots] = Field(description=f"Of the first {MAX_PLOTTED} channels.")


def _request_body() -> dict[str, object]:
    """Every field is text in a form, and a list has commas."""
    fields = {name: {"type": "string", "format": "binary"} for name in _FILES} | {
        name: {"type": "string", "default": "", "description": field.description or ""}
        for name, field in Options.model_fields.items()
    }
    schema = {"type": "object", "required": ["file"], "properties": fields}
    return {
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}
    }


def analysis_routes(follower: Follower) -> APIRouter:
    router = APIRouter(tags=["analysis"])
    # One file can take a gigabyte of memory, and the edges' batches need the other threads.
    one_at_a_time = CapacityLimiter(1)

    # The form is parsed here, because FastAPI would store it before it has checked the token.
    @router.post(
        "/analyze",
        response_model=Analysis | PlottedAnalysis,
        summary="Diagnose a file",
        openapi_extra=_request_body(),
    )
    async def analyze_upload(request: Request) -> Response:
        """As `shaftwatch analyze` does. `baseline` is a healthy record of the same machine."""
        async with request.form(max_files=len(_FILES), max_fields=64) as form:
            given = {k: v for k, v in (*request.query_params.items(), *form.items()) if v != ""}
            file, baseline = (given.pop(name, None) for name in _FILES)
            if not isinstance(file, UploadFile) or isinstance(baseline, str):
                raise InputError("send the files as multipart/form-data: curl -F file=@pump.csv")
            try:
                options = _with_profile(Options.model_validate(given), follower)
            except ValidationError as error:
                raise InputError(describe(error.errors())) from None
            return await to_thread.run_sync(_answer, file, baseline, options, limiter=one_at_a_time)

    return router


def _with_profile(options: Options, follower: Follower) -> Options:
    if options.device is None:
        return options
    view = follower.view
    profile = view.profiles[view.find_device(options.device)]
    fields = profile.model_dump(include={*Nameplate.model_fields, "channel"})
    # What is given must not lose to a field of the profile that would take its place.
    if options.bearing:
        fields["fault_orders"] = None
    if options.iso_group:
        fields["velocity_limits_mm_s"] = None
    return Options(**fields | options.model_dump(exclude_unset=True))


def _answer(file: UploadFile, baseline: UploadFile | None, options: Options) -> Response:
    options.check()
    recording = _read(file, options)
    healthy = _read(baseline, options) if baseline and baseline.filename else None
    nameplate = options.model_copy(update={"sensitivity": None})  # the reader has applied it
    analysis, seen = study(_name(file), recording, nameplate, healthy)
    if options.report:
        return HTMLResponse(write_page([describe_file(analysis, seen, nameplate)]))
    if options.plots:
        count = len(recording.channels)
        plots = [plots_of(seen, index, analysis.fault) for index in range(count)[:MAX_PLOTTED]]
        analysis = PlottedAnalysis(**dict(analysis), plots=plots)
    return Response(analysis.model_dump_json(), media_type="application/json")


def _name(upload: UploadFile) -> str:
    return (upload.filename or "file")[-_MAX_NAME_LENGTH:]


def _read(upload: UploadFile, options: Options) -> Recording:
    """Of the sender's name for the file, only a plain suffix reaches the disk."""
    suffix = re.search(r"\.[A-Za-z0-9]{1,10}\Z", _name(upload))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload" + (suffix[0] if suffix else ""))
        with path.open("wb") as copy:
            shutil.copyfileobj(upload.file, copy)
        try:
            return read_recording(
                path,
                rate=options.rate,
                unit=options.unit,
                channel=options.channel,
                sensitivity=options.sensitivity,
            )
        except InputError as error:
            raise InputError(str(error).replace(str(path), _name(upload))) from None
