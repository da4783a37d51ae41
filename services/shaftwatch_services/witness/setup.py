"""A witness's folder: its key, and the logs that it cosigns. It holds no secret of a stack."""

import re
import secrets
from pathlib import Path

from shaftwatch.errors import InputError
from shaftwatch.identity.keys import PrivateKey, from_pem, to_pem
from shaftwatch.identity.notes import LOG, NAME_PATTERN, WITNESS, Verifier
from shaftwatch_services.runtime.files import read_or_create, write_private


def set_up(folder: Path, log: Verifier, name: str | None) -> Verifier:
    """Make the key unless there is one, add the log, and return the witness's verifier key."""
    if name is not None and not (re.fullmatch(NAME_PATTERN, name) and name.isprintable()):
        raise InputError("a witness's name may hold no space and no '+'; a domain name suits")
    key = from_pem(
        read_or_create(folder / "key.pem", lambda: to_pem(PrivateKey.generate())).encode()
    )
    made = Verifier.of(name or f"witness-{secrets.token_hex(4)}", WITNESS, key)
    own = Verifier.parse(read_or_create(folder / "witness.vkey", made.__str__).strip(), WITNESS)
    if name not in (None, own.name):
        raise InputError(f"the witness in {folder} is already called {own.name!r}")
    logs = read_or_create(folder / "logs", str).split()
    write_private(folder / "logs", "".join(f"{key}\n" for key in dict.fromkeys([*logs, str(log)])))
    return own


def read_logs(folder: Path) -> list[Verifier]:
    if not (folder / "logs").exists():
        raise InputError(f"{folder} holds no witness: make one with `shaftwatch witness init`")
    return [Verifier.parse(key, LOG) for key in (folder / "logs").read_text().split()]
