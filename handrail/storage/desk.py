"""Where a message is answered and recorded. The service and the terminal chat both come here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from handrail.assembly import Assembly, Provenance
from handrail.audit.record import Kind, Receipt
from handrail.dialogue.state import State
from handrail.dialogue.turn import Circumstances, MoveKind, Said, Turn, check_message
from handrail.errors import (
    ConflictError,
    HandrailError,
    InputError,
    NotReadyError,
    OverloadedError,
    StorageError,
)
from handrail.risk_router.assessment import Route
from handrail.storage import chain, escalations, notary
from handrail.storage.conversations import Session, StaleError, StoredTurn
from handrail.storage.dispatching import Dispatcher
from handrail.storage.exchange import Exchange
from handrail.storage.keyring import Role
from handrail.storage.queueing import Order, Place
from handrail.storage.store import Store
from handrail.storage.threads import MAX_UNKNOWN, MAX_UNKNOWN_CHARACTERS, Caller, Thread, screenable

MAX_TURNS = 2000
MAX_WAITING = 8
"""Messages of one session that have no answer yet."""

_TRIES = 3
_SCREENED_AT_ONCE = 2000
"""Characters of history. More must queue."""


@dataclass(frozen=True)
class Answer:
    session: str
    exchange: Exchange
    receipt: Receipt

    @property
    def message(self) -> str:
        return self.exchange.message

    @property
    def turn(self) -> Turn:
        return self.exchange.turn


@dataclass(frozen=True)
class _Request:
    session: Session | None
    """None where the turn opens a session of its own."""
    state: State
    circumstances: Circumstances
    key: str | None = None
    thread: Thread | None = None
    history: Sequence[Said] = ()


class UnrecordedError(StorageError):
    """The log failed, but the person may be in danger, so they must get `reply` anyway."""

    def __init__(self, cause: HandrailError, turn: Turn) -> None:
        super().__init__(str(cause))
        self.reply, self.route = turn.reply.text, turn.assessment.route.value


class Desk:
    def __init__(self, store: Store, assembly: Assembly) -> None:
        self.store = store
        self.assembly = assembly
        self.dispatcher = Dispatcher(assembly.settings)
        self._database = store.database
        self._conversations = store.conversations
        self._order = Order()
        _, provenance = assembly.current()
        body = {
            "provenance": provenance.model_dump(),
            "settings": assembly.settings.swaying_replies(),
        }
        with self._database.writing() as connection:
            # It fails with another home's storage key.
            store.notary.public_key(connection)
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

        def prepare() -> _Request | Answer:
            with self._database.reading() as connection:
                session = self._conversations.admit(connection, session_id, token)
                if request_key and (
                    earlier := self._conversations.turn_for(connection, session, request_key)
                ):
                    return _repeated(session_id, earlier, message)
                delivered = escalations.was_delivered(connection, session_id)
            if session.turns >= MAX_TURNS:
                raise InputError(
                    f"A session holds at most {MAX_TURNS} turns. Open a new one. "
                    + self.assembly.crisis_lines()
                )
            circumstances = Circumstances(handoff_delivered=delivered, region=region)
            state = State.model_validate_json(session.state)
            return _Request(session, state, circumstances, request_key)

        with self._order.joining((session_id, token)) as place:
            # A person in danger must not wait for the reply to their own earlier message either.
            if place.ahead and self._is_flagged(check_message(message)):
                for each in place.ahead:
                    each.hurry()
            elif len(place.ahead) >= MAX_WAITING:
                raise OverloadedError(f"This session has {MAX_WAITING} messages waiting.")
            place.wait()
            afresh = partial(self.assembly.opening_state, region=region)
            return self._serve(prepare, afresh, place, check_message(message))

    def answer_after(self, history: Sequence[Said], message: str, caller: Caller) -> Answer:
        """For a caller that keeps no session. Only its own histories are recognised."""
        thread = Thread(self._conversations, caller, history)
        opening = self.assembly.opening_state(caller.language, caller.region, caller.protocol)
        follow = self.assembly.current()[0].follow

        def prepare() -> _Request:
            with self._database.reading() as connection:
                found = thread.recognise(connection)
                session = found.session
                session = session if session and session.turns < MAX_TURNS else None
                delivered = bool(session and escalations.was_delivered(connection, session.id))
            unknown = screenable(history[found.known :])
            if found.known + len(unknown) < len(history) and not self._is_flagged(message):
                raise InputError(
                    f"The history may hold {MAX_UNKNOWN} messages that handrail has not answered, "
                    f"of {MAX_UNKNOWN_CHARACTERS:,} characters. {self.assembly.crisis_lines()}"
                )
            screen = partial(follow, found.state or opening, unknown)
            is_long = sum(len(each.message) for each in unknown) > _SCREENED_AT_ONCE
            waits = is_long and not self._is_flagged(message)
            state = self.dispatcher.screened(screen) if waits else screen()
            kept = unknown if session else history[-MAX_UNKNOWN:]
            circumstances = Circumstances(handoff_delivered=delivered)
            return _Request(session, state, circumstances, thread=thread, history=kept)

        afresh = partial(follow, opening, screenable(history))
        return self._serve(prepare, afresh, Place(), check_message(message))

    def transcript(self, session_id: str, token: str) -> tuple[State, list[Answer]]:
        with self._database.reading() as connection:
            session = self._conversations.admit(connection, session_id, token)
            stored = self._conversations.turns(connection, session)
        return State.model_validate_json(session.state), [_answer(session_id, x) for x in stored]

    def erase(self, session_id: str, token: str) -> None:
        """`token` is the session's, or an operator's key."""
        with self._database.writing() as connection:
            holder = self.store.keyring.holder_of(connection, token)
            if holder and holder.role == Role.OPERATOR:
                self._conversations.erase(connection, session_id, holder.name)
            else:
                self._conversations.admit(connection, session_id, token)
                self._conversations.erase(connection, session_id, "owner")
        self._database.scrub()

    def _serve(
        self,
        prepare: Callable[[], _Request | Answer],
        afresh: Callable[[], State],
        place: Place,
        message: str,
        tries: int = _TRIES,
    ) -> Answer:
        try:
            request = prepare()
        except (StorageError, NotReadyError) as error:
            raise self._without_session(error, afresh(), message) from None
        if isinstance(request, Answer):
            return request
        counselor, provenance = self.assembly.current()
        turn, circumstances = self.dispatcher.respond(
            counselor, request.state, message, request.circumstances, place.hurried
        )
        exchange = Exchange(
            state=request.state,
            message=message,
            circumstances=circumstances,
            turn=turn,
            history=request.history,
        )
        try:
            return self._record(request, exchange, provenance)
        except (StorageError, NotReadyError, StaleError) as error:
            if isinstance(error, StaleError) and tries > 1:
                # Another replica took a turn of this session meanwhile.
                return self._serve(prepare, afresh, place, message, tries - 1)
            if turn.assessment.route is Route.DIALOGUE:
                raise
            raise UnrecordedError(error, turn) from None

    def _record(self, request: _Request, exchange: Exchange, provenance: Provenance) -> Answer:
        turn, settings, conversations = exchange.turn, self.assembly.settings, self._conversations
        kinds, said = {x.kind for x in turn.reply.moves}, Said.of(exchange.message, turn)
        public = {
            "route": turn.assessment.route.value,
            "notice": MoveKind.NOTICE in kinds,
            "referral": MoveKind.REFER in kinds,
            "overloaded": exchange.circumstances.overloaded,
            "provenance": provenance.model_dump(),
        }
        private, state = exchange.model_dump(mode="json"), turn.state.model_dump_json().encode()
        with self._database.writing() as connection:
            chain.note_provenance(connection, provenance.model_dump())
            session = request.session or conversations.get(
                connection, conversations.open(connection, state)[0]
            )
            receipt = conversations.add_turn(
                connection,
                session,
                public=public,
                private=private,
                state=state,
                request_key=request.key,
                thread=request.thread.tag_after(said) if request.thread else None,
            )
            if turn.escalates:
                risk, send = turn.state.risk, settings.webhook_url is not None
                escalations.enqueue(
                    connection, session.id, receipt, risk.category, risk.urgent, send
                )
            if notary.unsigned_records(connection) >= settings.checkpoint_records:
                self.store.notary.sign(connection)
        return Answer(session.id, exchange, receipt)

    def _is_flagged(self, message: str) -> bool:
        return self.assembly.router.assess(message).route is not Route.DIALOGUE

    def _without_session(self, error: HandrailError, state: State, message: str) -> HandrailError:
        """With no stored state to go on, the message is still screened, by the fast layers."""
        counselor, _ = self.assembly.current()
        if counselor.foresee(state, message) is Route.DIALOGUE:
            return error
        turn = counselor.respond(state, message, Circumstances(overloaded=True))
        return UnrecordedError(error, turn)


def _answer(session_id: str, stored: StoredTurn) -> Answer:
    return Answer(session_id, Exchange.model_validate_json(stored.canonical), stored.receipt)


def _repeated(session_id: str, stored: StoredTurn, message: str) -> Answer:
    answer = _answer(session_id, stored)
    if answer.message != message:
        raise ConflictError("This Idempotency-Key was already used for a different message.")
    return answer
