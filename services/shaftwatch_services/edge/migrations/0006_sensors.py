"""Mapped sensors: what is kept between their messages, and their unfinished records."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "edge_sensors",
        sa.Column("scid", sa.Text(), nullable=False),
        sa.Column("mapping", sa.LargeBinary(), nullable=False),
        sa.Column("epoch", sa.Integer(), nullable=False),
        sa.Column("next_seq", sa.Integer(), nullable=False),
        sa.Column("newest_s", sa.Double(), nullable=False),
        sa.Column("last_refusal", sa.Text(), nullable=True),
        sa.Column("expires_s", sa.Double(), nullable=True),
        sa.Column("progress", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("scid"),
    )
    op.create_index("ix_edge_sensors_expires_s", "edge_sensors", ["expires_s"])
    op.create_table(
        "edge_pieces",
        sa.Column("scid", sa.Text(), nullable=False),
        sa.Column("record", sa.Integer(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("samples", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("scid", "record", "place"),
    )
