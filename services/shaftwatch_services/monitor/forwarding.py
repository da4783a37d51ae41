"""Passes other services' routes through the monitor, and shows the cloud's in its API docs."""

from collections.abc import Awaitable, Callable
from typing import Any

import httpx
from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import Response

from shaftwatch.errors import UnavailableError
from shaftwatch_services.runtime.client import client_options

_CLOUD_ROUTES = ("/api/v1/datasets", "/api/v1/jobs", "/api/v1/models")
_REGISTRY = "/api/v1/registry"
_HEADERS = ("accept", "content-type", "content-length")
# Checking a large dataset takes a while.
_TIMEOUT_S = 600


def _forwarder(
    service: str, url: str, prefix: str = "", token: str | None = None
) -> Callable[[Request], Awaitable[Response]]:
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    client = httpx.AsyncClient(headers=headers, **client_options(url, _TIMEOUT_S))

    async def forward(request: Request) -> Response:
        try:
            answer = await client.request(
                request.method,
                request.scope["raw_path"].decode("latin-1").removeprefix(prefix),
                params=str(request.query_params),
                headers={
                    name: request.headers[name] for name in _HEADERS if name in request.headers
                },
                content=request.stream(),
            )
        except httpx.TransportError as error:
            raise UnavailableError(f"cannot reach the {service} at {url}: {error!r}") from None
        return Response(
            answer.content, answer.status_code, None, answer.headers.get("content-type")
        )

    return forward


def cloud_routes(url: str, token: str) -> APIRouter:
    """The cloud knows no roles: the monitor checks the caller's, and passes on its own token."""
    router, forward = APIRouter(include_in_schema=False), _forwarder("cloud", url, token=token)
    for route in _CLOUD_ROUTES:
        for path in (route, route + "/{rest:path}"):
            router.add_api_route(path, forward, methods=["GET", "POST", "DELETE"])
    return router


def registry_routes(url: str) -> APIRouter:
    """The registry's public routes, for clients that can reach only the monitor."""
    router, forward = APIRouter(include_in_schema=False), _forwarder("registry", url, _REGISTRY)
    for path in ("checkpoint", "ledger/{what}", "1.0/identifiers/{did:path}"):
        router.add_api_route(f"/registry/{path}", forward)
    return router


def document_cloud_routes(app: FastAPI, url: str) -> None:
    """Add the cloud's own description of those routes, whenever the cloud can be reached."""
    own_schema = app.openapi

    def merged() -> dict[str, Any]:
        schema = own_schema()
        try:
            with httpx.Client(**client_options(url, 3)) as cloud:
                theirs = cloud.get("/openapi.json").raise_for_status().json()
        except httpx.HTTPError:
            return schema
        paths = {p: item for p, item in theirs["paths"].items() if p.startswith(_CLOUD_ROUTES)}
        schemas = theirs["components"]["schemas"] | schema["components"]["schemas"]
        return schema | {
            "paths": schema["paths"] | paths,
            "components": schema["components"] | {"schemas": schemas},
        }

    app.openapi = merged  # type: ignore[method-assign]
