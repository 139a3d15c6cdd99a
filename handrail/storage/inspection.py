"""Verifying a home's own log: the chain, and the turns stored beside it."""

from collections.abc import Iterator

from sqlalchemy import Connection, func, select

from handrail.audit.faults import BrokenChainError, Fault
from handrail.audit.record import Kind, Record, commitment
from handrail.audit.verify import Finding, Trust, Verifier
from handrail.errors import UnknownSessionError
from handrail.storage import chain, escalations
from handrail.storage.conversations import StoredTurn
from handrail.storage.keyring import Holder, admission_in
from handrail.storage.schema import sessions, turns
from handrail.storage.sealing import SealError
from handrail.storage.store import Store

_NO_TRUST = Trust()


def verify(store: Store, trust: Trust = _NO_TRUST) -> Finding:
    """Raises `BrokenChainError` at the first fault."""
    verifier = Verifier(trust)
    with store.database.reading() as connection:
        opened = sum(stored is not None for _, stored in checked(store, connection, verifier))
    return verifier.finding().but(disclosed=opened)


def checked(
    store: Store, connection: Connection, verifier: Verifier
) -> Iterator[tuple[Record, StoredTurn | None]]:
    """Every record, verified, and with each turn its content unless that was erased."""
    unexplained: dict[str, int] = {}
    length = present = 0
    expected = _Expected()
    for record in verifier.whole(chain.items(connection), open_ended=True):
        length, stored = length + 1, None
        expected.take(record)
        session_id = str(record.body.get("session"))
        if record.kind == Kind.ERASURE:
            unexplained.pop(session_id, None)
            if store.conversations.exists(connection, session_id):
                raise BrokenChainError(record.index, Fault.NOT_IN_EFFECT)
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
    waiting = expected.waiting ^ {each.position for each in escalations.queue(connection)}
    strays = set(expected.holders) ^ set(store.keyring.holders(connection))
    if waiting or strays:
        first = min([*waiting, *(expected.holders.get(x, length - 1) for x in strays)])
        raise BrokenChainError(first, Fault.NOT_IN_EFFECT)


class _Expected:
    """What the review queue and the list of keys must hold, by the records."""

    def __init__(self) -> None:
        self.waiting: set[int] = set()
        self.holders: dict[Holder, int] = {}

    def take(self, record: Record) -> None:
        about = record.body.get("about")
        if record.kind == Kind.ESCALATION:
            self.waiting.add(record.index)
        elif record.kind == Kind.ACKNOWLEDGEMENT and isinstance(about, int):
            self.waiting.discard(about)
        elif admission := admission_in(record):
            holder, admitted = admission
            self.holders.pop(holder, None)
            if admitted:
                self.holders[holder] = record.index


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
