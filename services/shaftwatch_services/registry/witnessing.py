"""Gathers cosignatures, as a client of C2SP tlog-witness. No change ever waits for this."""

import logging
import re
import time
from base64 import b64encode
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import httpx
from sqlalchemy import select

from shaftwatch.errors import ShaftwatchError, UnavailableError, VerificationError
from shaftwatch.identity.checkpoint import SIZE_PATTERN
from shaftwatch_services.registry.checkpoints import Checkpoints
from shaftwatch_services.registry.ledger import Ledger, consistency
from shaftwatch_services.registry.tables import cosignatures
from shaftwatch_services.runtime.client import client_options, fetch_bounded
from shaftwatch_services.runtime.credentials import Credentials
from shaftwatch_services.runtime.database import upsert
from shaftwatch_services.runtime.schemas import WitnessState
from shaftwatch_services.runtime.witnesses import MAX_WITNESSES, Witness, read_witnesses

_TIMEOUT_S = 5
_MAX_ANSWER_BYTES = 1 << 16
# How soon a failed request is repeated, and a change by another process is noticed.
_AGAIN_S = 1.0

log = logging.getLogger(__name__)


@dataclass
class _Contact:
    client: httpx.Client
    request: Future[None] | None = None
    problem: str | None = None


class Gatherer:
    """Each witness is asked on a thread of its own, so a silent one holds up no other."""

    def __init__(self, credentials: Credentials, ledger: Ledger) -> None:
        self._folder, self._ledger = credentials.settings.folder("registry"), ledger
        self._contacts: dict[Witness, _Contact] = {}
        self._pool = ThreadPoolExecutor(MAX_WITNESSES)

    def step(self) -> None:
        changed = self._ledger.next_change
        for witness in read_witnesses(self._folder):
            if witness not in self._contacts:
                client = httpx.Client(**client_options(witness.url, _TIMEOUT_S))
                self._contacts[witness] = _Contact(client)
            contact = self._contacts[witness]
            if contact.request is None or contact.request.done():
                ended, contact.request = contact.request, self._pool.submit(self._try, witness)
                if ended:
                    ended.result()
        changed.wait(_AGAIN_S)

    def states(self) -> list[WitnessState]:
        return [
            WitnessState(
                key=str(witness.key),
                url=witness.url,
                size=self._cosigned_size(witness),
                problem=contact.problem if (contact := self._contacts.get(witness)) else None,
            )
            for witness in read_witnesses(self._folder)
        ]

    def _cosigned_size(self, witness: Witness) -> int:
        with self._ledger.read() as connection:
            query = select(cosignatures.c.size).filter_by(witness=str(witness.key))
            return connection.scalar(query) or 0

    def _try(self, witness: Witness) -> None:
        contact = self._contacts[witness]
        try:
            while self._ask(witness):
                contact.problem = None
        except ShaftwatchError as error:
            if str(error) != contact.problem:
                log.warning("the witness %s: %s", witness.key.name, error)
            contact.problem = str(error)
            time.sleep(_AGAIN_S)

    def _ask(self, witness: Witness) -> bool:
        """Get the latest checkpoint cosigned. False means that it already was."""
        old_size = self._cosigned_size(witness)
        with self._ledger.read() as connection:
            signed = Checkpoints.read(connection)
        if old_size >= signed.size:
            return False
        status, text = self._post(witness, old_size, signed)
        if status == 409 and re.fullmatch(f"({SIZE_PATTERN})\n", text):
            if (old_size := int(text)) > signed.size:
                raise VerificationError(f"it has cosigned {old_size} entries, more than there are")
            status, text = self._post(witness, old_size, signed)
        if status != 200:
            cause = "".join(filter(str.isprintable, text[:200]))
            raise UnavailableError(f"it refuses the checkpoint with {status}: {cause}")
        line = witness.key.line_in(signed.bare + text)
        if line is None:
            raise VerificationError("it cosigns with another key than the listed one")
        row = {"size": signed.size, "checkpoint": signed.bare, "line": line}
        with self._ledger.change() as (connection, _):
            upsert(connection, cosignatures, [{"witness": str(witness.key), **row}])
        return True

    def _post(self, witness: Witness, old_size: int, signed: Checkpoints) -> tuple[int, str]:
        with self._ledger.read() as connection:
            proof = consistency(connection, old_size, signed.size)
        lines = [f"old {old_size}", *(b64encode(node).decode() for node in proof), "", signed.bare]
        client, body = self._contacts[witness].client, "\n".join(lines)
        status, data = fetch_bounded(client, "POST", "/add-checkpoint", _MAX_ANSWER_BYTES, body)
        return status, data.decode(errors="replace")
