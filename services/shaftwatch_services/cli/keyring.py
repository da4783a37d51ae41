"""The private keys that commands make, in the client's folder of the data directory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shaftwatch.errors import InputError
from shaftwatch.identity.documents import Last
from shaftwatch.identity.keys import PrivateKey, from_pem, to_multikey, to_pem
from shaftwatch.identity.webvh import DidState, key_hash
from shaftwatch.recordings.files import blaming
from shaftwatch_services.runtime.files import write_private
from shaftwatch_services.runtime.settings import Settings


def read_key(path: Path) -> PrivateKey:
    with blaming(path):
        return from_pem(path.read_bytes())


def public(key: PrivateKey) -> str:
    return to_multikey(key.public_key())


class Keyring:
    """Signing keys are named by their Multikey. Update keys lie apart, named by its hash.

    A key is on disk before anything is sent, so nothing is registered with a key that was lost.
    """

    def __init__(self, settings: Settings) -> None:
        self._data_dir = settings.data_dir
        self.signing = settings.folder("client") / "keys"
        self.updating = settings.folder("client") / "update-keys"
        self._made: list[Path] = []

    @contextmanager
    def making(self) -> Iterator[None]:
        """If the request is refused, the keys made for it go. If it may have worked, they stay."""
        self._made = []
        self._data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            yield
        except InputError:
            for path in self._made:
                path.unlink()
            raise

    def new_signing_keys(self, count: int = 1) -> list[str]:
        """Their Multikeys. Many are flushed together, since each flush takes milliseconds."""
        keys = {public(key): key for key in (PrivateKey.generate() for _ in range(count))}
        for multikey, key in keys.items():
            self._save(self.signing_path(multikey), key, flush=count == 1)
        if count > 1:
            os.sync()
        return list(keys)

    def new_update_key(self) -> tuple[PrivateKey, str]:
        """The key, and the hash that promises it."""
        key = PrivateKey.generate()
        hashed = key_hash(public(key))
        self._save(self.updating / f"{hashed}.pem", key)
        return key, hashed

    def _save(self, path: Path, key: PrivateKey, flush: bool = True) -> None:
        write_private(path, to_pem(key), flush)
        self._made.append(path)

    def signing_path(self, multikey: str) -> Path:
        return self.signing / f"{Path(multikey).name}.pem"

    def update_key(self, state: DidState, file: Path | None) -> PrivateKey | None:
        """The key that may sign the DID's next entry, from this file or from the folder."""
        if file is None:
            paths = (self.updating / f"{Path(hashed).name[:64]}.pem" for hashed in state.updaters)
            return next((read_key(path) for path in paths if path.exists()), None)
        if key_hash(public(key := read_key(file))) not in state.updaters:
            raise InputError(f"{file} does not hold the key that may sign this DID's next entry")
        return key

    def last_signed(self, multikey: str) -> Last | None:
        """The last frame that `publish` signed here with this key. It may not have arrived yet."""
        path = self.signing_path(multikey).with_suffix(".last")
        return Last.model_validate_json(path.read_text()) if path.exists() else None

    def note_signed(self, multikey: str, last: Last) -> None:
        path, before = self.signing_path(multikey), self.last_signed(multikey)
        if path.exists() and (before is None or before.order < last.order):
            write_private(path.with_suffix(".last"), last.model_dump_json())
