"""Each identity's keys, the model releases, and how much of the ledger is trusted."""

import json

import sqlalchemy as sa
from alembic import op

from shaftwatch.identity.merkle import Frontier

revision = "0002"
down_revision = "0001"


def _identity(role: str, text: str) -> str:
    """So far a DID had one entry and one key, and all of the ledger was trusted."""
    state = json.loads(text)
    document, _ = state["document"], state.pop("created")
    key = {"multikey": document["verificationMethod"][0]["publicKeyMultibase"], "position": 0}
    state["document"] = {"id": document["id"]}
    return json.dumps({"role": role, "state": state, "keys": {"key-1": key}})


def upgrade() -> None:
    op.create_table(
        "directory_releases",
        sa.Column("reference", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("reference"),
    )
    op.add_column("directory_head", sa.Column("trusted_size", sa.BigInteger()))
    op.add_column("directory_head", sa.Column("trusted_root", sa.LargeBinary()))
    op.add_column("directory_identities", sa.Column("revoked", sa.Boolean()))
    connection = op.get_bind()
    for size, peaks in connection.execute(sa.text("SELECT size, peaks FROM directory_head")).all():
        trust = sa.text("UPDATE directory_head SET trusted_size = size, trusted_root = :root")
        connection.execute(trust, {"root": Frontier(size, peaks).head.root})
    stored = connection.execute(sa.text("SELECT scid, role, state FROM directory_identities"))
    if rows := [{"scid": scid, "state": _identity(role, text)} for scid, role, text in stored]:
        update = "UPDATE directory_identities SET state = :state WHERE scid = :scid"
        connection.execute(sa.text(update), rows)
