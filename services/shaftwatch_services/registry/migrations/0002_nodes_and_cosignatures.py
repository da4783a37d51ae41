"""The tree's nodes, worked out from the leaves so far, and the witnesses' cosignatures."""

import sqlalchemy as sa
from alembic import op

from shaftwatch.identity.merkle import Frontier, leaf_hash

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    nodes = op.create_table(
        "registry_nodes",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("hash", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "registry_cosignatures",
        sa.Column("witness", sa.Text(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("checkpoint", sa.Text(), nullable=False),
        sa.Column("line", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("witness"),
    )
    leaves = op.get_bind().scalars(sa.text("SELECT leaf FROM registry_entries ORDER BY position"))
    _, made = Frontier().grow(leaf_hash(leaf.encode()) for leaf in leaves)
    op.bulk_insert(nodes, [{"id": id_, "hash": made[id_]} for id_ in sorted(made)])
