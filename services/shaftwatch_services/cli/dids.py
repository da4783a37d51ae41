"""Commands for an owner who keeps a DID's log as a file. They need no server and no token."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from shaftwatch.errors import InputError
from shaftwatch_services.cli.key_options import (
    KeepPreRotating,
    LastEpoch,
    LastSeq,
    PreRotate,
    PublicKey,
    UpdateKey,
)
from shaftwatch_services.cli.options import Json, answer

if TYPE_CHECKING:
    from shaftwatch.identity.keys import PrivateKey
    from shaftwatch.identity.webvh import DidState

app = Typer(help="Sign a DID's log as its owner, with no server.")
_SUBMIT = "`shaftwatch device submit NAME FILE` puts it into effect."
LogFile = Annotated[Path, Argument(metavar="FILE", help="The DID's log, as did.jsonl.")]


class _Owned:
    def __init__(self, file: Path) -> None:
        from shaftwatch_services.cli.keyring import Keyring
        from shaftwatch_services.runtime.settings import load_settings

        self.file, self.keyring = file, Keyring(load_settings())
        self.log: list[dict[str, Any]] = []

    def open(self, key_file: Path | None) -> tuple[DidState, PrivateKey]:
        from shaftwatch_services.cli.ownership import latest_of, read_log_file

        self.log = read_log_file(self.file)
        state = latest_of(self.log)
        if state.deactivated:
            raise InputError("the DID is deactivated, so its log takes no more entries")
        if key := self.keyring.update_key(state, key_file):
            return state, key
        raise InputError(
            f"the DID's update key is not in {self.keyring.updating}: give --update-key"
        )

    def append(self, entry: dict[str, Any], as_json: bool, advice: str) -> None:
        from shaftwatch.identity.documents import signing_keys
        from shaftwatch.identity.webvh import write_log
        from shaftwatch.ledger.book import Book
        from shaftwatch.ledger.leaves import DidLeaf, encode
        from shaftwatch.recordings.files import blaming
        from shaftwatch_services.runtime.files import write_private

        log, book = [*self.log, entry], Book()
        # An entry that no registry would take must not get into the file.
        for position, each in enumerate(log):
            book.enter(position, encode(DidLeaf("device", each)))
        with blaming(self.file):
            write_private(self.file, write_log(log).decode())
        did, keys = entry["state"]["id"], signing_keys(entry["state"])
        paths = [self.keyring.signing_path(key) for key in keys.values()]
        kept = "".join(f"The device's private key is {path}\n" for path in paths if path.exists())
        data = {"did": did, "version": entry["versionId"], "keys": keys}
        answer(as_json, data, f"Wrote version {len(log)} of {did}\n{kept}{advice}")


@app.command()
def create(
    file: LogFile,
    host: Annotated[str, Option(help="The registry's DID host: its key, up to the '/'.")],
    public_key: PublicKey = None,
    pre_rotate: PreRotate = False,
    as_json: Json = False,
) -> None:
    """Start a device's log, with an update key that stays here."""
    from shaftwatch_services.cli import ownership

    if file.exists():
        raise InputError(f"{file} already exists")
    owned = _Owned(file)
    with owned.keyring.making():
        multikey = ownership.signing_key(owned.keyring, public_key)
        entry = ownership.create(owned.keyring, host, multikey, pre_rotate)
        owned.append(entry, as_json, "`shaftwatch device register NAME --log FILE` registers it.")


@app.command()
def rotate(
    file: LogFile,
    public_key: PublicKey = None,
    last_epoch: LastEpoch = None,
    last_seq: LastSeq = None,
    pre_rotate: KeepPreRotating = None,
    update_key: UpdateKey = None,
    as_json: Json = False,
) -> None:
    """Add an entry that gives the device a new key."""
    from shaftwatch_services.cli import ownership

    owned, last = _Owned(file), ownership.given_last(last_epoch, last_seq)
    state, key = owned.open(update_key)
    with owned.keyring.making():
        multikey = ownership.signing_key(owned.keyring, public_key)
        promised = ownership.promise(owned.keyring, state, pre_rotate)
        entry = ownership.rotate(state, key, multikey, last, promised)
        owned.append(entry, as_json, f"{ownership.describe_last(last)} {_SUBMIT}")


@app.command()
def revoke(file: LogFile, update_key: UpdateKey = None, as_json: Json = False) -> None:
    """Add the entry that deactivates the DID for good."""
    from shaftwatch_services.cli.ownership import deactivate

    owned = _Owned(file)
    owned.append(deactivate(*owned.open(update_key)), as_json, _SUBMIT)
