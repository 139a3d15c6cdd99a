"""Format version 2: keys have roles, and a turn can be found by the conversation up to it."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.rename_table("reviewers", "holders")
    op.add_column(
        "holders", sa.Column("role", sa.String(16), nullable=False, server_default="reviewer")
    )
    op.add_column("turns", sa.Column("thread", sa.String(64)))
    op.create_index("ix_turns_thread", "turns", ["thread"])
