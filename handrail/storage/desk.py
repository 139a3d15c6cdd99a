"""Where a message is answered and recorded. The service and the terminal chat both come here."""

import threading
from dataclasses import dataclass
from weakref import WeakValueDictionary

from handrail.assembly import Assembly
from handrail.audit.record import Kind, Receipt
from handrail.dialogue.state import State
from handrail.dialogue.turn import Circumstances, MoveKind, Turn
from handrail.errors import ConflictError, InputError
from handrail.frozen import Frozen
from handrail.storage import chain, escalations
from handrail.storage.conversations import Session, StoredTurn
from handrail.storage.store import Store

MAX_TURNS = 2000


class Exchange(Frozen):
    """The private content of a turn's record: all that went in, and all that came out."""

    state: State
    message: str
    circumstances: Circumstances
    turn: Turn


@dataclass(frozen=True)
class Answer:
    message: str
    turn: Turn
    receipt: Receipt


class Desk:
    def __init__(self, store: Store, assembly: Assembly) -> None:
        self.store = store
        self.assembly = assembly
        self._database = store.database
        self._conversations = store.conversations
        self._in_turn: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._registering = threading.Lock()
        _, provenance = assembly.current()
        body = {
            "provenance": provenance.model_dump(),
            "settings": assembly.settings.swaying_replies(),
        }
        with self._database.writing() as connection:
            self._conversations.check_key(connection)
            chain.append(connection, Kind.START, body)

    def open_session(
        self, language: str | None = None, region: str | None = None
    ) -> tuple[str, str]:
        """The new session's id and token."""
        state = self.assembly.opening_state(language, region)
        with self._database.writing() as connection:
            return self._conversations.open(connection, state.model_dump_json().encode())

    def answer(
        self,
        session_id: str,
        token: str,
        message: str,
        request_key: str | None = None,
        region: str | None = None,
    ) -> Answer:
        """Nothing is returned until the turn is on disk. A repeated key gets its first answer."""
        with self._registering:
            lock = self._in_turn.setdefault(session_id, threading.Lock())
        with lock:
            with self._database.reading() as connection:
                session = self._conversations.admit(connection, session_id, token)
                earlier = request_key and self._conversations.turn_for(
                    connection, session, request_key
                )
                delivered = escalations.was_delivered(connection, session_id)
            if earlier:
                return _repeated(earlier, message)
            if session.turns >= MAX_TURNS:
                raise InputError(f"A session holds at most {MAX_TURNS} turns. Open a new one.")
            circumstances = Circumstances(handoff_delivered=delivered, region=region)
            return self._take_turn(session, message, circumstances, request_key)

    def transcript(self, session_id: str, token: str) -> tuple[State, list[Answer]]:
        with self._database.reading() as connection:
            session = self._conversations.admit(connection, session_id, token)
            stored = self._conversations.turns(connection, session)
        return State.model_validate_json(session.state), [_answer(each) for each in stored]

    def erase(self, session_id: str, token: str) -> None:
        with self._database.writing() as connection:
            session = self._conversations.admit(connection, session_id, token)
            self._conversations.erase(connection, session, by="owner")
        self._database.scrub()

    def _take_turn(
        self, session: Session, message: str, circumstances: Circumstances, request_key: str | None
    ) -> Answer:
        counselor, provenance = self.assembly.current()
        state = State.model_validate_json(session.state)
        turn = counselor.respond(state, message, circumstances)
        exchange = Exchange(state=state, message=message, circumstances=circumstances, turn=turn)
        with self._database.writing() as connection:
            receipt = self._conversations.add_turn(
                connection,
                session,
                public={
                    "route": turn.assessment.route.value,
                    "notice": any(move.kind is MoveKind.NOTICE for move in turn.reply.moves),
                    "provenance": provenance.model_dump(),
                },
                private=exchange.model_dump(mode="json"),
                state=turn.state.model_dump_json().encode(),
                request_key=request_key,
            )
            if turn.escalates:
                risk, send = turn.state.risk, self.assembly.settings.webhook_url is not None
                escalations.enqueue(
                    connection, session.id, receipt, risk.category, risk.urgent, send
                )
        return Answer(message, turn, receipt)


def _answer(stored: StoredTurn) -> Answer:
    exchange = Exchange.model_validate_json(stored.canonical)
    return Answer(exchange.message, exchange.turn, stored.receipt)


def _repeated(stored: StoredTurn, message: str) -> Answer:
    answer = _answer(stored)
    if answer.message != message:
        raise ConflictError("This Idempotency-Key was already used for a different message.")
    return answer
