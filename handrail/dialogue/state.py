"""Everything that a conversation carries from one turn to the next. Its size is bounded."""

from enum import StrEnum
from typing import Literal, Self

from handrail.dialogue.memory import Memory
from handrail.frozen import Frozen
from handrail.risk_router.assessment import Category

DEFAULT_PROTOCOL = "supportive"
CHECK_IN_AFTER = 4
"""Turns of ordinary dialogue after a crisis."""


class Phase(StrEnum):
    CALM = "calm"
    ASKED = "asked"
    """A direct question about danger waits for its answer."""
    CRISIS = "crisis"
    WATCH = "watch"
    """Back in ordinary dialogue after a crisis."""


class Risk(Frozen):
    phase: Phase = Phase.CALM
    category: Category | None = None
    turns: int = 0
    """Spent in this phase."""
    urgent: bool = False
    safe: bool = False
    """The person has said that they are safe for now."""
    calm_turns: int = 0
    """Messages in a row that showed no danger."""
    awaiting: str | None = None
    """The name of the step that was asked last."""
    steps_done: tuple[str, ...] = ()
    answered: tuple[Category, ...] = ()
    """Categories whose opening has been given in this crisis."""
    had_crisis: bool = False
    denied_score: float | None = None
    """The score of the message that led to a question which was then answered with no."""
    handoff_told: bool = False
    unmet: bool = False
    """The danger was shown in a history held elsewhere, and handrail has not responded to it."""

    def for_next_session(self) -> "Risk":
        """After a crisis, or a question about danger left open, the next session checks in."""
        if self.phase is Phase.CALM:
            return Risk(had_crisis=self.had_crisis)
        return Risk(
            phase=Phase.WATCH,
            category=self.category,
            turns=CHECK_IN_AFTER,
            had_crisis=self.had_crisis,
        )


class Course(Frozen):
    protocol: str = DEFAULT_PROTOCOL
    place: int = 0
    """Every step before this one is behind."""
    asked: bool = False
    """The step at `place` waits for its answer."""
    asked_before: bool = False
    followed: bool = False
    """The last reply followed the person's lead, and took no step."""
    listened: int = 0
    """Replies in a row that asked nothing."""


class State(Frozen):
    version: Literal[1] = 1
    language: str
    region: str | None = None
    turns: int = 0
    child: bool = False
    taken_over: bool = False
    """The last exchange was held elsewhere, so the person may not know that this is an AI."""
    risk: Risk = Risk()
    recent: tuple[str, ...] = ()
    """The person's last few messages, shortened."""
    memory: Memory = Memory()
    course: Course = Course()
    postponed: str = ""
    """A story that got a question about danger, to be answered if there is none."""
    just_validated: bool = False
    last_question: str = ""
    questions: tuple[str, ...] = ()
    """The latest that were asked."""
    said: tuple[str, ...] = ()
    """Marks of the sentences already said, oldest first."""

    def continuing(self, earlier: "State") -> Self:
        """This opening state, with what should outlast an earlier session."""
        return self.but(
            region=self.region or earlier.region,
            child=earlier.child,
            risk=earlier.risk.for_next_session(),
            memory=earlier.memory.for_next_session(),
        )
