"""From a scene to a reply: the roles propose, a passage is chosen, and the moves are worded."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from handrail import text
from handrail.dialogue import notetaking, roles
from handrail.dialogue.bank import Bank
from handrail.dialogue.briefing import SELF_CONTAINED_WORDS, brief_for, context_for
from handrail.dialogue.casebook import Casebook, Exchange
from handrail.dialogue.director import Director, select, word
from handrail.dialogue.drafting import Brief
from handrail.dialogue.guidance import PRECEDENTS, Bar, Guide, Quotation
from handrail.dialogue.memory import Memory
from handrail.dialogue.protocol import Gift
from handrail.dialogue.roles import Proposal
from handrail.dialogue.scene import STORY_WORDS, Scene
from handrail.dialogue.state import State
from handrail.dialogue.supervision.supervisor import Context
from handrail.dialogue.turn import Move, MoveKind, Reply, Role
from handrail.dialogue.understanding import Understanding
from handrail.dialogue.voice import Voice
from handrail.retrieval.evidence import Evidence
from handrail.retrieval.query import Query
from handrail.risk_router.assessment import TO_ONESELF, Category

_log = logging.getLogger(__name__)

_SLOW_DANGERS = (Category.PSYCHOSIS, Category.EATING)
_NEVER_REFLECTED = (*_SLOW_DANGERS, Category.OVERDOSE, Category.MEDICAL)


@dataclass(frozen=True)
class Search:
    """A message, and what was retrieved for it."""

    gist: str
    query: Query
    candidates: Sequence[Evidence] = ()


@dataclass(frozen=True)
class Composer:
    bank: Bank
    guide: Guide
    director: Director
    casebook: Casebook | None
    propose: Callable[[Scene], dict[Role, list[Proposal]]] = roles.propose

    def compose(
        self,
        scene: Scene,
        state: State,
        before: Memory,
        search: Search,
        lead: list[Move],
        voice: Voice,
    ) -> Reply:
        gist, failures = search.gist, list[str]()
        is_story = scene.understood.asks or scene.new_concern
        if scene.may_follow_precedent:
            with _doing_without(failures):
                asked = "" if is_story else state.last_question
                scene = replace(scene, precedent=self._precedent(search, asked, voice))
        proposed = self.propose(scene)
        plan, quotation = select(proposed, scene), None
        with _doing_without(failures):
            story = gist if is_story else " ".join(state.memory.story)
            quotation = self._quote(plan, scene, search.candidates, story, voice)
        # A quotation that answers holds its own steps.
        said = {x.kind for x in lead[:1]} & {MoveKind.REFLECT}
        said |= {MoveKind.PLAN} if quotation and scene.understood.asks else set()
        plan = [each for each in plan if each.kind not in said]

        brief = brief_for(list(proposed), scene, state, before, gist)
        drafts = self.director.draft(plan, brief, context_for(state, before, brief), voice)
        worded = (word(x, drafts, quotation.text if quotation else None, voice) for x in plan)
        *body, question = filter(None, worded)
        body += _word_on_help(scene, body, voice)
        if scene.step and scene.step.gives is Gift.SUMMARY:
            body += notetaking.summarise(state.memory, self.bank, voice)
        if scene.wording and (scripted := voice.fresh(scene.wording.say)):
            body.append(Move(kind=MoveKind.INFORM, text=scripted))
        cited = [quotation.passage] if quotation else []
        return Reply(
            stage=scene.step.stage if scene.step else scene.stance or "explore",
            moves=(*lead, *body, question),
            evidence=tuple(dict.fromkeys([*cited, *search.candidates])),
            understood=scene.understood,
            roles=tuple(proposed),
            rejected=tuple(drafts.rejected),
            failures=tuple(failures[:1]) or drafts.failures,
        )

    def acknowledge(
        self,
        memory: Memory,
        understood: Understanding,
        search: Search,
        doubt: Category,
        voice: Voice,
    ) -> Reply | None:
        """What is said of someone's story before they are asked about danger, if it is a story.

        It has no reflection where only the authored words on that danger are fit to be said.
        """
        gist, failures, precedent, bank = search.gist, list[str](), None, self.bank
        if text.length(gist) < (SELF_CONTAINED_WORDS if understood.concern else STORY_WORDS):
            return None
        if doubt in _NEVER_REFLECTED:
            sorrow = Move(kind=MoveKind.VALIDATE, text=voice.say(bank.notes.sorrow))
            return Reply(stage="", moves=(sorrow,) if doubt in _SLOW_DANGERS else ())
        drafted = not understood.stance and not memory.cautions
        topic = bank.topics[understood.concern] if understood.concern else None
        insight: tuple[str, ...] = ()
        # Ordinary insights suit someone who may be in despair, but not someone who may be abused.
        if drafted and doubt in TO_ONESELF:
            insight = topic.insight if topic and understood.concern_is_clear else ()
            with _doing_without(failures):
                precedent = self._precedent(search, "", voice)
        worked = {kind: (x,) for kind, x in precedent.moves.items()} if precedent else {}
        reflections = (topic or bank.general).reflect
        plan = [
            Proposal(MoveKind.REFLECT, (reflections,), drafted, bank.notes.openings.reflect),
            Proposal(MoveKind.VALIDATE, (worked.get(MoveKind.VALIDATE, ()), bank.notes.sorrow)),
            Proposal(MoveKind.INFORM, (worked.get(MoveKind.INFORM, ()), insight)),
        ]
        context = Context(said=gist, guarded=True)
        drafts = self.director.draft(plan, Brief(message=gist), context, voice)
        worded = [*filter(None, (word(each, drafts, None, voice) for each in plan))]
        return Reply(
            stage="",
            moves=(*worded, Move(kind=MoveKind.INFORM, text=voice.say(bank.notes.before_going_on))),
            rejected=tuple(drafts.rejected),
            failures=tuple(failures) or drafts.failures,
        )

    def reconsider(
        self, understood: Understanding, story: str, failures: list[str]
    ) -> Understanding:
        """Drop a stance that the ear was unsure of in a story, if the model plainly denies it."""
        stance = understood.stance
        if not stance or understood.stance_is_certain or text.length(story) < STORY_WORDS:
            return understood
        about = self.bank.stances[stance].about
        with _doing_without(failures):
            if about and self.guide.rules_out(story, about):
                return understood.but(stance=None)
        return understood

    def _precedent(self, search: Search, asked: str, voice: Voice) -> Exchange | None:
        if not self.casebook:
            return None
        matches = self.casebook.nearest(search.gist, search.query, asked, PRECEDENTS)
        unheard = [x for x in matches if voice.is_new(x.exchange.moves[MoveKind.ASK])]
        return self.guide.precedent(unheard, search.gist)

    def _quote(
        self,
        plan: Sequence[Proposal],
        scene: Scene,
        candidates: Sequence[Evidence],
        story: str,
        voice: Voice,
    ) -> Quotation | None:
        sentences = max(each.quoted for each in plan)
        quotations = self.guide.quotations(candidates, sentences, voice)
        if sentences > 1 and not (scene.precedent or scene.is_story):
            return self.guide.choose(quotations, story, Bar.TO_ANSWER)
        # A team's own guideline always has its chance against the shipped exchanges.
        bar = Bar.TO_DISPLACE_A_PRECEDENT if scene.precedent else Bar.TO_MEET_A_STORY
        return self.guide.choose(quotations[:PRECEDENTS], story, bar)


@contextmanager
def _doing_without(failures: list[str]) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # noqa: BLE001  The reply needs no quotation and no precedent.
        _log.error("The model failed (%s).", type(error).__name__)
        failures.append("model")


def _word_on_help(scene: Scene, said: Sequence[Move], voice: Voice) -> list[Move]:
    """Someone who brings a painful or delicate story for advice hears who else could help."""
    notes, heard = scene.bank.notes, scene.understood
    is_due = scene.new_concern and (scene.delicate or (heard.asks and scene.in_pain))
    if not is_due or heard.stance or not scene.memory.wants_advice:
        return []
    if any(notes.helpers.search(text.fold(move.text)) for move in said[1:]):
        return []
    wording = voice.fresh(scene.clear_topic.help if scene.clear_topic else notes.general_help)
    return [Move(kind=MoveKind.INFORM, text=wording)] if wording else []
