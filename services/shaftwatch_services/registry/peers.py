"""Other registries that the operator lists. No other host is ever contacted."""

import re
import ssl
import threading
import time
from urllib.parse import quote, unquote

import httpx

from shaftwatch.errors import InputError, NotFoundError, UnavailableError
from shaftwatch.identity.webvh import HOST_PATTERN, MAX_LOG_BYTES
from shaftwatch_services.runtime.client import client_options

TIMEOUT_S = 5.0
# Anyone may ask for a resolution, so a slow peer must not get to hold every worker.
MAX_WAITING = 8


class Peers:
    def __init__(self, listed: str) -> None:
        """`listed` holds `host` or `host=URL`, with commas or spaces between."""
        self._clients: dict[str, httpx.Client] = {}
        self._places = threading.Semaphore(MAX_WAITING)
        for item in listed.replace(",", " ").split():
            host, _, url = item.partition("=")
            if not re.fullmatch(rf"{HOST_PATTERN}(:[0-9]{{1,5}})?", host.lower()):
                raise InputError(f"SHAFTWATCH_PEERS: {item!r} must be a domain name, or name=URL")
            # Neither a proxy nor a redirect may lead elsewhere.
            options = client_options(url or f"https://{host}", TIMEOUT_S)
            options |= {"trust_env": False, "verify": ssl.create_default_context()}
            self._clients[host.lower()] = httpx.Client(
                headers={"Accept-Encoding": "identity"},
                follow_redirects=False,
                **options,
            )

    def fetch(self, location: str, file: str) -> bytes:
        """A file at a DID's web location."""
        host, *segments = map(unquote, location.split(":"))
        client = self._clients.get(host.lower())
        if client is None:
            raise NotFoundError("the DID's host is neither this registry's nor a listed peer")
        if any(not segment.strip(".") or {"/", "\\"} & set(segment) for segment in segments):
            raise InputError("the DID's path leaves its folder")
        path = "/".join(["", *(map(quote, segments) if segments else [".well-known"]), file])
        if not self._places.acquire(blocking=False):
            raise UnavailableError("too many resolutions are waiting for peers")
        try:
            return _download(client, path, host)
        except httpx.HTTPError as error:
            raise UnavailableError(
                f"cannot reach the peer {host}: {type(error).__name__}"
            ) from None
        finally:
            self._places.release()


def _download(client: httpx.Client, path: str, host: str) -> bytes:
    deadline, data = time.monotonic() + TIMEOUT_S, bytearray()
    with client.stream("GET", path) as response:
        if response.status_code == 404:
            raise NotFoundError(f"the peer {host} has no {path}")
        if response.status_code != 200:
            raise UnavailableError(f"the peer {host} answered {response.status_code}")
        for chunk in response.iter_raw():
            data += chunk
            if len(data) > MAX_LOG_BYTES:
                raise InputError(f"the DID's file is larger than {MAX_LOG_BYTES >> 20} MiB")
            if time.monotonic() > deadline:
                raise UnavailableError(f"the peer {host} took more than {TIMEOUT_S:g} s")
    return bytes(data)
