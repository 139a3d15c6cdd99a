"""The audit chain's rows."""

import json
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, LargeBinary, cast, select

from handrail.audit.lines import Item, parse_line, parse_stored
from handrail.audit.record import Kind, Receipt, Record, record_hash
from handrail.errors import StorageError
from handrail.storage.database import ROWS_AT_ONCE
from handrail.storage.schema import checkpoints, log, records

DAMAGED = "A record is damaged or missing. Run `handrail audit verify`."

_NEWEST = select(records.c.position, records.c.hash).order_by(records.c.position.desc()).limit(1)


def head(connection: Connection) -> Receipt | None:
    row = connection.execute(_NEWEST).first()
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


def note_provenance(connection: Connection, provenance: dict[str, str]) -> None:
    """Record a change of settings, model, index or anything else that makes the replies."""
    before = json.loads(connection.scalar(select(log.c.provenance)) or "{}")
    if before != provenance:
        connection.execute(log.update().values(provenance=json.dumps(provenance)))
        if before:
            changed = sorted(part for part, now in provenance.items() if before.get(part) != now)
            append(connection, Kind.CHANGE, {"changed": changed, "provenance": provenance})


def record_at(connection: Connection, index: int) -> Record | None:
    canonical = connection.scalar(select(records.c.canonical).where(records.c.position == index))
    return None if canonical is None else parsed(canonical)


def parsed(canonical: bytes) -> Record:
    try:
        return Record.model_validate_json(canonical)
    except ValueError:
        raise StorageError(DAMAGED) from None


def rows(connection: Connection, size: int | None = None) -> Iterator[tuple[int, bytes, str]]:
    """Each record's place, bytes and stored hash, up to a size of the log."""
    # SQLite lets an edited cell change its type, and that must read as a fault, not a crash.
    query = select(records.c.position, cast(records.c.canonical, LargeBinary), records.c.hash)
    query = query if size is None else query.where(records.c.position < size)
    query = query.order_by(records.c.position).execution_options(yield_per=ROWS_AT_ONCE)
    return ((x, y, z) for x, y, z in connection.execute(query))


def checkpoint_lines(connection: Connection) -> Iterator[tuple[int, bytes]]:
    query = select(checkpoints.c.size, cast(checkpoints.c.line, LargeBinary))
    return ((size, line) for size, line in connection.execute(query.order_by(checkpoints.c.size)))


def items(connection: Connection) -> Iterator[Item]:
    """The records and checkpoints in the order of an export."""
    signed = checkpoint_lines(connection)
    due = next(signed, None)
    for position, canonical, claimed in rows(connection):
        yield parse_stored(canonical, claimed)
        if due and due[0] == position + 1:
            yield parse_line(due[1].decode(errors="replace"))
            due = next(signed, None)
    if due:
        yield parse_line(due[1].decode(errors="replace"))
