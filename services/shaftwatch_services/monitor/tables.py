"""The monitor's tables. `*_us` are microseconds since 1970, and `*_at` seconds."""

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

# The edge's seal and the hash of every leaf under it: all that proves any one of its results.
batches = Table(
    "monitor_batches",
    metadata,
    Column("root", LargeBinary, primary_key=True),
    Column("seal", LargeBinary, nullable=False),
    Column("leaf_hashes", LargeBinary, nullable=False),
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
    Column("result", Text, nullable=False),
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
)

reports = Table(
    "monitor_reports",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("reported_at", Double, nullable=False),
    Column("report", Text, nullable=False),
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
