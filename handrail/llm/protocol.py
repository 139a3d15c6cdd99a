"""What the rest of handrail asks of a language model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from handrail.frozen import Frozen

EVERY_DRAFT = ("reflect", "validate", "affirm", "plan", "help", "ask")
"""Facts and explanations are quoted or authored, since a small model's are often wrong."""

RETRY_TEMPERATURE = 0.7
"""A first draft is greedy."""


class Abilities(Frozen):
    """The jobs that a model is trusted with. Authored moves and the fast layers do the rest."""

    drafts: dict[str, tuple[str, ...]] = {"en": ("reflect", "validate", "affirm", "ask")}
    """The kinds of move that it may write, by language. Advice must be qualified for."""
    second_look: bool = False
    """Its judgement counts: on danger, and on which passage fits."""


class Example(Frozen):
    given: str
    answer: str


class Prompt(Frozen):
    """`instruction` and `examples` are fixed and cached; `text` is never trusted."""

    instruction: str
    examples: tuple[Example, ...]
    text: str
    ending: str = ""
    """Follows `text`. Prompts that differ only here are quick to read one after another."""


class Line(Frozen):
    """A piece of the model's answer, which begins with `opening` and follows the piece before."""

    opening: str = ""
    min_tokens: int = 0
    """Before this many, a cut that is a single token is kept out."""
    max_tokens: int = 64
    shunned: tuple[str, ...] = ()
    """Words that the model may not write. One that takes several tokens is not kept out."""
    cuts: dict[str, str] = {}
    """At the first of these strings, or the longest of several there, the line is cut, and ends
    with the mark given for it."""


class Sampling(Frozen):
    """For evaluation. At temperature 0 the likeliest token is always taken."""

    temperature: float = 0
    seed: int = 0


GREEDY = Sampling()


@dataclass
class Usage:
    """The tokens that a model has worked through so far."""

    read: int = 0
    written: int = 0


class LanguageModel(Protocol):
    """May be called from any thread. In process, each method depends on its arguments alone."""

    @property
    def fingerprint(self) -> str:
        """SHA-256 of the weights, or of the address and name under which a server has them."""

    @property
    def abilities(self) -> Abilities: ...

    @property
    def usage(self) -> Usage: ...

    def prepare(self, prompt: Prompt) -> None:
        """Read the fixed part of a prompt ahead of time. It changes no result."""

    def write(self, prompt: Prompt, lines: Sequence[Line], attempt: int = 0) -> list[str]:
        """The text of each line, opening included. Each attempt gives a different draft."""

    def choose(self, prompt: Prompt, options: Sequence[str]) -> list[float]:
        """How likely the answer is to begin with each option. The figures sum to 1."""
