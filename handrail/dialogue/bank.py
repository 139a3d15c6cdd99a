"""Authored moves, under the names of what can be heard in a message."""

from pathlib import Path

from pydantic import Field

from handrail.content import load_languages
from handrail.dialogue.memory import Slot
from handrail.dialogue.presuming import Subjects
from handrail.dialogue.voice import Variants
from handrail.frozen import Frozen
from handrail.listening.labels import Feeling, Intent, Readiness, Stance, Telling, Thought
from handrail.patterns import NEVER, Patterns, WordPatterns
from handrail.risk_router.assessment import Category


class _Basics(Frozen):
    reflect: Variants
    validation: Variants = Field(alias="validate")
    ask: Variants


class General(_Basics):
    affirm: Variants
    acknowledge: Variants


class Topic(_Basics):
    label: str
    insight: Variants
    """True for anyone who brings the topic, whoever did what."""
    help: Variants
    ideas: tuple[str, str, str]


class Shape(Frozen):
    """A kind of question, and an answer that holds whatever it is about."""

    words: WordPatterns
    answer: Variants


class FeelingMoves(Frozen):
    validation: Variants = Field(alias="validate")


class StanceWords(Frozen):
    reflect: Variants
    inform: Variants
    ask: Variants


class Changing(StanceWords):
    """For someone who has decided to change, and needs no persuading."""

    abruptly: WordPatterns
    """Wording of a sudden stop, at which the warning is given again."""


class StanceMoves(StanceWords):
    words: WordPatterns = NEVER
    """Plain wording that settles the stance, whatever the ear hears."""
    about: str = ""
    """Given where the ear often mishears a story, for the model to check it against."""
    changing: Changing | None = None


class Harm(Frozen):
    """Something that everyday advice must not pass over."""

    words: WordPatterns
    beside: WordPatterns | None = None
    """It is heard only in a message that has one of each."""
    about: str = ""
    """For the model to check the story against."""
    fitting: WordPatterns | None = None
    """Marks a passage's heading, or a worked exchange, that may answer in place of `inform`. With
    none, the harm is not delicate, and `inform` is only added to the ordinary reply."""
    returns_with: tuple[str, ...] = ()
    """At a later question on one of these concerns, it is answered again."""
    stance: Stance | None = None
    """One whose answer says the same."""
    inform: Variants
    ask: tuple[str, ...] = ()

    def may_be_in(self, folded: str) -> bool:
        return all(each.search(folded) for each in (self.words, self.beside) if each)


class IntentMoves(Frozen):
    say: Variants
    ask: tuple[str, ...]


class ThoughtMoves(Frozen):
    reframe: Variants
    ask: Variants


class ReadinessMoves(Frozen):
    affirm: Variants
    ask: Variants


class TellingMoves(Frozen):
    like: Telling
    """What the ear, which tells fewer kinds apart, hears it as."""
    respond: Variants
    ask: Variants


class Openings(Frozen):
    """The first words of a draft, which keep a small model to the kind of move."""

    reflect: Variants
    reflect_later: Variants
    """After the story, where one opening would be heard at every turn."""
    sorrow: Variants
    """For reflecting a painful story."""
    validation: Variants = Field(alias="validate")
    affirm: Variants
    plan: Variants
    safest_plan: Variants
    """For a second try at a step."""
    help: Variants
    ask: Variants
    ask_more: Variants
    """For a question about a new story, where the model left to itself asks poor ones."""


class Notes(Frozen):
    """For hearing answers and saying them back. `{}` stands for what is filled in."""

    people: dict[str, WordPatterns]
    told_by: dict[Slot, WordPatterns]
    cues: dict[Intent, WordPatterns]
    """Words without which the reply to a question is not taken for that aside."""
    asking: Patterns
    farewell: Patterns
    going: Patterns
    pleasantry: Patterns
    """Of whole clauses. A farewell ends a talk after any calm remark. "I should go" may be an
    answer, and ends it only beside pleasantries."""
    parting: WordPatterns
    """A brief answer with none of these, such as "every night", is no goodbye."""
    times: Patterns
    """An answer with none of these names no time, and is not said back as one."""
    agrees: Patterns
    declines: Patterns
    fillers: Patterns
    """With which an answer begins: hesitations, and remarks on the reply before it."""
    scale: Patterns
    worded_rating: WordPatterns
    numbers: dict[str, int]
    conjunction: str
    some_subject: str
    summary: Variants
    frames: dict[Slot, Variants]
    no_plan: Variants
    after_summary: Variants
    nothing_yet: Variants
    last_time: Variants
    earlier_plan: Variants
    since_then: Variants
    menu: Variants
    no_answer: Variants
    shapes: dict[str, Shape]
    general_advice: Variants
    general_help: Variants
    helpers: WordPatterns
    sorrow: Variants
    """Before a question about danger, where no feeling may be guessed or approved of."""
    situations: dict[str, str]
    """Of delicate concerns and doubts that are often misheard, for the model to check."""
    doubts: dict[Category, Variants]
    """A word on help that is sound if the danger is real, and harmless if it is not."""
    before_going_on: Variants
    well_asked: Variants
    openings: Openings


class _Moves(Frozen):
    general: General
    feelings: dict[Feeling, FeelingMoves]
    stances: dict[Stance, StanceMoves]
    intents: dict[Intent, IntentMoves]
    thoughts: dict[Thought, ThoughtMoves]
    readiness: dict[Readiness, ReadinessMoves]


class _Tellings(Frozen):
    tellings: dict[str, TellingMoves]


class _Topics(Frozen):
    topics: dict[str, Topic]


class _Harms(Frozen):
    harms: dict[str, Harm]


class Bank(_Moves):
    harms: dict[str, Harm]
    topics: dict[str, Topic]
    tellings: dict[str, TellingMoves]
    notes: Notes
    subjects: Subjects


def load_banks() -> dict[str, Bank]:
    here = Path(__file__).parent
    topics, notes = load_languages(here / "topics", _Topics), load_languages(here / "notes", Notes)
    tellings = load_languages(here / "tellings", _Tellings)
    subjects = load_languages(here / "subjects", Subjects)
    harms = load_languages(here / "harms", _Harms)
    return {
        code: Bank(
            **dict(moves),
            **dict(topics[code]),
            **dict(tellings[code]),
            **dict(harms[code]),
            notes=notes[code],
            subjects=subjects[code],
        )
        for code, moves in load_languages(here / "moves", _Moves).items()
    }
