"""Each name's current version and candidate, and what a job's version became."""

import json
from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    rollouts = op.create_table(
        "cloud_rollouts",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("promoted", sa.Text(), nullable=False),
        sa.Column("candidate", sa.Integer(), nullable=True),
        sa.PrimaryKeyConstraint("name"),
    )
    op.add_column("cloud_jobs", sa.Column("role", sa.Text(), nullable=True))
    # Until now, every version became current as it was published.
    op.execute("UPDATE cloud_jobs SET role = 'current' WHERE version IS NOT NULL")
    promoted = defaultdict(list)
    stored = sa.text("SELECT name, version FROM cloud_models ORDER BY version")
    for name, version in op.get_bind().execute(stored):
        promoted[name].append(version)
    op.bulk_insert(rollouts, [{"name": n, "promoted": json.dumps(v)} for n, v in promoted.items()])
