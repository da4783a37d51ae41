"""The waveforms that go up to the monitor."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "edge_waveforms",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("payload", sa.LargeBinary(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "edge_samplings",
        sa.Column("scid", sa.Text(), primary_key=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("changed_s", sa.Double(), nullable=False),
        sa.Column("sent_s", sa.Double(), nullable=False),
        sa.Column("credit", sa.Double(), nullable=False),
    )
    op.create_table("edge_waveform_requests", sa.Column("scid", sa.Text(), primary_key=True))
