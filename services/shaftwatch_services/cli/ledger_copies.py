"""A copy of the ledger, from a running registry or in an export.

An export is JSON Lines: a header with the checkpoint and every leaf's hash, then each leaf exactly
as it was hashed.
"""

from base64 import b64decode
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from shaftwatch.errors import InputError
from shaftwatch.identity.checkpoint import read_checkpoint
from shaftwatch.identity.webvh import well_formed
from shaftwatch.ledger.audit import Copy
from shaftwatch.ledger.evidence import Binary
from shaftwatch.ledger.leaves import MAX_LEAF_BYTES
from shaftwatch.recordings.files import MIB, blaming
from shaftwatch_services.cli.connection import Connection
from shaftwatch_services.runtime.client import Client

# Room for the hashes of six million entries.
_MAX_HEADER_BYTES = 256 * MIB


class _Header(BaseModel):
    format: Literal["shaftwatch-ledger-1"]
    checkpoint: str
    hashes: Binary


def download(url: str | None) -> Copy:
    client, base = (
        (Client("registry", url, None), "") if url else (Connection(), "/api/v1/registry")
    )
    answer = client.request("GET", f"{base}/checkpoint", answers=[404])
    if not answer.is_success:
        raise InputError(f"{client.url} is no registry: it serves no checkpoint")
    checkpoint = answer.text
    size = read_checkpoint(checkpoint)[1].size

    def pages(what: str) -> Iterator[bytes]:
        count = 0
        while count < size and (page := client.get(f"{base}/ledger/{what}", start=count, end=size)):
            count += len(page)
            with well_formed("the registry's answer"):
                items = [b64decode(item) if what == "hashes" else item.encode() for item in page]
            yield from items

    return Copy(checkpoint, b"".join(pages("hashes")), pages("entries"))


def write_export(copy: Copy, path: Path) -> int:
    """An earlier export is replaced only by a whole one."""
    header = _Header(format="shaftwatch-ledger-1", checkpoint=copy.checkpoint, hashes=copy.hashes)
    unfinished, count = Path(f"{path}.part"), 0
    try:
        with blaming(path), unfinished.open("wb") as file:
            file.write(header.model_dump_json().encode() + b"\n")
            for leaf in copy.leaves:
                file.write(leaf + b"\n")
                count += 1
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
    return count


def read_export(path: Path) -> Copy:
    def lines() -> Iterator[bytes]:
        with path.open("rb") as file:
            yield file.readline(_MAX_HEADER_BYTES)
            for line in iter(partial(file.readline, MAX_LEAF_BYTES + 2), b""):
                if leaf := line.rstrip(b"\r\n"):
                    yield leaf

    rest = lines()
    try:
        header = _Header.model_validate_json(next(rest))
    except ValidationError:
        raise InputError(f"{path} does not start as `shaftwatch ledger export` writes it") from None
    return Copy(header.checkpoint, header.hashes, rest)


def read_earlier(path: Path) -> str:
    """The checkpoint in a file of its own, or in an export."""
    with path.open("rb") as file:
        start = file.read(MIB)
    return read_export(path).checkpoint if start[:1] == b"{" else start.decode(errors="replace")
