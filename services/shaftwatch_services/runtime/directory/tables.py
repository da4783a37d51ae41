"""The copy's tables, which live in its owner's database."""

from sqlalchemy import BigInteger, Boolean, Column, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()

# One row: how far the copy has come.
head = Table(
    "directory_head",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("revision", BigInteger, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("peaks", LargeBinary, nullable=False),
    Column("checkpoint", Text, nullable=False),
    Column("trusted_size", BigInteger),
    Column("trusted_root", LargeBinary),
)

identities = Table(
    "directory_identities",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("revoked", Boolean),
)

releases = Table(
    "directory_releases",
    metadata,
    Column("reference", Text, primary_key=True),
    Column("hash", Text, nullable=False),
    Column("position", BigInteger, nullable=False),
)

profiles = Table(
    "directory_profiles",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("profile", Text, nullable=False),
)
