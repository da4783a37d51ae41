"""The list of witnesses in a service's folder: a verifier key and a URL on each line.

It is read at every use, so a change needs no restart.
"""

from dataclasses import dataclass
from pathlib import Path

from shaftwatch.errors import InputError
from shaftwatch.identity.notes import WITNESS, Verifier
from shaftwatch.recordings.files import blaming, read_lines
from shaftwatch_services.runtime.client import client_options
from shaftwatch_services.runtime.files import write_private

# With the registry's own, that is the 16 signatures which every verifier of notes must take.
MAX_WITNESSES = 15
_FILE = "witnesses"


@dataclass(frozen=True)
class Witness:
    key: Verifier
    url: str

    @staticmethod
    def parse(key: str, url: str) -> Witness:
        client_options(url, 0)
        return Witness(Verifier.parse(key, WITNESS), url)


def read_witnesses(folder: Path) -> list[Witness]:
    path = folder / _FILE
    if not path.exists():
        return []
    with blaming(path):
        lines = [line.split() for line in read_lines(path, "UTF-8") if line.strip()]
        return _checked([Witness.parse(key, " ".join(url)) for key, *url in lines])


def write_witnesses(folder: Path, witnesses: list[Witness]) -> None:
    write_private(folder / _FILE, "".join(f"{w.key} {w.url}\n" for w in _checked(witnesses)))


def _checked(witnesses: list[Witness]) -> list[Witness]:
    if len(witnesses) > MAX_WITNESSES:
        raise InputError(f"at most {MAX_WITNESSES} witnesses can be listed")
    return witnesses
