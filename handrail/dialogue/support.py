"""Ordinary dialogue in one language: understand, follow the protocol, and compose the reply."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from handrail import text
from handrail.dialogue import asides, course, notetaking
from handrail.dialogue.bank import Bank
from handrail.dialogue.crisis.script import Answer
from handrail.dialogue.director import Director, select, word
from handrail.dialogue.drafting import Brief
from handrail.dialogue.guidance import CANDIDATES, Guide, Quotation
from handrail.dialogue.memory import Memory
from handrail.dialogue.protocol import MAX_STEPS, Gift, Outcome, Protocol
from handrail.dialogue.roles import VIEWS, Proposal, Scene, propose
from handrail.dialogue.state import State
from handrail.dialogue.supervision.supervisor import Context
from handrail.dialogue.turn import Move, MoveKind, Reply, Role
from handrail.dialogue.understanding import Listener, Understanding
from handrail.dialogue.voice import Voice
from handrail.listening.labels import ABOUT_THE_PERSON, Intent, Stance
from handrail.retrieval.evidence import Evidence
from handrail.retrieval.retriever import Retriever

_log = logging.getLogger(__name__)

# Someone who writes this much has more to say, and a set question would talk past them.
_OUTPOURING_WORDS = 45
_EARLIER_CHARACTERS = 200
# The critic judges best by one message, but the reflection of a short one draws on earlier ones.
_SELF_CONTAINED_WORDS = 15
# These are the subject of whole conversations, and their warning is not repeated unless asked.
_STANCES_TOLD_ONCE = (Stance.DRINKING, Stance.DRUGS, Stance.CONTROLLING_PARTNER)


@dataclass(frozen=True)
class Support:
    language: str
    bank: Bank
    protocols: Mapping[str, Protocol]
    listener: Listener
    guide: Guide
    director: Director

    def reply(
        self, state: State, message: str, answer: Answer | None, retriever: Retriever, voice: Voice
    ) -> tuple[Reply, State]:
        understood = self.listener.understand(message, was_asked=bool(state.last_question))
        gist, before = self.listener.gist(message), state.memory
        state = state.but(memory=notetaking.take_notes(before, understood, gist, self.bank))
        state, understood, lead = self._hear_answer(state, message, answer, understood, voice)
        if understood.intent not in ABOUT_THE_PERSON and not understood.stance:
            moves = asides.aside(understood.intent, state.memory, self.bank, voice)
            recalled = any(move.kind is MoveKind.SUMMARISE for move in moves)
            memory = state.memory.but(returning=before.returning and not recalled)
            reply = Reply(stage=understood.intent, moves=tuple(moves), understood=understood)
            return reply, state.but(memory=memory)

        lead += [asides.answer(understood.aside, self.bank, voice)] if understood.aside else []
        lead += notetaking.recall(before, self.bank, voice) if before.returning else []
        scene, state = self._set_scene(state, before, understood, text.length(message))
        candidates = retriever.candidates(message, state.language, before.story, CANDIDATES)
        reply = self._compose(scene, state, before, gist, candidates, lead, voice)
        reply = reply.but(evidence=reply.evidence[: retriever.count])
        return reply, _after(state, scene, reply)

    def absorb(self, state: State, message: str) -> State:
        """Take notes of a message that another counselor answered."""
        understood = self.listener.understand(message, was_asked=True)
        gist = self.listener.gist(message)
        memory = notetaking.take_notes(state.memory, understood, gist, self.bank)
        # The other counselor's course is unknown, so from here the talk follows the person.
        return state.but(memory=memory, course=state.course.but(place=MAX_STEPS, asked=False))

    def acknowledge(self, message: str, drafted: bool, voice: Voice) -> Reply | None:
        """What is said of someone's story before they are asked about danger, if it is a story."""
        understood, bank = self.listener.understand(message), self.bank
        if not understood.concern or text.length(message) < _SELF_CONTAINED_WORDS:
            return None
        gist, topic = self.listener.gist(message), bank.topics[understood.concern]
        drafted = drafted and not understood.stance
        plan = [
            Proposal(MoveKind.REFLECT, (topic.reflect,), drafted, bank.notes.openings.reflect),
            Proposal(MoveKind.VALIDATE, (topic.validation,)),
            Proposal(MoveKind.INFORM, (bank.notes.before_going_on,)),
        ]
        drafts = self.director.draft(plan, Brief(message=gist), Context(said=gist), voice)
        moves = tuple(filter(None, (word(each, drafts, None, voice) for each in plan)))
        return Reply(
            stage="", moves=moves, rejected=tuple(drafts.rejected), failures=drafts.failures
        )

    def carry_on(self, opening: str, voice: Voice) -> Reply:
        """The way back from a question about danger."""
        question = voice.say(self.bank.general.ask, in_order=True)
        moves = (Move(kind=MoveKind.VALIDATE, text=opening), Move(kind=MoveKind.ASK, text=question))
        return Reply(stage="explore", moves=moves)

    def _protocol(self, state: State) -> Protocol | None:
        """None if it is not worded in this language, or is no longer installed."""
        protocol = self.protocols.get(state.course.protocol)
        fits = protocol and self.language in protocol.wording
        return protocol if fits and state.course.place < len(protocol.steps) else None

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
        if understood.intent not in ABOUT_THE_PERSON:
            # "No thanks" and "I don't know" answer the question. A goodbye leaves it open.
            is_answer = understood.intent in (Intent.THANKS, Intent.UNSURE, Intent.NO_ADVICE)
            if not is_answer or outcome is Outcome.OTHER:
                return state.but(course=state.course.but(asked=False)), understood, []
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
        self, state: State, before: Memory, understood: Understanding, words: float
    ) -> tuple[Scene, State]:
        stance = understood.stance
        if stance in _STANCES_TOLD_ONCE and stance in before.stances and not understood.asks:
            stance = None
        new_concern = bool(state.memory.story) and not before.story
        new_concern = new_concern or (
            state.memory.concerns != before.concerns and words >= _OUTPOURING_WORDS
        )
        scene = Scene(
            self.bank, understood, words, state.memory, new_concern, state.just_validated, stance
        )
        protocol = self._protocol(state)
        place = protocol and course.next_place(protocol, state.course, state.memory, scene.delicate)
        has_more = words >= _OUTPOURING_WORDS or scene.new_thought
        follows = stance or understood.asks or (has_more and not state.course.followed)
        if not protocol or place is None or (follows and (state.course.place or stance)):
            return scene, state.but(course=state.course.but(followed=True))
        step = protocol.steps[place]
        scene = replace(scene, step=step, wording=protocol.wording[self.language][step.name])
        return scene, state.but(course=state.course.but(place=place, asked=True, followed=False))

    def _compose(
        self,
        scene: Scene,
        state: State,
        before: Memory,
        gist: str,
        candidates: Sequence[Evidence],
        lead: list[Move],
        voice: Voice,
    ) -> Reply:
        proposed = propose(scene)
        plan = select(proposed, scene)
        if lead and lead[0].kind is MoveKind.REFLECT:
            plan = [each for each in plan if each.kind is not MoveKind.REFLECT]
        brief = _brief(list(proposed), state, before, gist)
        told = " ".join([*before.story, *state.recent, state.last_question, gist])
        context = Context(
            said=gist if scene.words >= _SELF_CONTAINED_WORDS else f"{gist} {brief.earlier}",
            told=told,
            people=state.memory.people,
            asked=state.questions,
        )
        story = gist if scene.understood.asks or scene.new_concern else " ".join(state.memory.story)
        quotation, failures = self._quote(plan, candidates, story, voice)
        drafts = self.director.draft(plan, brief, context, voice)
        worded = (word(x, drafts, quotation.text if quotation else None, voice) for x in plan)
        *body, question = filter(None, worded)
        if scene.step and scene.step.gives is Gift.SUMMARY:
            body += notetaking.summarise(state.memory, self.bank, voice)
        if scene.wording and (said := voice.fresh(scene.wording.say)):
            body.append(Move(kind=MoveKind.INFORM, text=said))
        cited = [quotation.passage] if quotation else []
        return Reply(
            stage=scene.step.stage if scene.step else scene.stance or "explore",
            moves=(*lead, *body, question),
            evidence=tuple(dict.fromkeys([*cited, *candidates])),
            understood=scene.understood,
            roles=tuple(proposed),
            rejected=tuple(drafts.rejected),
            failures=failures or drafts.failures,
        )

    def _quote(
        self, plan: Sequence[Proposal], candidates: Sequence[Evidence], story: str, voice: Voice
    ) -> tuple[Quotation | None, tuple[str, ...]]:
        sentences = max(each.quoted for each in plan)
        quotations = self.guide.quotations(candidates, sentences, voice)
        try:
            return self.guide.choose(quotations, story) if quotations else None, ()
        except Exception as error:  # noqa: BLE001  Retrieval's own first choice will do.
            _log.error("The model failed (%s).", type(error).__name__)
            return quotations[0], ("model",)


def _brief(roles: Sequence[Role], state: State, before: Memory, gist: str) -> Brief:
    views, notes = [VIEWS[role] for role in roles], state.memory.notes
    window = max(view.earlier_messages for view in views)
    earlier = dict.fromkeys(
        each[:_EARLIER_CHARACTERS]
        for each in (*before.story[:1], *(state.recent[-window:] if window else ()))
    )
    return Brief(
        message=gist,
        earlier=" ".join(earlier),
        notes={x: notes[x] for view in views for x in view.notes if before.notes.get(x)},
        asked=state.last_question,
    )


def _after(state: State, scene: Scene, reply: Reply) -> State:
    kinds, memory = {move.kind for move in reply.moves}, state.memory.but(returning=False)
    if MoveKind.REFRAME in kinds:
        memory = memory.but(thoughts=(*memory.thoughts, scene.understood.thought))
    validated = not kinds.isdisjoint((MoveKind.VALIDATE, MoveKind.AFFIRM))
    return state.but(memory=memory, just_validated=validated)
