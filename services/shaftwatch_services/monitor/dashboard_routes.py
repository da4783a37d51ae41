"""Serves the dashboard's files. They hold no data, so they need no token.

Their addresses hold a hash of them all. So a browser keeps them without asking again, and yet an
upgrade shows at the next load.
"""

import gzip
from functools import cache
from hashlib import sha256
from importlib.metadata import distribution
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, Response

from shaftwatch.errors import NotFoundError

_FOLDER = Path(__file__).with_name("dashboard")
# Not from `mimetypes`, which some Windows registries make call a script text/plain.
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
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
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_ASK_AGAIN = {"Cache-Control": "no-cache"}
_KEEP = {"Cache-Control": "max-age=31536000, immutable"}


def add_dashboard(app: FastAPI) -> None:
    @cache
    def files() -> dict[str, bytes]:
        """Read at the first visit: many monitors are used through the API alone."""
        own = (path for path in sorted(_FOLDER.rglob("*")) if path.suffix in _TYPES)
        plotly = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
        paths = {path.relative_to(_FOLDER).as_posix(): path for path in own}
        paths["plotly.min.js"] = Path(str(plotly))
        return {name: gzip.compress(path.read_bytes(), 6, mtime=0) for name, path in paths.items()}

    @cache
    def current() -> str:
        return sha256(b"".join(files().values())).hexdigest()[:16]

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    def page() -> Response:
        text = (_FOLDER / "index.html").read_text(encoding="utf-8")
        return HTMLResponse(text.replace("{version}", current()), headers=_HEADERS | _ASK_AGAIN)

    @app.get("/dashboard/{version}/{name:path}", include_in_schema=False)
    def asset(version: str, name: str, request: Request) -> Response:
        """A page that was opened before an upgrade gets the new file, but must not keep it."""
        if (packed := files().get(name)) is None:
            raise NotFoundError("the dashboard has no such file")
        headers = _HEADERS | (_KEEP if version == current() else _ASK_AGAIN)
        headers["Vary"], media_type = "Accept-Encoding", _TYPES[Path(name).suffix]
        if "gzip" in request.headers.get("accept-encoding", ""):
            return Response(packed, 200, headers | {"Content-Encoding": "gzip"}, media_type)
        return Response(gzip.decompress(packed), 200, headers, media_type)
