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
from handrail.dialogue.guidance import PRECEDENTS, Bar, Guide, Quotation
from handrail.dialogue.memory import Memory
from handrail.dialogue.protocol import Gift
from handrail.dialogue.roles import Proposal
from handrail.dialogue.scene import Scene
from handrail.dialogue.state import State
from handrail.dialogue.turn import Move, MoveKind, Reply, Role
from handrail.dialogue.understanding import Understanding
from handrail.dialogue.voice import Voice
from handrail.listening.labels import Stance
from handrail.retrieval.evidence import Evidence
from handrail.retrieval.query import Query

_log = logging.getLogger(__name__)

_KEPT_IF_CERTAIN = (Stance.CONTROLLING_PARTNER, Stance.RISKY_PLAN)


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
        drafts = self.director.draft(plan, brief, context_for(scene, state, before, brief), voice)
        is_generic = not (MoveKind.REFLECT in drafts.accepted or scene.clear_topic or scene.stance)
        if is_generic and drafts.accepted and scene.new_concern:
            # Beside the model's own words, a reflection that would fit anyone only gets in the way.
            plan = [x for x in plan if x.kind is not MoveKind.REFLECT]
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

    def reconsider(
        self, understood: Understanding, story: str, failures: list[str]
    ) -> Understanding:
        """Drop a stance that the ear heard in a story, if the model denies it."""
        stance = understood.stance
        if not stance or text.length(story) < SELF_CONTAINED_WORDS:
            return understood
        moves = self.bank.stances[stance]
        is_settled = understood.stance_is_certain and stance in _KEPT_IF_CERTAIN
        if is_settled or not moves.about or moves.words.search(text.fold(story)):
            return understood
        with _doing_without(failures):
            if self.guide.rules_out(story, moves.about):
                return understood.but(stance=None, stance_is_certain=False)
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
    is_due = scene.new_concern and (scene.delicate or scene.doubt or (heard.asks and scene.in_pain))
    if not is_due or heard.stance or not scene.memory.wants_advice:
        return []
    if any(notes.helpers.search(text.fold(move.text)) for move in said[1:]):
        return []
    helps = scene.clear_topic.help if scene.clear_topic else notes.general_help
    wording = voice.fresh(notes.doubts.get(scene.doubt, helps) if scene.doubt else helps)
    return [Move(kind=MoveKind.INFORM, text=wording)] if wording else []
