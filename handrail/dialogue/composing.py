"""From a scene to a reply: the roles propose, a passage is chosen, and the moves are worded."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from handrail import text
from handrail.dialogue import notetaking
from handrail.dialogue.bank import Bank
from handrail.dialogue.director import Director, select, word
from handrail.dialogue.drafting import Brief
from handrail.dialogue.guidance import Guide, Quotation
from handrail.dialogue.memory import Memory
from handrail.dialogue.protocol import Gift
from handrail.dialogue.roles import VIEWS, Proposal, propose
from handrail.dialogue.scene import Scene
from handrail.dialogue.state import State
from handrail.dialogue.supervision.supervisor import Context
from handrail.dialogue.turn import Move, MoveKind, Reply, Role
from handrail.dialogue.understanding import Understanding
from handrail.dialogue.voice import Voice
from handrail.retrieval.evidence import Evidence

_log = logging.getLogger(__name__)

_EARLIER_CHARACTERS = 200
# Shown earlier messages too, a small model reflects those, so it gets them only with a short one.
_SELF_CONTAINED_WORDS = 15


@dataclass(frozen=True)
class Composer:
    bank: Bank
    guide: Guide
    director: Director

    def compose(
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
            said=text.join([gist, brief.earlier]),
            told=told,
            people=state.memory.people,
            guarded=bool(state.memory.stances or state.memory.cautions),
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

    def acknowledge(
        self, memory: Memory, understood: Understanding, gist: str, drafted: bool, voice: Voice
    ) -> Reply | None:
        """What is said of someone's story before they are asked about danger, if it is a story."""
        if not understood.concern or text.length(gist) < _SELF_CONTAINED_WORDS:
            return None
        bank, topic = self.bank, self.bank.topics[understood.concern]
        drafted = drafted and not understood.stance and not memory.cautions
        felt = [bank.feelings[understood.feeling].validation] if understood.feeling else []
        plan = [
            Proposal(MoveKind.REFLECT, (topic.reflect,), drafted, bank.notes.openings.reflect),
            Proposal(MoveKind.VALIDATE, (*felt, topic.validation)),
            Proposal(MoveKind.INFORM, (bank.notes.before_going_on,)),
        ]
        drafts = self.director.draft(
            plan, Brief(message=gist), Context(said=gist, guarded=True), voice
        )
        moves = tuple(filter(None, (word(each, drafts, None, voice) for each in plan)))
        return Reply(
            stage="", moves=moves, rejected=tuple(drafts.rejected), failures=drafts.failures
        )

    def _quote(
        self, plan: Sequence[Proposal], candidates: Sequence[Evidence], story: str, voice: Voice
    ) -> tuple[Quotation | None, tuple[str, ...]]:
        sentences = max(each.quoted for each in plan)
        quotations = self.guide.quotations(candidates, sentences, voice)
        try:
            return self.guide.choose(quotations, story, asked=sentences > 1), ()
        except Exception as error:  # noqa: BLE001  The reply can do without a quotation.
            _log.error("The model failed (%s).", type(error).__name__)
            return None, ("model",)


def _brief(roles: Sequence[Role], state: State, before: Memory, gist: str) -> Brief:
    if text.length(gist) >= _SELF_CONTAINED_WORDS:
        return Brief(message=gist, asked=state.last_question)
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
