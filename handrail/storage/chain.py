"""The audit chain's rows."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, LargeBinary, cast, select

from handrail.audit.record import Kind, Receipt, Record, record_hash
from handrail.storage.schema import records


def head(connection: Connection) -> Receipt | None:
    newest = select(records.c.position, records.c.hash).order_by(records.c.position.desc()).limit(1)
    row = connection.execute(newest).first()
    return Receipt(index=row.position, hash=row.hash) if row else None


def append(connection: Connection, kind: Kind, body: dict[str, Any]) -> Receipt:
    """Call this inside `Database.writing`."""
    record = Record.following(head(connection), kind, body)
    canonical = record.canonical()
    receipt = Receipt(index=record.index, hash=record_hash(canonical))
    connection.execute(
        records.insert(), {"position": receipt.index, "hash": receipt.hash, "canonical": canonical}
    )
    return receipt


def entries(connection: Connection) -> Iterator[tuple[bytes, str]]:
    # SQLite lets an edited cell change its type, and that must read as a fault, not a crash.
    in_order = select(cast(records.c.canonical, LargeBinary), records.c.hash)
    rows = connection.execute(in_order.order_by(records.c.position))
    return ((canonical, claimed) for canonical, claimed in rows)
