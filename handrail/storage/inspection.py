"""Verifying a home's own log: the chain, and the turns stored beside it."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from handrail.audit.record import Kind, Receipt, Record, commitment
from handrail.audit.verify import BrokenChainError, Fault, verified
from handrail.errors import UnknownSessionError
from handrail.storage import chain
from handrail.storage.conversations import StoredTurn
from handrail.storage.schema import sessions, turns
from handrail.storage.sealing import SealError
from handrail.storage.store import Store


@dataclass(frozen=True)
class Verified:
    head: Receipt | None
    turns: int
    erased_turns: int


def verify(store: Store) -> Verified:
    """Raises `BrokenChainError` at the first fault."""
    with store.database.reading() as connection:
        present = [stored is not None for _, stored in recorded_turns(store, connection)]
        return Verified(chain.head(connection), len(present), present.count(False))


def recorded_turns(
    store: Store, connection: Connection
) -> Iterator[tuple[Record, StoredTurn | None]]:
    """Every turn's record, verified, with its content unless that was erased."""
    unexplained: dict[str, int] = {}
    length = present = 0
    for record in verified(chain.entries(connection)):
        length += 1
        session_id = str(record.body.get("session"))
        if record.kind == Kind.ERASURE:
            unexplained.pop(session_id, None)
        elif record.kind == Kind.TURN:
            stored = _content(store, connection, record, session_id)
            present += stored is not None
            if stored is None:
                unexplained.setdefault(session_id, record.index)
            yield record, stored
    if unexplained:
        raise BrokenChainError(min(unexplained.values()), Fault.CONTENT_MISSING)
    # Records cut from the end leave their turns, or at least their sessions' counts, behind.
    kept = connection.scalar(select(func.count()).select_from(turns))
    counted = connection.scalar(select(func.sum(sessions.c.turns))) or 0
    if not present == kept == counted:
        raise BrokenChainError(length, Fault.MISPLACED)


def _content(
    store: Store, connection: Connection, record: Record, session_id: str
) -> StoredTurn | None:
    try:
        session = store.conversations.get(connection, session_id)
        stored = store.conversations.turn_at(connection, session, record.index)
    except UnknownSessionError:
        return None
    except SealError:
        raise BrokenChainError(record.index, Fault.CONTENT_ALTERED) from None
    if stored and commitment(stored.salt, stored.canonical) != record.body.get("commitment"):
        raise BrokenChainError(record.index, Fault.CONTENT_ALTERED)
    return stored
