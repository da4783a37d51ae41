"""Signing a DID's entries as its owner, with update keys that no registry has."""

import re
import time
from datetime import UTC, datetime
from pathlib import Path

from shaftwatch.errors import InputError
from shaftwatch.identity import entries
from shaftwatch.identity.documents import Last
from shaftwatch.identity.keys import PrivateKey, parse_public_key, to_multikey
from shaftwatch.identity.proofs import Json
from shaftwatch.identity.resolution import resolve_log
from shaftwatch.identity.webvh import HOST_PATTERN, MAX_LOG_BYTES, DidState, read_log
from shaftwatch.recordings.files import blaming, check_file
from shaftwatch_services.cli.keyring import Keyring


def latest_of(log: list[Json]) -> DidState:
    return resolve_log(None, log, datetime.now(UTC)).state


def read_log_file(path: Path) -> list[Json]:
    """The entries of a did.jsonl file, verified."""
    with blaming(path):
        check_file(path, MAX_LOG_BYTES)
        log = read_log(path.read_bytes())
        latest_of(log)
    return log


def signing_key(keyring: Keyring, given: str | None) -> str:
    return (
        to_multikey(parse_public_key(given)) if given is not None else keyring.new_signing_keys()[0]
    )


def given_last(epoch: int | None, seq: int | None) -> Last | None:
    if epoch is None and seq is None:
        return None
    if epoch is None or seq is None:
        raise InputError("give both --last-epoch and --last-seq")
    return Last(epoch=epoch, seq=seq)


def describe_last(last: Last | None) -> str:
    if last is None:
        return "The old key is good for no more frames."
    return f"The old key is good for frames up to epoch {last.epoch}, seq {last.seq}."


def promise(keyring: Keyring, state: DidState, pre_rotate: bool | None) -> str | None:
    """The hash of a new update key. Pre-rotation goes on once begun, unless it is turned off."""
    wanted = bool(state.promised) if pre_rotate is None else pre_rotate
    return keyring.new_update_key()[1] if wanted else None


def create(keyring: Keyring, host: str, multikey: str, pre_rotate: bool) -> Json:
    if not re.fullmatch(HOST_PATTERN, host):
        raise InputError("--host must be a lower-case name of two labels or more")
    location, (update_key, _) = entries.random_location(host, "device"), keyring.new_update_key()
    promised = keyring.new_update_key()[1] if pre_rotate else None
    return entries.creation(location, multikey, update_key, datetime.now(UTC), promised)


def rotate(
    state: DidState, key: PrivateKey, multikey: str, last: Last | None, promised: str | None
) -> Json:
    return entries.rotation(state, multikey, last, key, _next_second(state), promised)


def deactivate(state: DidState, key: PrivateKey) -> Json:
    return entries.deactivation(state, key, _next_second(state))


def _next_second(state: DidState) -> datetime:
    time.sleep(entries.wait_before_update_s(state, datetime.now(UTC)))
    return datetime.now(UTC)
