"""Sessions and their turns, encrypted, and bound to the chain by commitments."""

import hmac
import json
import os
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import rfc8785
from sqlalchemy import Connection, Select, exists, select

from handrail.audit.record import SALT_BYTES, Kind, Receipt, commitment, timestamp
from handrail.errors import ConflictError, UnknownSessionError
from handrail.storage import chain
from handrail.storage.schema import escalations, records, session_keys, sessions, turns
from handrail.storage.sealing import Key, token_hash

_NO_SUCH_ID = "No session has this id. It may have been erased."


class StaleError(ConflictError):
    """Another turn of the session was stored since its state was read."""


@dataclass(frozen=True)
class Session:
    id: str
    key: Key
    turns: int
    state: bytes


@dataclass(frozen=True)
class StoredTurn:
    receipt: Receipt
    salt: bytes
    canonical: bytes

    @property
    def content(self) -> Any:
        return json.loads(self.canonical)


class Conversations:
    """Each method works within the caller's transaction."""

    def __init__(self, storage_key: Key) -> None:
        self._storage_key = storage_key

    def tag(self, thread: str) -> str:
        return self._storage_key.tag(f"thread\n{thread}")

    def open(self, connection: Connection, state: bytes) -> tuple[str, str]:
        """A new session's id, and its token, of which only a hash is kept."""
        session_id, token, key = secrets.token_hex(16), secrets.token_urlsafe(32), Key.generate()
        sealed_key = self._storage_key.seal(key.secret, session_id)
        stored = (
            session_keys.insert().values(sealed_key=sealed_key).returning(session_keys.c.number)
        )
        connection.execute(
            sessions.insert().values(
                id=session_id,
                token_hash=token_hash(token),
                key_number=connection.scalar(stored),
                sealed_state=key.seal(state, "state"),
                turns=0,
                active_at=timestamp(datetime.now(UTC)),
            )
        )
        return session_id, token

    def admit(self, connection: Connection, session_id: str, token: str) -> Session:
        """A wrong token and a wrong id look the same."""
        row = _row(connection, session_id)
        if not hmac.compare_digest(row.token_hash if row else "", token_hash(token)):
            raise UnknownSessionError("No session has this id and token.")
        return self._opened(row)

    def holding(self, connection: Connection, token: str) -> Session:
        found = connection.scalar(
            select(sessions.c.id).where(sessions.c.token_hash == token_hash(token))
        )
        if found is None:
            raise UnknownSessionError("No session has this token. It may have been erased.")
        return self.get(connection, found)

    def get(self, connection: Connection, session_id: str) -> Session:
        row = _row(connection, session_id)
        if row is None:
            raise UnknownSessionError(_NO_SUCH_ID)
        return self._opened(row)

    def _opened(self, row: Any) -> Session:
        key = Key(self._storage_key.unseal(row.sealed_key, row.id))
        return Session(row.id, key, row.turns, key.unseal(row.sealed_state, "state"))

    def add_turn(
        self,
        connection: Connection,
        session: Session,
        *,
        public: dict[str, Any],
        private: dict[str, Any],
        state: bytes,
        request_key: str | None,
        thread: str | None = None,
    ) -> Receipt:
        advanced = connection.execute(
            sessions.update()
            .where(sessions.c.id == session.id, sessions.c.turns == session.turns)
            .values(
                turns=session.turns + 1,
                sealed_state=session.key.seal(state, "state"),
                active_at=timestamp(datetime.now(UTC)),
            )
        )
        if not advanced.rowcount:
            raise StaleError("The session changed meanwhile. Send the message again.")
        salt, canonical = os.urandom(SALT_BYTES), rfc8785.dumps(private)
        place = {"session": session.id, "turn": session.turns + 1}
        body = public | place | {"commitment": commitment(salt, canonical)}
        receipt = chain.append(connection, Kind.TURN, body)
        connection.execute(
            turns.insert().values(
                position=receipt.index,
                session=session.id,
                request_key=request_key and session.key.tag(request_key),
                sealed_content=session.key.seal(salt + canonical, f"turn {receipt.index}"),
                thread=thread,
            )
        )
        return receipt

    def turn_at(self, connection: Connection, session: Session, index: int) -> StoredTurn | None:
        found = _unsealed(connection, session, _turns_of(session).where(turns.c.position == index))
        return found[0] if found else None

    def turn_for(self, connection: Connection, session: Session, request: str) -> StoredTurn | None:
        query = _turns_of(session).where(turns.c.request_key == session.key.tag(request))
        found = _unsealed(connection, session, query)
        return found[0] if found else None

    def newest_of(
        self, connection: Connection, threads: Sequence[str]
    ) -> tuple[str, Session, StoredTurn, bool] | None:
        """The last of these tags that a turn has, and whether its session can go on from there.

        The same words get the same reply, so several people's turns can have one tag. Their states
        are alike, but it is not known whose session is whose.
        """
        other = turns.alias()
        later = (other.c.session == turns.c.session) & (other.c.position > turns.c.position)
        columns = select(turns.c.session, turns.c.position, (~exists().where(later)).label("ends"))
        for thread in reversed(threads):
            query = columns.where(turns.c.thread == thread).order_by(turns.c.position.desc())
            if rows := connection.execute(query.limit(2)).all():
                session_id, index, ends = rows[0]
                session = self.get(connection, session_id)
                if stored := self.turn_at(connection, session, index):
                    return thread, session, stored, bool(ends) and len(rows) == 1
        return None

    def turns(self, connection: Connection, session: Session) -> list[StoredTurn]:
        return _unsealed(connection, session, _turns_of(session).order_by(turns.c.position))

    def exists(self, connection: Connection, session_id: str) -> bool:
        return _row(connection, session_id) is not None

    def idle_since(self, connection: Connection, moment: datetime, count: int) -> list[str]:
        idle = select(sessions.c.id).where(sessions.c.active_at < timestamp(moment))
        return list(connection.scalars(idle.limit(count)))

    def erase(self, connection: Connection, session_id: str, by: str) -> Receipt:
        """Destroy the session's key and text. Its records stay, and the chain still verifies."""
        row = _row(connection, session_id)
        if row is None:
            raise UnknownSessionError(_NO_SUCH_ID)
        its_key = session_keys.update().where(session_keys.c.number == row.key_number)
        connection.execute(its_key.values(sealed_key=bytes(len(row.sealed_key))))
        own = escalations.c.session == session_id
        connection.execute(escalations.update().where(own).values(category=None))
        connection.execute(turns.delete().where(turns.c.session == session_id))
        connection.execute(sessions.delete().where(sessions.c.id == session_id))
        return chain.append(connection, Kind.ERASURE, {"session": session_id, "by": by})


def _row(connection: Connection, session_id: str) -> Any:
    query = select(sessions, session_keys.c.sealed_key).join(session_keys)
    found = query.where(sessions.c.id == session_id)
    is_possible = session_id.isascii() and session_id.isalnum()
    return connection.execute(found).first() if is_possible else None


def _turns_of(session: Session) -> Select[int, str, bytes]:
    columns = select(turns.c.position, records.c.hash, turns.c.sealed_content)
    return columns.join_from(turns, records).where(turns.c.session == session.id)


def _unsealed(
    connection: Connection, session: Session, query: Select[int, str, bytes]
) -> list[StoredTurn]:
    found = []
    for index, digest, sealed in connection.execute(query):
        opened = session.key.unseal(sealed, f"turn {index}")
        receipt = Receipt(index=index, hash=digest)
        found.append(StoredTurn(receipt, opened[:SALT_BYTES], opened[SALT_BYTES:]))
    return found
