"""The witness's table."""

from sqlalchemy import Column, MetaData, Table, Text

metadata = MetaData()

# The latest checkpoint that was cosigned for each log, as the log signed it.
checkpoints = Table(
    "witness_checkpoints",
    metadata,
    Column("origin", Text, primary_key=True),
    Column("checkpoint", Text, nullable=False),
)
