"""The edge's tables. Times are seconds since 1970, by the edge's clock."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData()

# Which sequence numbers each epoch has used, as JSON [[start, end), ...]. Rows are never removed:
# they are why a replayed frame gives no second result, however old it is.
streams = Table(
    "edge_streams",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("scid", Text, nullable=False),
    Column("epoch", Integer, nullable=False),
    Column("used", Text, nullable=False),
    UniqueConstraint("scid", "epoch", name="uq_edge_streams"),
)

# What the most recent frames held, to tell a repeat from other content under the same number.
digests = Table(
    "edge_digests",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("stream", Integer, nullable=False),
    Column("seq", Integer, nullable=False),
    Column("digest", LargeBinary, nullable=False),
    UniqueConstraint("stream", "seq", name="uq_edge_digests"),
)

# Verified frames whose record is not complete yet.
frames = Table(
    "edge_frames",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("epoch", Integer, primary_key=True),
    Column("first_seq", Integer, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("arrived_at", Double, nullable=False),
    Column("size", Integer, nullable=False),
    Column("payload", LargeBinary, nullable=False),
)

quarantine = Table(
    "edge_quarantine",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("scid", Text, nullable=False),
    Column("key_id", Text, nullable=False),
    Column("arrived_at", Double, nullable=False),
    Column("message", LargeBinary, nullable=False),
)

# Messages of devices that flood, in order of arrival. Nothing in them is verified.
siding = Table(
    "edge_siding",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("scid", Text, nullable=False, index=True),
    Column("topic", Text, nullable=False),
    Column("redelivered", Boolean, nullable=False),
    Column("retained", Boolean, nullable=False),
    Column("payload", LargeBinary, nullable=False),
)

# `scid` is empty for frames on a topic that belongs to no registered device.
counters = Table(
    "edge_counters",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("reason", Text, primary_key=True),
    Column("total", Integer, nullable=False),
)

# The record that each device's retained health is from.
latest = Table(
    "edge_latest",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("epoch", Integer, nullable=False),
    Column("seq", Integer, nullable=False),
    Column("measured_s", Double, nullable=False),
)

# Each device's baselines, sightings and life, as JSON, and the profile's `relearn_at` that they
# began under.
memories = Table(
    "edge_memories",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("relearn_s", Double),
    Column("memory", LargeBinary, nullable=False),
)

# Each device's link: its open step and last verdict as JSON, and its latest steps as doubles.
links = Table(
    "edge_links",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("state", LargeBinary, nullable=False),
    Column("steps", LargeBinary, nullable=False),
)

outbox = Table(
    "edge_outbox",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("result", Text, nullable=False),
)

# One row: the number of the batch that is being delivered, or will be next.
sealing = Table(
    "edge_sealing",
    metadata,
    Column("epoch", BigInteger, primary_key=True),
    Column("seq", Integer, nullable=False),
)

# The verified bundles in use, and those that each device runs, keyed as in models.py.
bundles = Table(
    "edge_bundles",
    metadata,
    Column("model", Text, primary_key=True),
    Column("bundle", LargeBinary, nullable=False),
)

assignments = Table(
    "edge_assignments",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("model", Text, nullable=False),
)

# Every version that the cloud last listed, with its role, as JSON.
listing = Table(
    "edge_listing",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("model", Text, nullable=False),
)

# The outbox of waveforms. No id is used twice: a row can give way while it is being sent.
waveforms = Table(
    "edge_waveforms",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("size", Integer, nullable=False),
    Column("payload", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)

# When each device's waveform last went up. The columns are the fields of `Sampling`.
samplings = Table(
    "edge_samplings",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("status", Text, nullable=False),
    Column("changed_s", Double, nullable=False),
    Column("sent_s", Double, nullable=False),
    Column("credit", Double, nullable=False),
)

waveform_requests = Table(
    "edge_waveform_requests", metadata, Column("scid", Text, primary_key=True)
)

# What is kept of each mapped sensor: its `Progress` as JSON, under the mapping with this hash,
# and the number and time of its newest record. A burst is given up at `expires_s`.
sensors = Table(
    "edge_sensors",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("mapping", LargeBinary, nullable=False),
    Column("epoch", Integer, nullable=False),
    Column("next_seq", Integer, nullable=False),
    Column("newest_s", Double, nullable=False),
    Column("last_refusal", Text),
    Column("expires_s", Double, index=True),
    Column("progress", LargeBinary, nullable=False),
)

# Mapped sensors' samples whose record is not complete yet.
pieces = Table(
    "edge_pieces",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("record", Integer, primary_key=True),
    Column("place", Integer, primary_key=True),
    Column("samples", LargeBinary, nullable=False),
)

# The devices that are this edge's, or about to be, as in share.py. The row `+` says whether it
# serves all others too.
duties = Table(
    "edge_duties",
    metadata,
    Column("scid", Text, primary_key=True),
    Column("term", BigInteger, nullable=False),
    Column("stage", Text, nullable=False),
    Column("seized", Boolean, nullable=False),
)

# Messages that came before their device's state did.
early = Table(
    "edge_early",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("scid", Text, nullable=False, index=True),
    Column("topic", Text, nullable=False),
    Column("arrived_s", Double, nullable=False),
    Column("payload", LargeBinary, nullable=False),
)
