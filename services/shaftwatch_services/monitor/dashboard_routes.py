"""Serves the dashboard's files. They hold no data, so they need no token."""

import gzip
from functools import cache
from hashlib import sha256
from importlib.metadata import distribution
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import Response

from shaftwatch.errors import NotFoundError

_FOLDER = Path(__file__).with_name("dashboard")
# Not from `mimetypes`, which some Windows registries make call a script text/plain.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    # Plotly and the model card bring their own style elements.
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
)
_HEADERS = {
    # A browser keeps each file but asks whether it has changed, so an upgrade shows at once.
    "Cache-Control": "no-cache",
    "Vary": "Accept-Encoding",
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


@cache
def _packed(path: Path, modified_ns: int) -> tuple[bytes, str]:
    """The file's gzip and its ETag, made once for each time that the file has changed."""
    content = path.read_bytes()
    return gzip.compress(content, 6, mtime=0), f'W/"{sha256(content).hexdigest()[:32]}"'


def _send(path: Path, request: Request) -> Response:
    packed, etag = _packed(path, path.stat().st_mtime_ns)
    headers, media_type = _HEADERS | {"ETag": etag}, _TYPES[path.suffix]
    if etag in request.headers.get("if-none-match", ""):
        return Response(None, 304, headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(packed, 200, headers | {"Content-Encoding": "gzip"}, media_type)
    return Response(path.read_bytes(), 200, headers, media_type)


def add_dashboard(app: FastAPI) -> None:
    files = {
        path.relative_to(_FOLDER).as_posix(): path
        for path in _FOLDER.rglob("*")
        if path.suffix in _TYPES
    }
    plotly = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    files["plotly.min.js"] = Path(str(plotly))

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    def page(request: Request) -> Response:
        return _send(files["index.html"], request)

    @app.api_route("/dashboard/{name:path}", methods=["GET", "HEAD"], include_in_schema=False)
    def asset(name: str, request: Request) -> Response:
        if name not in files:
            raise NotFoundError("the dashboard has no such file")
        return _send(files[name], request)
