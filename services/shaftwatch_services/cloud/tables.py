"""The cloud's tables. Times are seconds since 1970."""

from sqlalchemy import Column, Double, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()

# The files are in the cloud's folder, under datasets/<id>.
datasets = Table(
    "cloud_datasets",
    metadata,
    Column("id", Text, primary_key=True),
    Column("created_at", Double, nullable=False),
    Column("summary", Text, nullable=False),
)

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
