"""Where a message is answered and recorded. The service and the terminal chat both come here."""

import threading
from dataclasses import dataclass
from weakref import WeakValueDictionary

from handrail.assembly import Assembly, Provenance
from handrail.audit.record import Kind, Receipt
from handrail.dialogue.state import State
from handrail.dialogue.turn import Circumstances, MoveKind, Turn, check_message
from handrail.errors import ConflictError, HandrailError, InputError, NotReadyError, StorageError
from handrail.frozen import Frozen
from handrail.risk_router.assessment import Route
from handrail.storage import chain, escalations, notary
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


class UnrecordedError(StorageError):
    """The log failed, but the person may be in danger, so they must get `turn`'s reply anyway."""

    def __init__(self, cause: HandrailError, turn: Turn) -> None:
        super().__init__(str(cause))
        self.turn = turn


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
            chain.note_provenance(connection, provenance.model_dump())

    def open_session(
        self,
        language: str | None = None,
        region: str | None = None,
        protocol: str | None = None,
        continues: str | None = None,
    ) -> tuple[str, str]:
        """The new session's id and token. `continues` is the token of an earlier session."""
        with self._database.writing() as connection:
            earlier = None
            if continues is not None:
                kept = self._conversations.holding(connection, continues).state
                earlier = State.model_validate_json(kept)
            state = self.assembly.opening_state(language, region, protocol, earlier)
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
            try:
                with self._database.reading() as connection:
                    session = self._conversations.admit(connection, session_id, token)
                    earlier = request_key and self._conversations.turn_for(
                        connection, session, request_key
                    )
                    delivered = escalations.was_delivered(connection, session_id)
            except (StorageError, NotReadyError) as error:
                raise self._without_session(error, message, region) from None
            if earlier:
                return _repeated(earlier, message)
            if session.turns >= MAX_TURNS:
                raise InputError(
                    f"A session holds at most {MAX_TURNS} turns. Open a new one. "
                    + self.assembly.crisis_lines()
                )
            circumstances = Circumstances(handoff_delivered=delivered, region=region)
            return self._take_turn(session, message, circumstances, request_key)

    def transcript(self, session_id: str, token: str) -> tuple[State, list[Answer]]:
        with self._database.reading() as connection:
            session = self._conversations.admit(connection, session_id, token)
            stored = self._conversations.turns(connection, session)
        return State.model_validate_json(session.state), [_answer(each) for each in stored]

    def erase(self, session_id: str, token: str) -> None:
        with self._database.writing() as connection:
            self._conversations.admit(connection, session_id, token)
            self._conversations.erase(connection, session_id, by="owner")
        self._database.scrub()

    def _take_turn(
        self, session: Session, message: str, circumstances: Circumstances, request_key: str | None
    ) -> Answer:
        counselor, provenance = self.assembly.current()
        state = State.model_validate_json(session.state)
        turn = counselor.respond(state, message, circumstances)
        exchange = Exchange(state=state, message=message, circumstances=circumstances, turn=turn)
        try:
            return Answer(message, turn, self._record(session, exchange, provenance, request_key))
        except (StorageError, NotReadyError, ConflictError) as error:
            if turn.assessment.route is Route.DIALOGUE:
                raise
            raise UnrecordedError(error, turn) from None

    def _record(
        self, session: Session, exchange: Exchange, provenance: Provenance, request_key: str | None
    ) -> Receipt:
        turn, settings = exchange.turn, self.assembly.settings
        kinds = {move.kind for move in turn.reply.moves}
        with self._database.writing() as connection:
            chain.note_provenance(connection, provenance.model_dump())
            receipt = self._conversations.add_turn(
                connection,
                session,
                public={
                    "route": turn.assessment.route.value,
                    "notice": MoveKind.NOTICE in kinds,
                    "referral": MoveKind.REFER in kinds,
                    "provenance": provenance.model_dump(),
                },
                private=exchange.model_dump(mode="json"),
                state=turn.state.model_dump_json().encode(),
                request_key=request_key,
            )
            if turn.escalates:
                risk, send = turn.state.risk, settings.webhook_url is not None
                escalations.enqueue(
                    connection, session.id, receipt, risk.category, risk.urgent, send
                )
            if notary.unsigned_records(connection) >= settings.checkpoint_records:
                self.store.notary.sign(connection)
        return receipt

    def _without_session(
        self, error: HandrailError, message: str, region: str | None
    ) -> HandrailError:
        """With no state to go on, the message is still screened, by the fast layers."""
        if self.assembly.router.assess(check_message(message)).route is Route.DIALOGUE:
            return error
        counselor, _ = self.assembly.current()
        turn = counselor.respond(self.assembly.opening_state(region=region), message)
        return UnrecordedError(error, turn)


def _answer(stored: StoredTurn) -> Answer:
    exchange = Exchange.model_validate_json(stored.canonical)
    return Answer(exchange.message, exchange.turn, stored.receipt)


def _repeated(stored: StoredTurn, message: str) -> Answer:
    answer = _answer(stored)
    if answer.message != message:
        raise ConflictError("This Idempotency-Key was already used for a different message.")
    return answer
