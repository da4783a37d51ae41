"""The registry's tables."""

from sqlalchemy import BigInteger, Boolean, Column, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()

# One row, which every writer locks first. `revision` counts changes to the ledger and to profiles.
head = Table(
    "registry_head",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("revision", BigInteger, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("peaks", LargeBinary, nullable=False),
    Column("checkpoint", Text, nullable=False),
)

# The ledger. `location` is what follows the SCID in the DID, and so where its log is served. A bar
# has no location. A release has no SCID, and `name@3` for its location.
entries = Table(
    "registry_entries",
    metadata,
    Column("position", BigInteger, primary_key=True, autoincrement=False),
    Column("scid", Text, nullable=False, index=True),
    Column("location", Text, nullable=False, index=True),
    Column("leaf", Text, nullable=False),
)

# The hash of every perfect subtree, numbered as in `merkle.Nodes`. A proof reads O(log n) of them.
nodes = Table(
    "registry_nodes",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("hash", LargeBinary, nullable=False),
)

# The latest checkpoint that each witness cosigned, by its verifier key, and its signature line.
cosignatures = Table(
    "registry_cosignatures",
    metadata,
    Column("witness", Text, primary_key=True),
    Column("size", BigInteger, nullable=False),
    Column("checkpoint", Text, nullable=False),
    Column("line", Text, nullable=False),
)

devices = Table(
    "registry_devices",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("profile", Text, nullable=False),
    Column("revision", BigInteger, nullable=False, unique=True),
)

# The MQTT filters of each mapped sensor that is not revoked. Its login may write to all of them,
# and the edge takes those that are `heard` as its data.
topics = Table(
    "registry_topics",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("topic", Text, primary_key=True),
    Column("heard", Boolean, nullable=False),
)
