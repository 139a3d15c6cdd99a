"""Ordinary dialogue in one language: understand, follow the protocol, and compose the reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from handrail import text
from handrail.dialogue import asides, course, notetaking, stances
from handrail.dialogue.bank import Bank
from handrail.dialogue.briefing import SELF_CONTAINED_WORDS
from handrail.dialogue.composing import Composer, Search, doing_without
from handrail.dialogue.crisis.script import Answer
from handrail.dialogue.guidance import CANDIDATES
from handrail.dialogue.memory import Memory
from handrail.dialogue.protocol import MAX_STEPS, Outcome, Protocol
from handrail.dialogue.reconsidering import Reconsidering
from handrail.dialogue.scene import STORY_WORDS, Scene
from handrail.dialogue.state import State
from handrail.dialogue.turn import Move, MoveKind, Reply
from handrail.dialogue.understanding import Listener, Understanding
from handrail.dialogue.voice import Voice
from handrail.listening.labels import ABOUT_THE_PERSON, Intent, Stance
from handrail.retrieval.retriever import Retriever
from handrail.risk_router.assessment import Category

# Someone who writes this much has more to say, and a set question would talk past them.
_OUTPOURING_WORDS = 45
_MAY_ANSWER = (Intent.THANKS, Intent.UNSURE, Intent.NO_ADVICE)
_OF_THE_BODY_OR_MIND = (Category.PSYCHOSIS, Category.EATING, Category.OVERDOSE, Category.MEDICAL)


@dataclass(frozen=True)
class Support:
    language: str
    bank: Bank
    protocols: Mapping[str, Protocol]
    listener: Listener
    composer: Composer

    def reply(
        self, state: State, message: str, answer: Answer | None, retriever: Retriever, voice: Voice
    ) -> tuple[Reply, State]:
        understood = self.listener.understand(message, state.last_question)
        gist, before = self.listener.gist(message), state.memory
        if understood.intent is Intent.CORRECTING and not (state.turns or before.returning):
            # Nothing has been said that could be wrong.
            understood = understood.but(intent=Intent.VENTING)
        failures = list[str]()
        with doing_without(failures):
            understood = self._reconsidering(message, gist).understanding(understood)
        stance, understood = stances.due(understood, before, message, self.bank)
        state = state.but(memory=notetaking.take_notes(before, understood, gist, self.bank))
        state, understood, lead = self._hear_answer(state, message, answer, understood, voice)
        if understood.intent not in ABOUT_THE_PERSON and not understood.stance:
            moves = asides.aside(understood.intent, state.memory, self.bank, voice)
            recalled = any(move.kind is MoveKind.SUMMARISE for move in moves)
            memory = state.memory.but(returning=before.returning and not recalled)
            reply = Reply(stage=understood.intent, moves=tuple(moves), understood=understood)
            return _recorded(reply, retriever, failures), state.but(memory=memory)

        lead += [asides.answer(understood.aside, self.bank, voice)] if understood.aside else []
        lead += notetaking.recall(before, self.bank, voice) if before.returning else []
        scene, state = self._set_scene(state, before, understood, stance, text.length(message))
        search = self._search(retriever, message, gist, before.story)
        reply = self.composer.compose(scene, state, before, search, lead, voice)
        return _recorded(reply, retriever, failures), _after(state, scene, reply)

    def absorb(self, state: State, message: str) -> State:
        """Take notes of a message that another counselor answered."""
        understood = self.listener.understand(message, state.last_question)
        gist = self.listener.gist(message)
        memory = notetaking.take_notes(state.memory, understood, gist, self.bank)
        # The other counselor's course is unknown, so from here the talk follows the person.
        return state.but(memory=memory, course=state.course.but(place=MAX_STEPS, asked=False))

    def take_caution(self, state: State, message: str) -> State:
        """A message that got only a question about danger can still make later advice unsafe."""
        noted = self.absorb(state, message).memory
        return state.but(memory=state.memory.but(cautions=noted.cautions, harms=noted.harms))

    def acknowledge(
        self, state: State, message: str, doubt: Category, retriever: Retriever, voice: Voice
    ) -> Reply | None:
        """What is said of someone's story before they are asked about danger, if it is a story.

        It has no roles where only authored words on that danger may lead to the question.
        """
        understood, gist = self.listener.understand(message), self.listener.gist(message)
        words, notes = text.length(message), self.bank.notes
        if words < (SELF_CONTAINED_WORDS if understood.concern else STORY_WORDS):
            return None
        if doubt in _OF_THE_BODY_OR_MIND:
            said = (notes.sorrow, notes.doubts[doubt]) if doubt in notes.doubts else ()
            moves = (Move(kind=MoveKind.VALIDATE, text=voice.say(each)) for each in said)
            return Reply(stage="", moves=tuple(moves))
        before, failures, is_denied = state.memory, list[str](), False
        with doing_without(failures):
            again = self._reconsidering(message, gist)
            understood, is_denied = again.understanding(understood), again.denies(doubt)
        memory = notetaking.take_notes(before, understood, gist, self.bank)
        scene = Scene(self.bank, understood, words, memory, True, False, understood.stance)
        scene = replace(scene, doubt=doubt, doubt_is_denied=is_denied)
        state = state.but(memory=memory)
        search = self._search(retriever, message, gist)
        reply = self.composer.compose(scene, state, before, search, [], voice)
        bridge = Move(kind=MoveKind.INFORM, text=voice.say(notes.before_going_on))
        return _recorded(reply, retriever, failures).but(moves=(*reply.moves[:-1], bridge))

    def carry_on(self, opening: str, voice: Voice) -> Reply:
        """The way back from a question about danger."""
        question = voice.say(self.bank.general.ask, in_order=True)
        moves = (Move(kind=MoveKind.VALIDATE, text=opening), Move(kind=MoveKind.ASK, text=question))
        return Reply(stage="explore", moves=moves)

    def _search(
        self, retriever: Retriever, message: str, gist: str, story: Sequence[str] = ()
    ) -> Search:
        query = retriever.make_query(message, self.language, story)
        return Search(gist, retriever.candidates(query, CANDIDATES))

    def _reconsidering(self, message: str, gist: str) -> Reconsidering:
        return Reconsidering(self.bank, self.composer.guide, message, gist)

    def _protocol(self, state: State) -> Protocol | None:
        """None if it is not worded in this language, or is no longer installed."""
        protocol = self.protocols.get(state.course.protocol)
        if not protocol or self.language not in protocol.wording:
            return None
        return protocol if state.course.place < len(protocol.steps) else None

    def _hear_answer(
        self,
        state: State,
        message: str,
        answer: Answer | None,
        understood: Understanding,
        voice: Voice,
    ) -> tuple[State, Understanding, list[Move]]:
        protocol = self._protocol(state)
        if not protocol or not state.course.asked:
            return state, understood, []
        step = protocol.steps[state.course.place]
        outcome = course.outcome_of(step, message, answer, understood, self.bank)
        # "No thanks" and "I don't know" answer the question. A goodbye leaves it open.
        answers = understood.intent in _MAY_ANSWER and outcome is not Outcome.OTHER
        if understood.intent not in ABOUT_THE_PERSON and not answers:
            return state.but(course=course.interrupted(protocol, state.course)), understood, []
        moved, memory = course.settle(
            protocol, state.course, state.memory, outcome, message, understood, self.bank
        )
        if understood.intent not in ABOUT_THE_PERSON and (step.then or outcome is Outcome.YES):
            understood = understood.but(intent=Intent.ANSWERING)
        declined = protocol.wording[self.language][step.name].declined
        said = voice.fresh(declined) if outcome is Outcome.NO else None
        lead = [Move(kind=MoveKind.REFLECT, text=said)] if said else []
        return state.but(course=moved, memory=memory), understood, lead

    def _set_scene(
        self,
        state: State,
        before: Memory,
        understood: Understanding,
        stance: Stance | None,
        words: float,
    ) -> tuple[Scene, State]:
        new_concern = state.memory.story[:1] != before.story[:1]
        new_concern = new_concern or (
            state.memory.concerns != before.concerns and words >= _OUTPOURING_WORDS
        )
        if understood.telling and understood.intent is not Intent.VENTING and state.turns > 1:
            new_concern = False
        scene = Scene(
            self.bank, understood, words, state.memory, new_concern, state.just_validated, stance
        )
        chosen = self.protocols.get(state.course.protocol)
        scene = replace(scene, advice_needs_leave=bool(chosen and chosen.advice_needs_leave))
        protocol = self._protocol(state)
        place = course.next_place(protocol, state.course, state.memory) if protocol else None
        is_underway = state.turns > 0 or before.returning
        step = protocol.steps[place] if protocol and place is not None else None
        listens = bool(step and course.may_listen(step, state.course, words))
        is_raw = scene.delicate and (new_concern or bool(state.memory.cautions))
        listens = listens and is_underway and not is_raw
        # A step that only listens talks past nobody.
        has_more = not listens and (words >= _OUTPOURING_WORDS or scene.new_thought)
        is_due = stance or scene.harm
        follows = is_due or understood.asks or (has_more and not state.course.followed)
        if not (protocol and step) or (follows and (state.course.place or is_due)):
            return scene, state.but(course=state.course.but(followed=True))
        wording = protocol.wording[self.language][step.name]
        scene = replace(scene, step=step, wording=wording, listens=listens)
        return scene, state.but(course=state.course.but(place=place, asked=True, followed=False))


def _recorded(reply: Reply, retriever: Retriever, failures: list[str]) -> Reply:
    evidence = reply.evidence[: retriever.count]
    return reply.but(evidence=evidence, failures=reply.failures or tuple(failures))


def _after(state: State, scene: Scene, reply: Reply) -> State:
    kinds, memory = {move.kind for move in reply.moves}, state.memory.but(returning=False)
    if MoveKind.REFRAME in kinds:
        memory = memory.but(thoughts=(*memory.thoughts, scene.understood.thought))
    if scene.stance:
        memory = memory.but(warned=tuple(dict.fromkeys((*memory.warned, scene.stance))))
    validated = not kinds.isdisjoint((MoveKind.VALIDATE, MoveKind.AFFIRM))
    asks = MoveKind.ASK in kinds
    held = state.course.but(listened=0 if asks else state.course.listened + 1)
    return state.but(
        memory=memory, just_validated=validated, course=held.but(asked=held.asked and asks)
    )
