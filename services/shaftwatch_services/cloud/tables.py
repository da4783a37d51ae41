"""The cloud's tables. Times are seconds since 1970."""

from sqlalchemy import Column, Double, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()

datasets = Table(
    "cloud_datasets",
    metadata,
    Column("id", Text, primary_key=True),
    Column("created_at", Double, nullable=False),
    Column("summary", Text, nullable=False),
)

# Each dataset's zip file, in pieces.
dataset_parts = Table(
    "cloud_dataset_parts",
    metadata,
    Column("dataset", Text, primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("data", LargeBinary, nullable=False),
)

# Only the worker that knows `lease` may write to a running job.
jobs = Table(
    "cloud_jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("created_at", Double, nullable=False),
    Column("request", Text, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("progress", Double, nullable=False),
    Column("message", Text, nullable=False),
    Column("version", Integer),
    Column("role", Text),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("lease", Text),
    Column("lease_until", Double, nullable=False, server_default="0"),
)

models = Table(
    "cloud_models",
    metadata,
    Column("name", Text, primary_key=True),
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("hash", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("manifest", Text, nullable=False),
    Column("bundle", LargeBinary, nullable=False),
)

# `promoted` is a JSON list of the versions that were made current, in order. The last one is.
rollouts = Table(
    "cloud_rollouts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("promoted", Text, nullable=False),
    Column("candidate", Integer),
)
