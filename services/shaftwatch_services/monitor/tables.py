"""The monitor's tables. `*_us` are microseconds since 1970, and `*_at` seconds."""

import zlib

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

metadata = MetaData()


class Compressed(TypeDecorator[str]):
    """Text, in about a third of the space."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> bytes | None:
        return None if value is None else zlib.compress(value.encode())

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> str | None:
        return None if value is None else zlib.decompress(value).decode()


# The edge's seal and the hash of every leaf under it: all that proves any one of its results.
batches = Table(
    "monitor_batches",
    metadata,
    Column("root", LargeBinary, primary_key=True),
    Column("seal", LargeBinary, nullable=False),
    Column("leaf_hashes", LargeBinary, nullable=False),
    Column("newest_us", BigInteger),
    Index("ix_monitor_batches_age", "newest_us"),
)

# `result` is the exact text that was sealed, at `position` in its batch.
results = Table(
    "monitor_results",
    metadata,
    Column("id", Text, primary_key=True),
    Column("scid", Text, nullable=False),
    Column("measured_us", BigInteger, nullable=False),
    Column("batch", LargeBinary, nullable=False),
    Column("position", Integer, nullable=False),
    Column("result", Compressed),
    Index("ix_monitor_results_history", "scid", "measured_us", "id"),
)

# Each device's current result, so that the fleet is read without touching the history.
latest = Table(
    "monitor_latest",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("records", BigInteger, nullable=False),
    Column("status", Text, nullable=False),
    Column("received_at", Double, nullable=False),
    Column("result", Text, nullable=False),
    # The SCID of the edge that it came from.
    Column("edge", Text),
    # The trend line over this life, as JSON.
    Column("sparkline", Text),
    # The median of its remaining life.
    Column("life_s", Double),
    # All that it takes to count and rank the fleet, without reading the wide rows.
    Index("ix_monitor_latest_fleet", "scid", "status", "received_at", "life_s", "edge"),
)

# What the alarms remember of each device, as JSON, with the fields that they search by.
watches = Table(
    "monitor_watches",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("usual_gap_s", Double, nullable=False),
    Column("silent", Boolean, nullable=False),
    Column("repaired", Boolean, nullable=False),
    Column("watch", Text, nullable=False),
)

reports = Table(
    "monitor_reports",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("reported_at", Double, nullable=False),
    Column("report", Text, nullable=False),
    # Its latest unbroken time online.
    Column("online_since", Double),
    Column("online_until", Double),
    # When it last delivered, or had nothing to.
    Column("delivered_at", Double),
)

# The edge of each site or line that has one. An empty `line` is the whole site.
assignments = Table(
    "monitor_assignments",
    metadata,
    Column("site", Text, primary_key=True),
    Column("line", Text, primary_key=True),
    Column("edge", Text, nullable=False),
)

# After a device's `scid` come the fields of `Holding`.
holdings = Table(
    "monitor_holdings",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("holder", Text),
    Column("term", BigInteger, nullable=False),
    Column("heir", Text),
    Column("seized", Boolean, nullable=False),
)

# The last state that each device's edge sent up.
states = Table(
    "monitor_states",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# One row. It counts changes to assignments and holdings. While the plant is `open`, one edge hears
# every device: the default one, or the one that it is `open_to`.
sharing = Table(
    "monitor_sharing",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("changes", BigInteger, nullable=False),
    Column("open", Boolean, nullable=False),
    Column("open_to", Text),
)

# What a candidate said beside one current version on one device, as JSON.
tallies = Table(
    "monitor_tallies",
    metadata,
    Column("name", Text, primary_key=True),
    Column("candidate", Integer, primary_key=True),
    Column("current", Integer, primary_key=True),
    Column("scid", Text, primary_key=True),
    Column("counted_at", Double, nullable=False),
    Column("tally", Text, nullable=False),
)

# The least, mean and greatest of each level in one minute, hour or day, as JSON.
rollups = Table(
    "monitor_rollups",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("span_s", Integer, primary_key=True),
    Column("start_s", BigInteger, primary_key=True),
    Column("rollup", Text, nullable=False),
)

# Results that were stored before there were roll-ups, and are not in them yet.
unrolled = Table("monitor_unrolled", metadata, Column("id", Text, primary_key=True))

# `message` is the waveform as the edge signed it, and `summary` all but its samples.
waveforms = Table(
    "monitor_waveforms",
    metadata,
    Column("id", Text, primary_key=True),
    Column("scid", Text, nullable=False),
    Column("measured_us", BigInteger, nullable=False),
    Column("status", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("message", LargeBinary, nullable=False),
    Index("ix_monitor_waveforms_history", "scid", "measured_us", "id"),
)

# `subject` is `waveform` or an advisory's action. A request stays until it is answered.
orders = Table(
    "monitor_orders",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("scid", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("advice", Text),
    Column("done_at", Double),
    Column("repeat_until", Double, nullable=False),
    sqlite_autoincrement=True,
)

# Only a token's SHA-256 is kept. A link or a session ends with its `parent`, a named token.
tokens = Table(
    "monitor_tokens",
    metadata,
    Column("id", Text, primary_key=True),
    Column("hash", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("parent", Text),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("created_by", Text, nullable=False),
    Column("expires_at", Double),
    Column("revoked_at", Double),
    Index("ix_monitor_tokens_hash", "hash", unique=True),
)

# One row for each episode. `scid` is a device's or an edge's. A machine's episode covers the
# records from `from_us` to `to_us`.
alarms = Table(
    "monitor_alarms",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("scid", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("fault", Text),
    Column("evidence", JSON, nullable=False),
    Column("advice", Text),
    Column("raised_at", Double, nullable=False),
    Column("returned_at", Double),
    Column("acknowledged_at", Double),
    Column("acknowledged_by", Text),
    Column("shelved_until", Double),
    Column("suppressed", Boolean, nullable=False),
    Column("closed_at", Double),
    Column("from_us", BigInteger),
    Column("to_us", BigInteger),
    Index("ix_monitor_alarms_open", "closed_at"),
    Index("ix_monitor_alarms_scid", "scid"),
)

# The audit trail. Rows are only ever added.
events = Table(
    "monitor_events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Double, nullable=False),
    Column("by", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("alarm", Integer),
    Index("ix_monitor_events_alarm", "alarm"),
)

# At most one row, as JSON.
policy = Table(
    "monitor_policy",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("policy", Text, nullable=False),
)

out_of_service = Table("monitor_out_of_service", metadata, Column("scid", Text, primary_key=True))

# `id` is the alarm's.
work_orders = Table(
    "monitor_work_orders",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("opened_at", Double, nullable=False),
    Column("assignee", Text),
    Column("finding", Text),
    Column("repaired", Boolean),
    Column("note", Text),
    Column("closed_at", Double),
    Column("closed_by", Text),
)

advisories = Table(
    "monitor_advisories",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("scid", Text, nullable=False),
    Column("alarm", Integer),
    Column("action", Text, nullable=False),
    Column("value", Double),
    Column("unit", Text),
    Column("reason", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("proposed_at", Double, nullable=False),
    Column("proposed_by", Text, nullable=False),
    Column("decided_at", Double),
    Column("decided_by", Text),
    Column("expires_at", Double),
    Index("ix_monitor_advisories_state", "state"),
)

notifiers = Table(
    "monitor_notifiers",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("secret", Text),
    Column("min_severity", Text, nullable=False),
    Column("site", Text),
    Column("failures", Integer, nullable=False),
    Column("next_at", Double, nullable=False),
    Column("last_sent_at", Double),
    Column("problem", Text),
    sqlite_autoincrement=True,
)

# The queue. A notice is written with the change that it tells of, and goes once it is delivered.
notices = Table(
    "monitor_notices",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("notifier", Integer, nullable=False),
    Column("notice", Text, nullable=False),
    Index("ix_monitor_notices_queue", "notifier", "id"),
    sqlite_autoincrement=True,
)
