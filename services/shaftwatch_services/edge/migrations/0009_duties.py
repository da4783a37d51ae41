"""The devices that this edge serves, and the messages of those that it waits for."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "edge_duties",
        sa.Column("scid", sa.Text(), primary_key=True),
        sa.Column("term", sa.BigInteger(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("seized", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "edge_early",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("scid", sa.Text(), nullable=False, index=True),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("arrived_s", sa.Double(), nullable=False),
        sa.Column("payload", sa.LargeBinary(), nullable=False),
    )
