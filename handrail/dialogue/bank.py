"""Authored moves, by topic, feeling and stance, with the cues by which each is recognised."""

from pathlib import Path

from pydantic import Field

from handrail.content import load_languages
from handrail.dialogue.voice import Variants
from handrail.frozen import Frozen
from handrail.patterns import NEVER, WordPatterns


class General(Frozen):
    reflect: Variants
    validation: Variants = Field(alias="validate")
    ask: Variants


class Feeling(Frozen):
    words: WordPatterns
    validation: Variants = Field(alias="validate")


class Topic(General):
    cues: Variants


class Stance(Frozen):
    """A subject on which a small model's smooth words do harm, so it is not asked."""

    cues: Variants
    words: WordPatterns = NEVER
    is_request: bool = False
    """It is something said to handrail, which a long story resembles only by chance."""
    reflect: Variants
    inform: Variants
    ask: Variants


class Intent(Frozen):
    """A message that is no concern of the person's: a greeting, a question about handrail."""

    cues: Variants
    say: Variants
    ask: tuple[str, ...]


class Bank(Frozen):
    general: General
    feelings: dict[str, Feeling]
    topics: dict[str, Topic]
    stances: dict[str, Stance]
    intents: dict[str, Intent]


def load_banks() -> dict[str, Bank]:
    return load_languages(Path(__file__).with_name("moves"), Bank)
