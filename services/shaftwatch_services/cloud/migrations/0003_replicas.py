"""Datasets' content, so that every replica has it, and a lease on each running job."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "cloud_dataset_parts",
        sa.Column("dataset", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("dataset", "position"),
    )
    op.add_column(
        "cloud_jobs", sa.Column("attempts", sa.Integer(), nullable=False, server_default="0")
    )
    op.add_column("cloud_jobs", sa.Column("lease", sa.Text(), nullable=True))
    op.add_column(
        "cloud_jobs", sa.Column("lease_until", sa.Double(), nullable=False, server_default="0")
    )
