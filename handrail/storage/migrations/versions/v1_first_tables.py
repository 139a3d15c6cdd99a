"""Format version 1."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    position = sa.BigInteger().with_variant(sa.Integer, "sqlite")

    def of_record() -> sa.Column[int]:
        key = sa.ForeignKey("records.position")
        return sa.Column("position", position, key, primary_key=True, autoincrement=False)

    op.create_table(
        "records",
        sa.Column("position", position, primary_key=True, autoincrement=False),
        sa.Column("hash", sa.String(64), nullable=False),
        sa.Column("canonical", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "checkpoints",
        sa.Column("size", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("line", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "log",
        sa.Column("origin", sa.String(100), primary_key=True),
        sa.Column("sealed_key", sa.LargeBinary, nullable=False),
        sa.Column("provenance", sa.Text),
    )
    op.create_table(
        "reviewers",
        sa.Column("name", sa.String(64), primary_key=True),
        sa.Column("key_hash", sa.String(64), nullable=False, unique=True),
    )
    op.create_table(
        "session_keys",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("sealed_key", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "sessions",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("token_hash", sa.String(64), nullable=False, unique=True),
        sa.Column("key_number", sa.Integer, sa.ForeignKey("session_keys.number"), nullable=False),
        sa.Column("sealed_state", sa.LargeBinary, nullable=False),
        sa.Column("turns", sa.Integer, nullable=False),
        sa.Column("active_at", sa.String(24), nullable=False, index=True),
    )
    op.create_table(
        "turns",
        of_record(),
        sa.Column("session", sa.String(32), sa.ForeignKey("sessions.id"), nullable=False),
        sa.Column("request_key", sa.String(64)),
        sa.Column("sealed_content", sa.LargeBinary, nullable=False),
        sa.UniqueConstraint("session", "request_key", name="one_turn_for_each_request"),
    )
    op.create_table(
        "escalations",
        of_record(),
        sa.Column("session", sa.String(32), nullable=False, index=True),
        sa.Column("category", sa.String(32)),
        sa.Column("urgent", sa.Integer, nullable=False),
        sa.Column("raised_at", sa.String(24), nullable=False),
        sa.Column("acknowledged_at", sa.String(24)),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("send_at", sa.String(24), index=True),
        sa.Column("delivered_at", sa.String(24)),
    )
