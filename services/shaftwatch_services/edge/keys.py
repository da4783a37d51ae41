"""The edge's own key, and its rotation."""

from hashlib import sha256

from sqlalchemy import Connection, select

from shaftwatch.identity.documents import Last, next_key_id
from shaftwatch.identity.keys import PrivateKey, to_multikey
from shaftwatch_services.edge.tables import sealing
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.database import open_database
from shaftwatch_services.runtime.files import read_or_create
from shaftwatch_services.runtime.schemas import Rotation


def session_id(credentials: Credentials) -> str:
    """Whoever knows a client id can take over its session, so it comes from the first private key.

    It outlasts that key, and with it the frames that the broker keeps for the edge.
    """

    def derive() -> str:
        secret = credentials.signer().key.private_bytes_raw()
        return "edge" + sha256(b"session" + secret).hexdigest()[:19]

    return read_or_create(credentials.settings.folder("edge") / "session.id", derive)


def next_seal(connection: Connection) -> Last:
    return Last(**connection.execute(select(sealing)).one()._asdict())


def change_key(credentials: Credentials, ledger_keys: dict[str, str]) -> Rotation:
    """Put a new key in the old one's place, and return what the ledger must be told.

    A running edge reads its key for every batch. So at most one more has the old key, and that has
    the number which is read here afterwards. The outbox waits until the ledger has the new key.
    """
    session_id(credentials)
    database, key_id = open_database(credentials.settings, "edge"), next_key_id(ledger_keys)
    # If it has that id, a rotation was cut short, and this one finishes it.
    if credentials.signer().key_id != key_id:
        credentials.replace_key(key_id, PrivateKey.generate())
    with database.read() as connection:
        last = next_seal(connection)
    return Rotation(public_key=to_multikey(credentials.signer().key.public_key()), last=last)
