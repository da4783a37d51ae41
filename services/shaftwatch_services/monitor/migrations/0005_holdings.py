"""Several edges: their sites and lines, who holds each device, and each device's state."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "monitor_assignments",
        sa.Column("site", sa.Text(), primary_key=True),
        sa.Column("line", sa.Text(), primary_key=True),
        sa.Column("edge", sa.Text(), nullable=False),
    )
    op.create_table(
        "monitor_holdings",
        sa.Column("scid", sa.Text(), primary_key=True),
        sa.Column("holder", sa.Text()),
        sa.Column("term", sa.BigInteger(), nullable=False),
        sa.Column("heir", sa.Text()),
        sa.Column("seized", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "monitor_states",
        sa.Column("scid", sa.Text(), primary_key=True),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    sharing = op.create_table(
        "monitor_sharing",
        sa.Column("id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("changes", sa.BigInteger(), nullable=False),
        sa.Column("open", sa.Boolean(), nullable=False),
        sa.Column("open_to", sa.Text()),
    )
    op.bulk_insert(sharing, [{"id": 1, "changes": 0, "open": True}])
