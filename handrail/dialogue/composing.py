"""From a scene to a reply: the roles propose, a passage is chosen, and the moves are worded."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from handrail import text
from handrail.dialogue import notetaking, roles
from handrail.dialogue.bank import Bank
from handrail.dialogue.briefing import brief_for, context_for
from handrail.dialogue.casebook import Casebook, Exchange
from handrail.dialogue.course import rating_in
from handrail.dialogue.director import Director, Drafts, select, word
from handrail.dialogue.guidance import CANDIDATES, PLAINLY_NOT, Bar, Guide, Quotation
from handrail.dialogue.memory import Memory
from handrail.dialogue.protocol import Gift
from handrail.dialogue.roles import Proposal
from handrail.dialogue.scene import Scene
from handrail.dialogue.state import State
from handrail.dialogue.turn import Move, MoveKind, Reply, Role
from handrail.dialogue.voice import Voice
from handrail.retrieval.evidence import Evidence

_log = logging.getLogger(__name__)

_PASSAGES_FOR_A_STORY = 3


@dataclass(frozen=True)
class Search:
    """A message, and what was retrieved for it."""

    gist: str
    candidates: Sequence[Evidence] = ()


@dataclass(frozen=True)
class Composer:
    bank: Bank
    guide: Guide
    director: Director
    casebook: Casebook | None
    propose: Callable[[Scene], dict[Role, list[Proposal]]] = roles.propose

    def without_model(self) -> "Composer":
        director = replace(self.director, drafter=None)
        return replace(self, guide=replace(self.guide, model=None), director=director)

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
            with doing_without(failures):
                scene = replace(scene, precedent=self._precedent(scene, gist, voice))
        scene = replace(scene, topic_fits=self._topic_fits(scene, gist))
        proposed = self.propose(scene)
        plan, quotation = select(proposed, scene), None
        with doing_without(failures):
            story = gist if is_story else " ".join(state.memory.story)
            quotation = self._quote(plan, scene, search.candidates, story, voice)
        # A quotation that answers holds its own steps.
        said = {x.kind for x in lead[:1]} & {MoveKind.REFLECT}
        said |= {MoveKind.PLAN} if quotation and scene.understood.asks else set()
        plan = [self._unpresuming(x, scene, gist) for x in plan if x.kind not in said]

        brief = brief_for(list(proposed), scene, state, before, gist)
        drafts = self.director.draft(plan, brief, context_for(scene, state, before, brief), voice)
        deeper = None
        if MoveKind.REFLECT not in (*said, *drafts.accepted):
            with doing_without(failures):
                deeper = self._deeper(scene, gist, voice)
        moves = self._worded(plan, drafts, deeper, quotation, scene, voice)
        cited = [quotation.passage] if quotation else []
        return Reply(
            stage=scene.step.stage if scene.step else scene.stance or "explore",
            moves=(*lead, *moves),
            evidence=tuple(dict.fromkeys([*cited, *search.candidates])),
            understood=scene.understood,
            roles=tuple(proposed),
            rejected=tuple(drafts.rejected),
            failures=tuple(failures[:1]) or drafts.failures,
        )

    def _unpresuming(self, proposal: Proposal, scene: Scene, gist: str) -> Proposal:
        """The concern can be misheard, and its insight or help then names what was never told."""
        is_topical = proposal.kind in (MoveKind.INFORM, MoveKind.HELP) and scene.is_ordinary
        if not is_topical or scene.doubt:
            return proposal
        told, presumed = " ".join([gist, *scene.memory.story]), self.bank.subjects.presumed
        left = (each for each in proposal.authored if not presumed(" ".join(each), told))
        return replace(proposal, authored=tuple(left))

    def _worded(
        self,
        plan: list[Proposal],
        drafts: Drafts,
        deeper: str | None,
        quotation: Quotation | None,
        scene: Scene,
        voice: Voice,
    ) -> list[Move]:
        *plan, question = plan
        is_drafted = MoveKind.REFLECT in drafts.accepted
        is_generic = not (is_drafted or scene.clear_topic or scene.stance)
        has_more = drafts.accepted if scene.new_concern else scene.telling and not scene.step
        if (is_generic and has_more) or deeper:
            # Beside words that fit, a reflection that would fit anyone only gets in the way.
            plan = [x for x in plan if x.kind is not MoveKind.REFLECT]
        worded = (word(x, drafts, quotation.text if quotation else None, voice) for x in plan)
        body = list(filter(None, worded))
        if any(x.kind is MoveKind.PLAN for x in body):
            body = [x for x in body if x.text not in self.bank.notes.no_answer]
        advice = (x.text for x in body if x.kind in (MoveKind.INFORM, MoveKind.PLAN))
        if self.bank.notes.helpers.search(text.fold(" ".join(advice))):
            due = scene.harm.inform if scene.harm else ()
            body = [x for x in body if x.kind is not MoveKind.HELP or x.text in due]
        if deeper:
            body.insert(0, Move(kind=MoveKind.REFLECT, text=voice.note(deeper)))
        if scene.listens and (is_drafted or deeper):
            return body
        if scene.step and scene.step.gives is Gift.SUMMARY:
            body += notetaking.summarise(scene.memory, self.bank, voice)
        if scene.wording and (scripted := voice.fresh(scene.wording.say)):
            body.append(Move(kind=MoveKind.INFORM, text=scripted))
        return [*body, *filter(None, [word(question, drafts, None, voice)])]

    def _deeper(self, scene: Scene, gist: str, voice: Voice) -> str | None:
        """An authored reflection of what someone who spoke like this meant. It can miss badly, so
        it only stands in for a draft, and never for a rating, whose number it cannot tell."""
        if (
            not (self.casebook and scene.step and scene.step.listens)
            or scene.delicate
            or scene.is_brief
            or rating_in(gist, self.bank) is not None
        ):
            return None
        near = self.casebook.reflections(gist, are_judged=self.guide.model is not None)
        unheard = (x for x in near if voice.is_new(x.reflection))
        fitting = (x for x in unheard if not self.guide.rules_out(gist, x.said, PLAINLY_NOT))
        return next((x.reflection for x in fitting), None)

    def _precedent(self, scene: Scene, story: str, voice: Voice) -> Exchange | None:
        matches = self.casebook.nearest(story, CANDIDATES) if self.casebook else []
        matches = [x for x in matches if voice.is_new(x.exchange.moves[MoveKind.ASK])]
        matches = [x for x in matches if scene.admits(x.exchange.about)]
        presumes = self.bank.subjects.presumed
        matches = [x for x in matches if not presumes(" ".join(x.exchange.moves.values()), story)]
        # A question about someone else is close, in its words, to the same trouble of one's own.
        if any(self._names_someone(x) for x in text.sentences(story) if x[-1] in "?？"):
            matches = [x for x in matches if self._names_someone(x.exchange.said)]
        return self.guide.precedent(matches, story)

    def _names_someone(self, words: str) -> bool:
        return any(x.search(text.fold(words)) for x in self.bank.notes.people.values())

    def _topic_fits(self, scene: Scene, story: str) -> bool:
        """A story can be plainly about a topic, and still far from what is said of that topic."""
        topic, book = scene.clear_topic, self.casebook
        if not (topic and book and scene.is_story):
            return True
        return book.likeness(story, f"{topic.label}. {topic.insight[0]}") >= book.weights.topic_bar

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
        told = " ".join([story, *scene.memory.story])
        quotations = [x for x in quotations if not self.bank.subjects.presumed(x.text, told)]
        quotations = [x for x in quotations if scene.admits(x.passage.section)]
        if sentences > 1 and not (scene.precedent or scene.is_story):
            return self.guide.choose(quotations, story, Bar.TO_ANSWER)
        if (book := self.casebook) and scene.is_story:
            near = ((x, book.likeness(story, f"{x.heading}. {x.text}")) for x in quotations)
            quotations = [x for x, likeness in near if likeness >= book.weights.passage_bar]
        # A team's own guideline always has its chance against the shipped exchanges.
        bar = Bar.TO_DISPLACE_A_PRECEDENT if scene.precedent else Bar.TO_MEET_A_STORY
        return self.guide.choose(quotations[:_PASSAGES_FOR_A_STORY], story, bar, scene.precedent)


@contextmanager
def doing_without(failures: list[str]) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # noqa: BLE001  A reply can do without the model's judgement.
        _log.error("The model failed (%s).", type(error).__name__)
        failures.append("model")
