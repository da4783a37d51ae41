"""Other registries that the operator lists. No other host is ever contacted."""

import re
import ssl
import threading
from urllib.parse import quote, unquote

import httpx

from shaftwatch.errors import InputError, NotFoundError, UnavailableError
from shaftwatch.identity.webvh import HOST_PATTERN, MAX_LOG_BYTES
from shaftwatch_services.runtime.client import client_options, fetch_bounded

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
            self._clients[host.lower()] = httpx.Client(follow_redirects=False, **options)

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
            status, data = fetch_bounded(client, "GET", path, MAX_LOG_BYTES)
        except UnavailableError as error:
            raise UnavailableError(f"the peer {host}: {error}") from None
        finally:
            self._places.release()
        if status == 404:
            raise NotFoundError(f"the peer {host} has no {path}")
        if status != 200:
            raise UnavailableError(f"the peer {host} answered {status}")
        return data
