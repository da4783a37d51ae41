"""Downloads one file from a server that may cut it short, or answer with something else."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx

from shaftwatch.errors import InputError, UnavailableError
from shaftwatch.recordings.files import MIB

MAX_BYTES = 64 * MIB
TIMEOUT_S = 30.0
PAUSES_S = (1.0, 3.0, 9.0, 27.0)  # before each new attempt
_WORTHWHILE_BYTES = 16 * 1024  # a cut transfer that got this much further is no failed attempt
_PASSING = (408, 416, 429)  # and every error of the server's own


def download[T](url: str, read: Callable[[Path], T]) -> T:
    """What `read` makes of the file. An InputError from it means that the file came damaged."""
    body, pauses, furthest = bytearray(), list(PAUSES_S), 0
    while True:
        try:
            _receive(url, body)
            with tempfile.TemporaryDirectory() as scratch:
                (path := Path(scratch, url.rpartition("/")[2])).write_bytes(body)
                return read(path)
        except httpx.HTTPStatusError as error:
            cause, status = f"HTTP status {error.response.status_code}", error.response.status_code
            if status < 500 and status not in _PASSING:
                raise UnavailableError(f"cannot download {url}: {cause}") from None
            if status == 416:
                body.clear()
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            if len(body) >= furthest + _WORTHWHILE_BYTES:
                furthest = len(body)
                continue
        except InputError as error:
            cause = str(error).rpartition(f"{url.rpartition('/')[2]}: ")[2]
            body.clear()
        if not pauses:
            raise UnavailableError(
                f"cannot download {url}: {cause}; run the command again to go on from here"
            )
        time.sleep(pauses.pop(0))


def _receive(url: str, body: bytearray) -> None:
    """Asks for what `body` lacks. A server that knows no ranges starts it again."""
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={len(body)}-"} if body else {})
    with httpx.stream("GET", url, headers=headers, timeout=TIMEOUT_S, follow_redirects=True) as got:
        got.raise_for_status()
        if got.headers.get("Content-Type", "").startswith("text/html"):
            raise InputError("the server sent a web page in its place")
        if not got.headers.get("Content-Range", "").startswith(f"bytes {len(body)}-"):
            body.clear()
        for chunk in got.iter_raw():
            body += chunk
            if len(body) > MAX_BYTES:
                raise UnavailableError(f"cannot download {url}: it is over {MAX_BYTES // MIB} MiB")
