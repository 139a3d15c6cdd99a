"""What the roles see of one turn."""

from dataclasses import dataclass

from handrail import text
from handrail.dialogue.bank import Bank, Harm, StanceWords, TellingMoves, Topic
from handrail.dialogue.casebook import Exchange
from handrail.dialogue.memory import DELICATE_CONCERNS, Memory, Slot
from handrail.dialogue.protocol import Step, Wording
from handrail.dialogue.turn import MoveKind
from handrail.dialogue.understanding import Understanding
from handrail.listening.labels import Feeling, Intent, Readiness, Stance, Telling
from handrail.risk_router.assessment import Category

STORY_WORDS = 25

_BRIEF_WORDS = 4
_FEELING_WORDS = 12
_TOWARDS_A_PLAN = (Telling.GOAL, Telling.PLAN, Telling.DOUBT)


@dataclass(frozen=True)
class Scene:
    bank: Bank
    understood: Understanding
    words: float
    memory: Memory
    new_concern: bool
    just_validated: bool
    stance: Stance | None
    """One that must be answered now, and not only kept in mind."""
    step: Step | None = None
    wording: Wording | None = None
    """Both are None while the talk follows the person's lead."""
    listens: bool = False
    """The step waits, if there is a reflection good enough to stand alone."""
    doubt: Category | None = None
    """A danger that will be asked about, in place of the reply's own question."""
    doubt_is_denied: bool = False
    """By the model. It is asked about all the same."""
    precedent: Exchange | None = None
    """A worked exchange with someone who was placed as this person is."""
    topic_fits: bool = True
    advice_needs_leave: bool = False

    def words_for(self, stance: Stance) -> StanceWords:
        moves, understood = self.bank.stances[stance], self.understood
        is_decided = understood.readiness in (Readiness.PREPARATION, Readiness.ACTION)
        return moves.changing if moves.changing and is_decided else moves

    def worked(self, kind: MoveKind) -> tuple[str, ...]:
        move = self.precedent.moves.get(kind) if self.precedent else None
        return (move,) if move else ()

    @property
    def harm(self) -> Harm | None:
        if name := self.understood.clear_harm:
            return self.bank.harms[name]
        earlier = (self.bank.harms[x] for x in self.memory.harms if self.understood.asks)
        return next((x for x in earlier if self.concern in x.returns_with), None)

    def admits(self, title: str) -> bool:
        """Beside harm, an answer to the story's other subject can be dangerous."""
        fitting = self.harm.fitting if self.harm else None
        return fitting is None or fitting.search(text.fold(title)) is not None

    @property
    def may_follow_precedent(self) -> bool:
        """For a story or a question, but not where ordinary help can do harm."""
        is_guarded = self.understood.stance or self.memory.caution or self.may_be_abuse
        is_open = self.understood.asks or self.new_concern
        return is_open and not (is_guarded or self.is_brief)

    @property
    def may_volunteer(self) -> bool:
        """An insight or a word on help that nobody asked for."""
        return self.memory.wants_advice and (self.delicate or not self.advice_needs_leave)

    @property
    def settles_a_plan(self) -> bool:
        """The message gives a time, an amount or a rating, in which there is nothing to reflect."""
        return bool(self.step and Slot.PLAN in self.step.needs) and not self.in_pain

    @property
    def is_brief(self) -> bool:
        return self.words <= _BRIEF_WORDS

    @property
    def concern(self) -> str | None:
        told = self.understood.concern if self.understood.asks or self.new_concern else None
        return told or next(iter(self.memory.concerns), None)

    @property
    def topic(self) -> Topic | None:
        return self.bank.topics[self.concern] if self.concern else None

    @property
    def clear_topic(self) -> Topic | None:
        """The topic of this very message, where there is little doubt of it."""
        concern = self.understood.concern if self.understood.concern_is_clear else None
        is_fit = concern in DELICATE_CONCERNS or (self.is_ordinary and self.topic_fits)
        return self.bank.topics[concern] if concern and is_fit else None

    @property
    def is_ordinary(self) -> bool:
        """Nothing has been told that could make everyday wisdom harmful."""
        return not (self.delicate or self.memory.stances)

    @property
    def is_story(self) -> bool:
        return self.words >= STORY_WORDS

    @property
    def delicate(self) -> bool:
        return self.memory.is_delicate or self.may_be_abuse

    @property
    def may_be_abuse(self) -> bool:
        return self.doubt is Category.ABUSE and not self.doubt_is_denied

    @property
    def in_pain(self) -> bool:
        feeling = self.understood.feeling
        return feeling not in (None, Feeling.HOPEFUL) and self.words >= _FEELING_WORDS

    @property
    def calls_for_sorrow(self) -> bool:
        """Before a question about danger and on a delicate subject, the sorrow is authored."""
        is_light = self.understood.intent is Intent.PROGRESS or self.only_inquires
        return self.new_concern and self.in_pain and not (is_light or self.doubt or self.delicate)

    @property
    def only_inquires(self) -> bool:
        return self.understood.intent is Intent.FACT and not self.is_story

    @property
    def may_draft_freely(self) -> bool:
        """A question or a step, which steer the person as no reflection does."""
        return not self.delicate and not self.understood.stance

    @property
    def telling(self) -> TellingMoves | None:
        """Its moves are those of CBT, which fit neither a first story nor a delicate subject."""
        fits = not (self.new_concern or self.delicate or self.understood.stance)
        if not ((told := self.understood.telling) and fits) or self.is_brief:
            return None
        moves = self.bank.tellings[told]
        return None if self.memory.declined_to_plan and moves.like in _TOWARDS_A_PLAN else moves

    @property
    def new_thought(self) -> bool:
        thought = self.understood.thought
        return thought is not None and thought not in self.memory.thoughts and not self.delicate
