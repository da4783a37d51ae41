"""An HTTP client for Shaftwatch's services, which raises the errors that they raised."""

import json
import ssl
import time
from collections.abc import Container
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import httpx

from shaftwatch.errors import (
    ConflictError,
    InputError,
    NotFoundError,
    ShaftwatchError,
    UnavailableError,
)
from shaftwatch_services.runtime.settings import load_settings

ERROR_STATUS: dict[type[ShaftwatchError], int] = {
    NotFoundError: 404,
    ConflictError: 409,
    InputError: 422,
    UnavailableError: 503,
}
_ERROR_TYPES = {status: kind for kind, status in ERROR_STATUS.items()}


def client_options(url: str, timeout_s: float) -> dict[str, Any]:
    """Options for an httpx client of `url`."""
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise InputError(f"a service's URL is not valid: {error}") from None
    if parsed.scheme not in ("http", "https") or not 0 <= (parsed.port or 0) < 2**16:
        raise InputError(f"the URL {url!r} must have the form http[s]://host[:port]")
    secure = parsed.scheme == "https"
    return {
        "base_url": url,
        "timeout": httpx.Timeout(timeout_s, connect=3),
        # A proxy from the environment would read the token out of plain HTTP.
        "trust_env": secure,
        # Loading the system's certificates takes longer than most requests do.
        "verify": (
            _trusting(load_settings().ca_file)
            if secure
            else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        ),
    }


@cache
def _trusting(ca_file: Path | None) -> ssl.SSLContext:
    """The public CAs, since webhooks and peers use them, and the plant's own."""
    context = httpx.create_ssl_context()
    if ca_file:
        try:
            context.load_verify_locations(ca_file)
        except OSError as error:
            cause = f"{ca_file} must hold a CA's certificate, as PEM: {error.strerror}"
            raise InputError(f"SHAFTWATCH_CA_FILE: {cause}") from None
    return context


def fetch_bounded(
    client: httpx.Client, method: str, path: str, max_bytes: int, body: str | None = None
) -> tuple[int, bytes]:
    """A stranger's answer: its status, and a body that is bounded in size and in time."""
    limit_s, data = client.timeout.read or 0, bytearray()
    try:
        # Uncompressed, so that its size is what was counted.
        plain = {"Accept-Encoding": "identity"}
        with client.stream(method, path, content=body, headers=plain) as response:
            deadline = time.monotonic() + limit_s
            for chunk in response.iter_raw():
                data += chunk
                if len(data) > max_bytes:
                    raise InputError(f"the answer is larger than {max_bytes:,} bytes")
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout(f"it took more than {limit_s:g} s")
    except httpx.HTTPError as error:
        raise UnavailableError(f"cannot reach it: {error}") from None
    return response.status_code, bytes(data)


class Client:
    def __init__(self, service: str, url: str, token: str | None, timeout_s: float = 30) -> None:
        if token is not None and not (token.isascii() and token.isalnum()):
            raise InputError("the token must be letters and digits, as `shaftwatch token` prints")
        self.url = url
        self._service = service
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = httpx.Client(headers=headers, **client_options(url, timeout_s))

    def request(
        self, method: str, path: str, answers: Container[int] = (), **options: Any
    ) -> httpx.Response:
        """`answers` are statuses that are returned, though they are not a success."""
        if "json" in options:
            # httpx refuses a NaN or a lone surrogate, which the service can refuse by its name.
            options["content"] = json.dumps(options.pop("json"), separators=(",", ":"))
            options["headers"] = {"Content-Type": "application/json"}
        try:
            response = self._http.request(method, path, **options)
        except httpx.TransportError as error:
            unknown_ca = "unable to get local issuer" in str(error) or "self-signed" in str(error)
            hint = "; name its CA in SHAFTWATCH_CA_FILE" if unknown_ca else ""
            raise UnavailableError(
                f"cannot reach the {self._service} at {self.url}: {error}{hint}"
            ) from None
        except (httpx.InvalidURL, UnicodeError) as error:
            raise InputError(f"a name or value cannot be sent: {error}") from None
        # The spent stream points back at the response. That cycle would keep both bodies alive.
        response.stream = httpx.ByteStream(response.content)
        if response.is_success or response.status_code in answers:
            return response
        detail = f"the {self._service} answered {response.status_code} {response.reason_phrase}"
        with suppress(ValueError, KeyError, TypeError):
            detail = response.json()["detail"]
        fallback = InputError if response.is_client_error else UnavailableError
        raise _ERROR_TYPES.get(response.status_code, fallback)(detail)

    def json(self, method: str, path: str, **options: Any) -> Any:
        response = self.request(method, path, **options)
        try:
            return response.json()
        except ValueError:
            raise UnavailableError(f"{self.url} is not a Shaftwatch {self._service}") from None

    def get(self, path: str, **query: Any) -> Any:
        return self.json("GET", path, params={k: v for k, v in query.items() if v is not None})
