"""Reading other people's conversations. Each look is on record before anything is shown."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select

from handrail.audit.lines import Entry, parse_stored
from handrail.audit.record import Kind, Record, commitment
from handrail.errors import InputError, UnknownSessionError
from handrail.storage import chain
from handrail.storage.conversations import Session
from handrail.storage.schema import records, turns
from handrail.storage.store import Store


@dataclass(frozen=True)
class Shown:
    record: Record
    content: Any = None
    """A turn's message and all that came of it, unless it was erased."""
    matches: bool = True
    """The content is what the record committed to."""


def show_record(store: Store, index: int, by: str) -> Shown:
    with store.database.writing() as connection:
        record = chain.record_at(connection, index)
        if record is None:
            raise InputError(f"The log has no record {index}.")
        session_id = record.body.get("session")
        whose = {"session": session_id} if session_id else {}
        chain.append(connection, Kind.ACCESS, {"by": by, "what": "record", "about": index} | whose)
        try:
            session = store.conversations.get(connection, str(session_id))
        except UnknownSessionError:
            return Shown(record)
        return _opened(store, connection, session, record)


def show_session(store: Store, session_id: str, by: str) -> list[Shown]:
    with store.database.writing() as connection:
        session = store.conversations.get(connection, session_id)
        chain.append(connection, Kind.ACCESS, {"by": by, "what": "session", "session": session_id})
    with store.database.reading() as connection:
        own = select(records.c.canonical).join(turns).where(turns.c.session == session_id)
        found = connection.scalars(own.order_by(records.c.position))
        return [_opened(store, connection, session, chain.parsed(x)) for x in found]


def latest_records(connection: Connection, before: int | None, count: int) -> list[Record]:
    """Newest first, without damaged ones. Records hold no person's words."""
    query = select(records.c.canonical).order_by(records.c.position.desc()).limit(count)
    query = query if before is None else query.where(records.c.position < before)
    found = (parse_stored(x, None) for x in connection.scalars(query) if isinstance(x, bytes))
    return [each.record for each in found if isinstance(each, Entry)]


def _opened(store: Store, connection: Connection, session: Session, record: Record) -> Shown:
    stored = store.conversations.turn_at(connection, session, record.index)
    if stored is None:
        return Shown(record)
    matches = commitment(stored.salt, stored.canonical) == record.body.get("commitment")
    return Shown(record, stored.content, matches)
