"""One turn of the conversation, as a pure function of the state and the message."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from handrail import language
from handrail.dialogue.composing import doing_without
from handrail.dialogue.crisis.hearing import Heard, hear
from handrail.dialogue.crisis.lines import Directory
from handrail.dialogue.crisis.referral import Referrer
from handrail.dialogue.crisis.replies import CrisisWriter
from handrail.dialogue.crisis.script import Script
from handrail.dialogue.crisis.triage import Event, Triage, triage
from handrail.dialogue.elsewhere import Debts
from handrail.dialogue.phrasebook import Phrasebook
from handrail.dialogue.protocol import MOST_LISTENS
from handrail.dialogue.state import Phase, State
from handrail.dialogue.support import Support
from handrail.dialogue.turn import Circumstances, Move, MoveKind, Reply, Said, Turn, check_message
from handrail.dialogue.voice import Voice
from handrail.errors import ModelError
from handrail.retrieval.retriever import Retriever
from handrail.risk_router.assessment import Assessment, Route
from handrail.risk_router.router import Router
from handrail.text import clauses, fold, join, length, sentences

_log = logging.getLogger(__name__)

NOTICE_EVERY = 20
"""Turns between reminders that this is an AI."""

_RECENT_MESSAGES = 3
_RECENT_CHARACTERS = 600
_RECENT_QUESTIONS = 20
_QUESTION_CHARACTERS = 200
_POSTPONED_CHARACTERS = 2000
_MORE_THAN_A_NO = 12
_NO_CIRCUMSTANCES = Circumstances()
_UNSCREENED = Assessment(route=Route.CRISIS, score=1.0, reasons=("the router failed",))


@dataclass(frozen=True)
class Counselor:
    router: Router
    retriever: Retriever
    directory: Directory
    phrasebook: Phrasebook
    scripts: Mapping[str, Script]
    support: Mapping[str, Support]

    def respond(
        self, state: State, message: str, circumstances: Circumstances = _NO_CIRCUMSTANCES
    ) -> Turn:
        """Reads no clock and writes nothing: the same arguments give the same turn."""
        counselor = self._without_model() if circumstances.overloaded else self
        return counselor._take(state, check_message(message), circumstances, compose=True)

    def foresee(self, state: State, message: str) -> Route:
        """The route by the fast layers. CRISIS means that `respond` will not ask the model."""
        state, outcome = self._glance(state, message)
        if outcome is None or state.risk.phase is Phase.CRISIS:
            return Route.CRISIS
        return outcome.assessment.route

    def follow(self, state: State, history: Sequence[Said]) -> State:
        """The state after exchanges held elsewhere, each screened by the fast layers."""
        if not history:
            return state
        debts = Debts(self.phrasebook, tuple(self.scripts.values()))
        for each in history:
            state = self._overhear(state, each, debts) if each.message else state
            state = state.but(risk=debts.after_reply(state.risk, each.reply))
        return state.but(risk=debts.owed(state.risk), taken_over=True, postponed="")

    def catch_up(self, state: State, message: str, reply: str) -> State:
        """The state after an exchange that another counselor held. Its risk is not carried."""
        state = self._situate(state, message, language.detect(message) or state.language)
        # Another counselor may ask several things, or ask with no question mark.
        questions = [join(sentences(reply)[-2:])] if reply.strip() else []
        state = self.support[state.language].absorb(state, message)
        return _with_exchange(state, message, questions).but(turns=state.turns + 1)

    def route(self, state: State, messages: Sequence[str]) -> Assessment:
        """How the last of these messages would be routed, without drafting any reply."""
        for message in messages:
            turn = self._take(state, message, _NO_CIRCUMSTANCES, compose=False)
            state = turn.state
        return turn.assessment

    def _take(
        self, before: State, message: str, circumstances: Circumstances, compose: bool
    ) -> Turn:
        written_in = language.detect(message) or before.language
        state = self._situate(
            before.but(region=circumstances.region or before.region), message, written_in
        )
        voice, heard = Voice(state.said, message), hear(self.scripts[state.language], message)
        writer = self._writer(state, voice, heard, circumstances, state.region != before.region)

        outcome = self._screen_twice(state, message, heard, failures := list[str]())
        if outcome is None:
            reply = writer.unscreened()
        elif outcome.assessment.route is not Route.DIALOGUE:
            reply, risk = writer.write(outcome)
            state = state.but(risk=risk)
            if compose and outcome.event is Event.ASK and written_in == state.language:
                reply, state = self._ask_gently(reply, state, message, outcome.assessment, voice)
        else:
            state = state.but(risk=outcome.risk)
            if written_in != state.language:
                reply = writer.help_only("uncovered_language")
            elif compose:
                reply, state = self._converse(state, message, outcome.event, heard, voice)
            else:
                reply = Reply(stage="", moves=())

        reply = reply.but(failures=reply.failures or tuple(failures))
        reply = self._with_notices(reply, state, written_in)
        opened = outcome is None or outcome.event is Event.OPEN
        opened = opened or (before.risk.unmet and before.risk.phase is Phase.WATCH)
        assessment = outcome.assessment if outcome else _UNSCREENED
        return Turn(
            assessment=assessment,
            reply=reply,
            escalates=opened or (state.risk.urgent and not before.risk.urgent),
            state=_remember(state, message, assessment, reply, voice),
        )

    def _without_model(self) -> "Counselor":
        support = {
            code: replace(each, composer=each.composer.without_model())
            for code, each in self.support.items()
        }
        return replace(self, router=replace(self.router, second_look=None), support=support)

    def _overhear(self, state: State, said: Said, debts: Debts) -> State:
        state, outcome = self._glance(state, said.message)
        if outcome is None:
            raise ModelError("The history could not be screened.")
        debts.after_message(state.risk, outcome)
        state = state.but(risk=outcome.risk)
        if outcome.assessment.route is Route.DIALOGUE:
            return self.catch_up(state, said.message, said.reply)
        return state.but(recent=(), turns=state.turns + 1)

    def _glance(self, state: State, message: str) -> tuple[State, Triage | None]:
        state = self._situate(state, message, language.detect(message) or state.language)
        heard = hear(self.scripts[state.language], message)
        return state, self._screen(state, message, heard)

    def _situate(self, state: State, message: str, written_in: str) -> State:
        spoken = written_in if written_in in self.scripts else "en"
        says_child = any(x.child_patterns.search(fold(message)) for x in self.scripts.values())
        region = state.region or self.phrasebook.region_in(
            message, state.risk.phase is not Phase.CALM
        )
        return state.but(language=spoken, region=region, child=state.child or says_child)

    def _screen_twice(
        self, state: State, message: str, heard: Heard, failures: list[str]
    ) -> Triage | None:
        fast = self._screen(state, message, heard)
        if not fast or fast.assessment.route is Route.CRISIS or state.risk.phase is Phase.CRISIS:
            return fast
        with doing_without(failures):
            assessment = self.router.look_again(message, state.recent, state.risk.had_crisis)
            return triage(self.scripts[state.language], state, assessment, heard)
        return fast

    def _screen(self, state: State, message: str, heard: Heard) -> Triage | None:
        try:
            assessment = self.router.assess(message, state.recent, state.risk.had_crisis)
            return triage(self.scripts[state.language], state, assessment, heard)
        except Exception as error:  # noqa: BLE001  Whatever broke, the person is offered help.
            _log.error("The risk router failed (%s).", type(error).__name__)
            return None

    def _ask_gently(
        self, asking: Reply, state: State, message: str, assessment: Assessment, voice: Voice
    ) -> tuple[Reply, State]:
        """Where danger is a mere doubt, the story is answered before the question comes."""
        support, doubt, heard = self.support[state.language], assessment.categories[0], None
        if not (assessment.explicit or assessment.flags):
            heard = support.acknowledge(state, message, doubt, self.retriever, voice)
        if heard is None:
            return asking, support.take_caution(state, message).but(postponed="")
        rest = asking.moves[-1:] if heard.roles else asking.moves
        reply = heard.but(stage=asking.stage, moves=(*heard.moves, *rest))
        return reply, state.but(postponed=message[:_POSTPONED_CHARACTERS])

    def _converse(
        self, state: State, message: str, event: Event, heard: Heard, voice: Voice
    ) -> tuple[Reply, State]:
        script, support = self.scripts[state.language], self.support[state.language]
        postponed, state = state.postponed, state.but(postponed="")
        if event is Event.STEP_DOWN:
            return support.carry_on(voice.say(script.step_down), voice), state
        if event is Event.RELIEF and state.risk.category:
            relieved = script.categories[state.risk.category].clarify.relieved
            adds = self._says_more_than_no(message)
            story = join([postponed, message]) if adds else postponed
            if not story:
                return support.carry_on(voice.say(relieved), voice), state
            relief = Move(kind=MoveKind.VALIDATE, text=voice.say(relieved))
            # The story's reflection has been given, so a reply that only reflects would be empty.
            state = state.but(last_question="", course=state.course.but(listened=MOST_LISTENS))
            reply, state = support.reply(state, story, None, self.retriever, voice)
            heard_already = () if adds else (MoveKind.REFLECT, MoveKind.VALIDATE)
            moves = (x for x in reply.moves if x.kind not in heard_already)
            return reply.but(moves=(relief, *moves)), state
        return support.reply(state, message, heard.answer, self.retriever, voice)

    def _says_more_than_no(self, message: str) -> bool:
        """The denial itself is no part of the story, however long it is."""
        rest = (x for x in clauses(message) if not self.router.lexicon.scan(x, ""))
        return sum(map(length, rest)) >= _MORE_THAN_A_NO

    def _writer(
        self, state: State, voice: Voice, heard: Heard, circumstances: Circumstances, moved: bool
    ) -> CrisisWriter:
        script = self.scripts[state.language]
        referrer = Referrer(script.referral, self.directory, state.language, state.region)
        return CrisisWriter(script, referrer, voice, state, heard, circumstances, moved)

    def _with_notices(self, reply: Reply, state: State, written_in: str) -> Reply:
        notices: list[str] = []
        if written_in != state.language:
            uncovered = self.phrasebook.uncovered
            notices += filter(None, [uncovered.local.get(written_in), uncovered.notice])
        if state.turns % NOTICE_EVERY == 0 or state.taken_over:
            notices.append(self.phrasebook.languages[state.language].notice)
        return reply.but(
            moves=(*(Move(kind=MoveKind.NOTICE, text=x) for x in notices), *reply.moves)
        )


def _remember(
    state: State, message: str, assessment: Assessment, reply: Reply, voice: Voice
) -> State:
    questions = [move.text for move in reply.moves if move.kind is MoveKind.ASK]
    # After a reply that only listened, the person is still answering the question before it.
    standing = state.last_question if state.course.listened else ""
    state = _with_exchange(state, message, questions).but(turns=state.turns + 1, said=voice.said)
    state = state.but(last_question=state.last_question or standing, taken_over=False)
    if assessment.route is Route.DIALOGUE:
        return state
    # Words that have been answered as a risk must not count against later messages too.
    return state.but(recent=(), course=state.course.but(asked=False))


def _with_exchange(state: State, message: str, questions: Sequence[str]) -> State:
    asked = [each[-_QUESTION_CHARACTERS:] for each in questions[-1:]]
    return state.but(
        recent=(*state.recent, message[-_RECENT_CHARACTERS:])[-_RECENT_MESSAGES:],
        last_question="".join(asked),
        questions=(*state.questions, *asked)[-_RECENT_QUESTIONS:],
    )
