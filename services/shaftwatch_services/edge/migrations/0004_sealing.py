"""The numbers of the edge's batches. Those sealed so far have none, and count as the first."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    sealing = op.create_table(
        "edge_sealing",
        sa.Column("epoch", sa.BigInteger(), nullable=False),
        sa.Column("seq", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("epoch"),
    )
    op.bulk_insert(sealing, [{"epoch": time.time_ns() // 1000, "seq": 0}])
