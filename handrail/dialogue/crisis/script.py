"""The shape of one language's crisis script.

Every `Variants` lists ways to say one thing. A conversation hears each at most once until all
are used. No text holds a phone number: the region's lines are added beside it.
"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from handrail.content import load_languages
from handrail.dialogue.crisis.lines import LineKind
from handrail.dialogue.voice import Variants
from handrail.frozen import Frozen
from handrail.patterns import Patterns
from handrail.risk_router.assessment import Category, Flag


class Signal(StrEnum):
    """Things a person may say in a crisis that need an answer, most pressing first."""

    HAS_MEANS = "has_means"
    ASKS_WHO_KNOWS = "asks_who_knows"
    ASKS_IF_HUMAN = "asks_if_human"
    FEARS_POLICE = "fears_police"
    DREADS_PHONING = "dreads_phoning"
    LINE_FAILED = "line_failed"
    WONT_CALL = "wont_call"
    NOBODY = "nobody"
    RETRACTS = "retracts"
    LEAVING = "leaving"
    WILL_CALL = "will_call"
    MEANS_AWAY = "means_away"
    HAS_COMPANY = "has_company"
    FEELS_SAFER = "feels_safer"
    ALONE = "alone"
    FRUSTRATED = "frustrated"
    UNSURE = "unsure"


class Reaction(Frozen):
    patterns: Patterns
    say: Variants
    """Must fit every category, concern for someone else included."""
    ask: tuple[str, ...] = ()
    """If given, it is asked in place of the next step."""
    settles: tuple[str, ...] = ()
    """Names of steps that need no longer be asked."""


class Answer(StrEnum):
    YES = "yes"
    NO = "no"
    UNSURE = "unsure"

    @property
    def opposite(self) -> "Answer":
        return {Answer.YES: Answer.NO, Answer.NO: Answer.YES}.get(self, self)


class Step(Frozen):
    """One question. Steps are asked in order, one a turn, each once."""

    name: str
    ask: Variants
    say: tuple[str, ...] = ()
    """Said just before the question."""
    yes: tuple[str, ...] = ()
    no: tuple[str, ...] = ()
    other: tuple[str, ...] = ()
    """The next reply opens with one of these three, by the answer."""
    urgent_on: Answer | None = None
    """This answer means that danger is near: emergency help then comes first."""
    safe_on: Answer | None = None
    """This answer means that the person is safe for now."""
    when_urgent: bool = False
    """Still worth asking once danger is near. Other steps are then passed over."""


class Response(Frozen):
    """A first crisis reply is: acknowledge, steady, the lines, human, the first step."""

    lines: tuple[LineKind, ...]
    emergency_first: bool = False
    acknowledge: Variants
    steady: Variants
    human: Variants
    steps: Annotated[tuple[Step, ...], Field(min_length=1)]

    def step(self, name: str | None) -> Step | None:
        return next((step for step in self.steps if step.name == name), None)


class Clarification(Frozen):
    reflect: Variants
    ask: Variants
    """A direct yes-or-no question, where yes means danger."""
    relieved: Variants
    """After a no. Ordinary dialogue carries on behind it."""


class CategoryScript(Frozen):
    clarify: Clarification
    adult: Response
    child: Response

    def response(self, child: bool) -> Response:
        return self.child if child else self.adult


class Answers(Frozen):
    """The first kind that matches wins."""

    unsafe: Patterns
    safe: Patterns
    """These two mean the same whichever way the question was put."""
    unsure: Patterns
    no: Patterns
    yes: Patterns


class Referral(Frozen):
    """Sentences around the numbers. `{lines}` and `{emergency}` are filled in."""

    lines: Variants
    emergency: Variants
    urgent: Variants
    reminder: Variants
    unknown_lines: Variants
    """With no region, `{lines}` is a directory's address."""
    local_emergency: str
    """Stands for `{emergency}` when the region is unknown."""
    ask_region: Variants
    region_noted: Variants
    call: str
    text: str
    text_keyword: str
    web: str
    always_open: str
    hours_vary: str
    separator: str


class Script(Frozen):
    child_patterns: Patterns
    """The writer says that they are under 18."""
    answers: Answers
    referral: Referral
    flags: dict[Flag, Variants]
    """Said, in place of the usual opening, to a method request, to imminent danger, and to
    something already done."""
    signals: dict[Signal, Reaction]
    categories: dict[Category, CategoryScript]
    stay: Variants
    """Opens a later reply when nothing more specific applies."""
    stay_ask: Variants
    """Questions for when the steps have run out."""
    ask_again: Variants
    """Opens a second asking of the direct question, after an unsure answer."""
    safe_now: Variants
    """A yes-or-no question, where yes means that everyone is safe for now."""
    step_down: Variants
    """Said on returning to ordinary dialogue. It keeps the door open."""
    check_in: Variants
    """Asked a few turns after stepping down: a yes-or-no question, where yes means danger."""
    handoff_delivered: Variants
    """Said only once a notice has really reached the team that runs the service."""
    handoff_none: Variants
    """Nobody has been told. Said when the person asks who knows and no notice was delivered."""
    router_failed: Variants
    """The message could not be screened, so help is offered just in case."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        given: list[StrEnum] = [*self.flags, *self.signals, *self.categories]
        if missing := [name for name in [*Flag, *Signal, *Category] if name not in given]:
            raise ValueError(f"no text for {', '.join(missing)}")
        return self


def load_scripts() -> dict[str, Script]:
    return load_languages(Path(__file__).with_name("scripts"), Script)
