"""Results are compressed, and a batch knows its newest one, so that it can expire."""

import zlib

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_SOME = sa.text("SELECT id, result FROM monitor_results WHERE id > :last ORDER BY id LIMIT 1000")
_PACK = sa.text("UPDATE monitor_results SET packed = :packed, result = '' WHERE id = :id")


def upgrade() -> None:
    connection, last = op.get_bind(), ""
    op.add_column("monitor_results", sa.Column("packed", sa.LargeBinary()))
    while rows := connection.execute(_SOME, {"last": last}).all():
        packed = [{"id": id_, "packed": zlib.compress(text.encode())} for id_, text in rows]
        connection.execute(_PACK, packed)
        last = rows[-1].id
    op.drop_column("monitor_results", "result")
    op.execute("ALTER TABLE monitor_results RENAME COLUMN packed TO result")

    op.add_column("monitor_batches", sa.Column("newest_us", sa.BigInteger()))
    op.execute(
        "UPDATE monitor_batches SET newest_us = newest FROM "
        "(SELECT batch, max(measured_us) AS newest FROM monitor_results GROUP BY batch) AS found "
        "WHERE batch = root"
    )
    op.create_index("ix_monitor_batches_age", "monitor_batches", ["newest_us"])
