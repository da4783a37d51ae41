"""The checkpoints that the registry hands out, with the cosignatures that it has gathered."""

import json
from base64 import b64decode
from dataclasses import dataclass

from sqlalchemy import Connection, select

from shaftwatch.errors import ConflictError
from shaftwatch.identity.checkpoint import read_checkpoint
from shaftwatch.ledger.evidence import Evidence
from shaftwatch.messages.envelope import Envelope
from shaftwatch_services.registry.ledger import Ledger, consistency, find, inclusion
from shaftwatch_services.registry.tables import cosignatures, entries, head
from shaftwatch_services.runtime.schemas import EvidenceRequest


@dataclass(frozen=True)
class Checkpoints:
    """`cosigned` has, by size, the latest checkpoint of each witness."""

    revision: int
    size: int
    bare: str
    cosigned: dict[int, str]

    @staticmethod
    def read(connection: Connection) -> Checkpoints:
        latest = connection.execute(select(*head.c["revision", "size", "checkpoint"])).one()
        cosigned: dict[int, str] = {}
        query = select(cosignatures).where(cosignatures.c.size <= latest.size)
        for row in connection.execute(query.order_by(cosignatures.c.witness)):
            cosigned[row.size] = cosigned.get(row.size, row.checkpoint) + row.line
        return Checkpoints(latest.revision, latest.size, latest.checkpoint, cosigned)

    @property
    def latest(self) -> str:
        return self.cosigned.get(self.size, self.bare)

    def best(self, least_size: int) -> tuple[int, str]:
        """Of those with at least this size, the one with the most cosignatures."""
        notes = {self.size: self.bare} | self.cosigned
        large = (size for size in notes if size >= least_size)
        size = max(large, key=lambda size: (notes[size].count("\n"), size))
        return size, notes[size]


def gather_evidence(ledger: Ledger, connection: Connection, request: EvidenceRequest) -> Evidence:
    found = find(connection, entries.c.location.in_(request.releases))
    clouds = [
        Envelope.parse(b64decode(json.loads(leaf)["signature"])).scid for leaf in found.values()
    ]
    found |= find(connection, entries.c.scid.in_([*request.scids, *clouds]))
    checkpoints = Checkpoints.read(connection)
    if request.size > checkpoints.size:
        raise ConflictError(
            f"the result is from a ledger of {request.size} entries, "
            f"and the registry's has only {checkpoints.size}"
        )
    size, note = checkpoints.best(max(request.size, max(found, default=0) + 1))
    included = [inclusion(connection, index, size) for index in sorted(found)]
    return Evidence(
        checkpoint=note,
        entries=included,
        consistency=consistency(connection, request.size, size),
        endorsement=ledger.endorse(request.seal, read_checkpoint(note)[1], included),
    )
