"""Alarms, work, tokens, waveforms and roll-ups."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("monitor_latest", sa.Column("edge", sa.Text()))
    op.add_column("monitor_latest", sa.Column("sparkline", sa.Text()))
    op.add_column("monitor_latest", sa.Column("life_s", sa.Double()))
    op.create_index(
        "ix_monitor_latest_fleet",
        "monitor_latest",
        ["scid", "status", "received_at", "life_s", "edge"],
    )
    op.add_column("monitor_reports", sa.Column("delivered_at", sa.Double()))
    op.add_column("monitor_reports", sa.Column("online_since", sa.Double()))
    op.add_column("monitor_reports", sa.Column("online_until", sa.Double()))
    op.create_table(
        "monitor_watches",
        sa.Column("scid", sa.Text(), primary_key=True),
        sa.Column("usual_gap_s", sa.Double(), nullable=False),
        sa.Column("silent", sa.Boolean(), nullable=False),
        sa.Column("repaired", sa.Boolean(), nullable=False),
        sa.Column("watch", sa.Text(), nullable=False),
    )
    op.create_table(
        "monitor_rollups",
        sa.Column("scid", sa.Text(), primary_key=True),
        sa.Column("span_s", sa.Integer(), primary_key=True),
        sa.Column("start_s", sa.BigInteger(), primary_key=True),
        sa.Column("rollup", sa.Text(), nullable=False),
    )
    op.create_table("monitor_unrolled", sa.Column("id", sa.Text(), primary_key=True))
    op.create_table(
        "monitor_waveforms",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("scid", sa.Text(), nullable=False),
        sa.Column("measured_us", sa.BigInteger(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("message", sa.LargeBinary(), nullable=False),
    )
    op.create_index(
        "ix_monitor_waveforms_history", "monitor_waveforms", ["scid", "measured_us", "id"]
    )
    op.create_table(
        "monitor_orders",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("scid", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("advice", sa.Text()),
        sa.Column("done_at", sa.Double()),
        sa.Column("repeat_until", sa.Double(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "monitor_tokens",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("parent", sa.Text()),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.Double()),
        sa.Column("revoked_at", sa.Double()),
    )
    op.create_index("ix_monitor_tokens_hash", "monitor_tokens", ["hash"], unique=True)
    op.create_table(
        "monitor_alarms",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("scid", sa.Text(), nullable=False),
        sa.Column("severity", sa.Text(), nullable=False),
        sa.Column("fault", sa.Text()),
        sa.Column("evidence", sa.JSON(), nullable=False),
        sa.Column("advice", sa.Text()),
        sa.Column("raised_at", sa.Double(), nullable=False),
        sa.Column("returned_at", sa.Double()),
        sa.Column("acknowledged_at", sa.Double()),
        sa.Column("acknowledged_by", sa.Text()),
        sa.Column("shelved_until", sa.Double()),
        sa.Column("suppressed", sa.Boolean(), nullable=False),
        sa.Column("closed_at", sa.Double()),
        sa.Column("from_us", sa.BigInteger()),
        sa.Column("to_us", sa.BigInteger()),
    )
    op.create_index("ix_monitor_alarms_open", "monitor_alarms", ["closed_at"])
    op.create_index("ix_monitor_alarms_scid", "monitor_alarms", ["scid"])
    op.create_table(
        "monitor_events",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("by", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("alarm", sa.Integer()),
    )
    op.create_index("ix_monitor_events_alarm", "monitor_events", ["alarm"])
    op.create_table(
        "monitor_policy",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("policy", sa.Text(), nullable=False),
    )
    op.create_table("monitor_out_of_service", sa.Column("scid", sa.Text(), primary_key=True))
    op.create_table(
        "monitor_work_orders",
        sa.Column("id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("opened_at", sa.Double(), nullable=False),
        sa.Column("assignee", sa.Text()),
        sa.Column("finding", sa.Text()),
        sa.Column("repaired", sa.Boolean()),
        sa.Column("note", sa.Text()),
        sa.Column("closed_at", sa.Double()),
        sa.Column("closed_by", sa.Text()),
    )
    op.create_table(
        "monitor_advisories",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("scid", sa.Text(), nullable=False),
        sa.Column("alarm", sa.Integer()),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("value", sa.Double()),
        sa.Column("unit", sa.Text()),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("proposed_at", sa.Double(), nullable=False),
        sa.Column("proposed_by", sa.Text(), nullable=False),
        sa.Column("decided_at", sa.Double()),
        sa.Column("decided_by", sa.Text()),
        sa.Column("expires_at", sa.Double()),
    )
    op.create_index("ix_monitor_advisories_state", "monitor_advisories", ["state"])
    op.create_table(
        "monitor_notifiers",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text()),
        sa.Column("min_severity", sa.Text(), nullable=False),
        sa.Column("site", sa.Text()),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("next_at", sa.Double(), nullable=False),
        sa.Column("last_sent_at", sa.Double()),
        sa.Column("problem", sa.Text()),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "monitor_notices",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("notifier", sa.Integer(), nullable=False),
        sa.Column("notice", sa.Text(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_monitor_notices_queue", "monitor_notices", ["notifier", "id"])
    op.execute("INSERT INTO monitor_unrolled SELECT id FROM monitor_results")
