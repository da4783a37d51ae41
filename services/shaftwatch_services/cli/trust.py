"""Whose keys a check believes. They never come from the thing that is being checked."""

import os
from pathlib import Path

from shaftwatch.errors import InputError
from shaftwatch.identity.notes import LOG, WITNESS, Verifier
from shaftwatch.ledger.quorum import Quorum
from shaftwatch.recordings.files import MIB, blaming, check_file, read_lines
from shaftwatch_services.cli.connection import Connection
from shaftwatch_services.runtime.settings import load_settings


def verifier(key_or_file: str, kind: bytes) -> Verifier:
    path = Path(key_or_file)
    if not os.path.exists(path) and "+" in key_or_file:  # noqa: PTH110 (a key can be too long)
        return Verifier.parse(key_or_file.strip(), kind)
    with blaming(path):
        check_file(path, MIB)
        text = "".join(read_lines(path, "UTF-8")).strip()
        try:
            return Verifier.parse(text, kind)
        except InputError:
            # A file given by mistake may hold a secret.
            raise InputError("it does not hold that verifier key, as name+1a2b3c4d+key") from None


def registry_key(given: str | None, ask_monitor: bool = False) -> Verifier:
    """By default, the one that the monitor has pinned."""
    if given is not None:
        return verifier(given, LOG)
    settings = load_settings()
    pinned = settings.folder("monitor") / "registry.vkey"
    if ask_monitor and (settings.url or not pinned.exists()):
        return Verifier.parse(Connection().get("/api/v1/ledger")["key"], LOG)
    if not pinned.exists():
        raise InputError("give the registry's key with --key; `shaftwatch ledger key` prints it")
    return verifier(str(pinned), LOG)


def quorum_of(witnesses: list[str] | None, needed: int | None) -> Quorum:
    quorum = Quorum.of((verifier(witness, WITNESS) for witness in witnesses or []), needed)
    if quorum.needed > len(quorum.witnesses):
        raise InputError(f"--quorum {needed} needs as many different keys with --witness")
    return quorum


def witnessed_by(names: list[str]) -> str:
    return f" Cosigned by {', '.join(names)}." if names else ""
