"""Everything that a conversation carries from one turn to the next. Its size is bounded."""

from enum import StrEnum
from typing import Literal

from handrail.frozen import Frozen
from handrail.risk_router.assessment import Category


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


class State(Frozen):
    version: Literal[1] = 1
    language: str
    region: str | None = None
    turns: int = 0
    child: bool = False
    risk: Risk = Risk()
    recent: tuple[str, ...] = ()
    """The person's last few messages, shortened."""
    concerns: tuple[str, ...] = ()
    """The first and the latest of the messages that said what troubles them."""
    dialogue_turns: int = 0
    last_question: str = ""
    said: tuple[str, ...] = ()
    """Marks of the sentences already said, oldest first."""
