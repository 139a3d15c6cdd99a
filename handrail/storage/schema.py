"""The tables as they are now. `migrations/` holds the steps that lead here."""

from sqlalchemy import (
    BigInteger,
    Column,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData()

records = Table(
    "records",
    metadata,
    Column(
        "position",
        BigInteger().with_variant(Integer, "sqlite"),
        primary_key=True,
        autoincrement=False,
    ),
    Column("hash", String(64), nullable=False),
    Column("canonical", LargeBinary, nullable=False),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    Column("size", BigInteger, primary_key=True, autoincrement=False),
    Column("line", LargeBinary, nullable=False),
)

# One row: the signing key with the tree that it last signed, and what made the latest replies.
log = Table(
    "log",
    metadata,
    Column("origin", String(100), primary_key=True),
    Column("sealed_key", LargeBinary, nullable=False),
    Column("provenance", Text),
)

holders = Table(
    "holders",
    metadata,
    Column("name", String(64), primary_key=True),
    Column("key_hash", String(64), nullable=False, unique=True),
    Column("role", String(16), nullable=False, server_default="reviewer"),
)

# Rows that grow or go make SQLite move their neighbours, and stale copies stay behind. So these
# are only appended, and erasing overwrites one with zeros where it lies.
session_keys = Table(
    "session_keys",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("sealed_key", LargeBinary, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("token_hash", String(64), nullable=False, unique=True),
    Column("key_number", ForeignKey("session_keys.number"), nullable=False),
    Column("sealed_state", LargeBinary, nullable=False),
    Column("turns", Integer, nullable=False),
    Column("active_at", String(24), nullable=False, index=True),
)

turns = Table(
    "turns",
    metadata,
    Column("position", ForeignKey("records.position"), primary_key=True, autoincrement=False),
    Column("session", ForeignKey("sessions.id"), nullable=False),
    Column("request_key", String(64)),
    Column("sealed_content", LargeBinary, nullable=False),
    Column("thread", String(64), index=True),
    UniqueConstraint("session", "request_key", name="one_turn_for_each_request"),
)

# The review queue, and the webhook's outbox.
escalations = Table(
    "escalations",
    metadata,
    Column("position", ForeignKey("records.position"), primary_key=True, autoincrement=False),
    Column("session", String(32), nullable=False, index=True),
    Column("category", String(32)),
    Column("urgent", Integer, nullable=False),
    Column("raised_at", String(24), nullable=False),
    Column("acknowledged_at", String(24)),
    Column("attempts", Integer, nullable=False),
    Column("send_at", String(24), index=True),
    Column("delivered_at", String(24)),
)
