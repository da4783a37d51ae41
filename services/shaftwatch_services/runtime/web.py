"""What every service's HTTP application has: liveness, offline docs, limits and plain errors."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel, Field
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from shaftwatch.errors import ShaftwatchError, describe
from shaftwatch.inference.bundle import MAX_BUNDLE_BYTES
from shaftwatch_services.runtime.client import ERROR_STATUS

MAX_JSON_BYTES = 64 << 10
# The routes that take more than a small JSON body, by the start of their path.
BODY_LIMITS = {
    "/api/v1/analyze": 256 << 20,
    "/api/v1/datasets": 1 << 30,
    "/api/v1/models/": MAX_BUNDLE_BYTES,
    # With the frames of a device's unfinished records, and those in quarantine.
    "/api/v1/edges/states": 128 << 20,
    "/api/v1/edges/": 17 << 20,
    "/api/v1/registrations": 4 << 20,
}

log = logging.getLogger(__name__)


class Problem(BaseModel):
    """An RFC 9457 error."""

    type: str = "about:blank"
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    detail: str = Field(examples=["no device is called 'pump-99'"])


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return JSONResponse(body.model_dump(), status, headers, "application/problem+json")


class _BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        limits = (size for prefix, size in BODY_LIMITS.items() if path.startswith(prefix))
        limit = next(limits, MAX_JSON_BYTES)
        await RequestBodyLimitMiddleware(self._app, limit)(scope, receive, send)


def create_app(service: str, description: str) -> FastAPI:
    app = FastAPIOffline(
        title=f"Shaftwatch {service}",
        version=version("shaftwatch"),
        description=description,
        redoc_url=None,
        # By default, Swagger UI sends the API's address to a validator on the internet.
        swagger_ui_parameters={"validatorUrl": None},
        responses={"4XX": {"model": Problem, "description": "`detail` names the cause."}},
    )
    app.add_middleware(_BodyLimit)

    @app.exception_handler(ShaftwatchError)
    async def on_our_error(_: Request, error: ShaftwatchError) -> JSONResponse:
        statuses = (status for kind, status in ERROR_STATUS.items() if isinstance(error, kind))
        return problem(next(statuses, 500), str(error))

    @app.exception_handler(RequestValidationError)
    async def on_bad_request(_: Request, error: RequestValidationError) -> JSONResponse:
        return problem(422, describe(error.errors()))

    @app.exception_handler(HTTPException)
    async def on_http_error(_: Request, error: HTTPException) -> JSONResponse:
        return problem(error.status_code, error.detail, error.headers)

    @app.exception_handler(OperationalError)
    async def on_database_error(_: Request, error: OperationalError) -> JSONResponse:
        log.error("the database failed: %s", error.orig)
        return problem(503, f"the {service} cannot use its database")

    @app.get("/healthz", tags=["service"], summary="Liveness")
    async def healthz() -> dict[str, str]:
        return {"status": "ok", "service": service}

    return app
