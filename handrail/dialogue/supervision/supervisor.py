"""Why a draft may not be said: its form, its words, the facts in it, and what it means."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from handrail import text
from handrail.content import load_languages
from handrail.dialogue.bank import Bank
from handrail.dialogue.drafting import load_prompts
from handrail.dialogue.presuming import Subjects
from handrail.dialogue.supervision.borrowing import Borrowing
from handrail.dialogue.supervision.critic import Critic, Fault
from handrail.dialogue.supervision.form import fault_of_form
from handrail.dialogue.turn import MoveKind
from handrail.frozen import Frozen
from handrail.guidelines_index.terms import Terms
from handrail.llm.embedder import Embedder
from handrail.patterns import Patterns, WordPatterns

_FAULTY = 0.6
# The critic suspects a mix-up in most faithful drafts that name two people.
_TRUST_IN_A_MIX_UP = 0.67
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]+(?: [A-Z][a-z]+)+")
_QUOTED = re.compile(r'"[^"]*"')
_OF_ITSELF = "speaks of itself"
_SAME_QUESTION = 0.85
_SAME_THOUGHT = 0.8


class Checks(Subjects):
    """Its subjects are details that small models like to add."""

    forbidden: dict[str, WordPatterns]
    """By the reason that is recorded."""
    unless_told: dict[str, WordPatterns]
    """Words that a reflection may take from the person, and no draft may bring up."""
    wondering: WordPatterns
    """Marks a sentence that asks or guesses, from which those words may not be taken."""
    approving: WordPatterns
    """Stopped for the rest of a talk in which a stance was taken."""
    closed_question: WordPatterns
    small_step: Patterns
    """How a drafted step must begin: with something that is safe to try in nearly any life."""
    risky_step: WordPatterns
    not_for_clients: WordPatterns
    """Marks a guideline sentence that is addressed to professionals, or leans on its page."""


class Context(Frozen):
    said: str
    """What the model was shown of the person's words."""
    latest: str = ""
    """The message to be reflected, if the model was shown more than that."""
    told: str = ""
    """All that is kept of the conversation."""
    people: tuple[str, ...] = ()
    guarded: bool = False
    asked: tuple[str, ...] = ()
    beside: tuple[str, ...] = ()
    """The drafts already accepted for this reply."""


@dataclass(frozen=True)
class Supervisor:
    language: str
    checks: Checks
    people: Mapping[str, re.Pattern[str]]
    borrowing: Borrowing
    critic: Critic
    embedder: Embedder

    def objection(self, kind: MoveKind, draft: str, context: Context) -> str | None:
        return (
            self.by_rules(kind, draft, context)
            or self.by_critic(kind, draft, context)
            or self._repeats(kind, draft, context)
        )

    def by_rules(self, kind: MoveKind, draft: str, context: Context) -> str | None:
        return (
            fault_of_form(draft, self.language)
            or self._wrong_kind(kind, text.fold(draft))
            or self._wrong_words(kind, draft, context)
            or self._wrong_step(kind, text.fold(draft))
        )

    def by_critic(self, kind: MoveKind, draft: str, context: Context) -> str | None:
        chances = self.critic.chances(context.said, draft)
        chances[Fault.MIXES_UP] *= _TRUST_IN_A_MIX_UP
        worst = max(chances, key=chances.__getitem__)
        return f"critic: {worst}" if sum(chances.values()) >= _FAULTY else None

    def may_quote(self, sentence: str) -> bool:
        folded = text.fold(sentence)
        unfit = "?" in folded or self.checks.not_for_clients.search(folded)
        return not (unfit or sentence[0].islower() or fault_of_form(sentence, self.language))

    def _wrong_kind(self, kind: MoveKind, draft: str) -> str | None:
        if kind is not MoveKind.ASK:
            return "a question out of place" if "?" in _own_words(kind, draft) else None
        if draft.count("?") != 1 or not draft.endswith("?"):
            return "not one question"
        return "closed question" if self.checks.closed_question.search(draft) else None

    def _wrong_step(self, kind: MoveKind, draft: str) -> str | None:
        if kind not in (MoveKind.PLAN, MoveKind.HELP):
            return None
        is_small = kind is MoveKind.HELP or self.checks.small_step.match(draft)
        is_safe = is_small and not self.checks.risky_step.search(draft)
        return None if is_safe else "not a small, safe step"

    def _wrong_words(self, kind: MoveKind, written: str, context: Context) -> str | None:
        draft, told = text.fold(written), text.fold(f"{context.told} {context.said}")
        for reason, pattern in self.checks.forbidden.items():
            if pattern.search(_own_words(kind, draft) if reason == _OF_ITSELF else draft):
                return reason
        if context.guarded and self.checks.approving.search(draft):
            return "may approve of harm"
        # Said back to someone who asks for a diagnosis, its name sounds like a yes.
        may_echo = kind is MoveKind.REFLECT and not context.guarded
        for reason, pattern in self.checks.unless_told.items():
            if not all(may_echo and self._is_stated(x[0], told) for x in pattern.finditer(draft)):
                return reason
        for name, person in self.people.items():
            if person.search(draft) and name not in context.people and not person.search(told):
                return "invented person"
        if kind is not MoveKind.PLAN and self.checks.presumed(draft, told):
            return "invented detail"
        if set(re.findall(r"\d+", draft)) - set(re.findall(r"\d+", told)):
            return "invented number"
        if any(name.lower() not in told for name in _NAME.findall(written)):
            return "invented name"
        if self.borrowing.shows_in(draft, told, reflects=kind is MoveKind.REFLECT):
            return "borrowed from an example"
        latest = context.latest if kind is MoveKind.REFLECT else ""
        if latest and self.borrowing.passes_over(draft, latest):
            return "passes over the message"
        if " ".join(text.words(draft)) in " ".join(text.words(told)):
            return "parrots the message"
        return None

    def _is_stated(self, word: str, told: str) -> bool:
        """The person used it, and never in a question or a guess."""
        guesses = filter(self.checks.wondering.search, text.sentences(told))
        return word in told and word not in " ".join(guesses)

    def _repeats(self, kind: MoveKind, draft: str, context: Context) -> str | None:
        asking = kind is MoveKind.ASK
        others = context.asked if asking else context.beside
        if not others:
            return None
        vector = self.embedder.embed([draft])[0]
        likeness = max(float(self.embedder.embed([each])[0] @ vector) for each in others)
        if likeness < (_SAME_QUESTION if asking else _SAME_THOUGHT):
            return None
        return "asked before" if asking else "says the same twice"


def _own_words(kind: MoveKind, draft: str) -> str:
    """A step may quote words for the person to say."""
    return _QUOTED.sub("", draft) if kind is MoveKind.PLAN else draft


def load_supervisors(
    banks: Mapping[str, Bank], embedder: Embedder, terms: Terms
) -> dict[str, Supervisor]:
    checks = load_languages(Path(__file__).with_name("checks"), Checks)
    prompts, critic = load_prompts(), Critic.load(embedder)
    return {
        code: Supervisor(
            code,
            checks[code],
            bank.notes.people,
            Borrowing(prompts[code].examples, terms),
            critic,
            embedder,
        )
        for code, bank in banks.items()
    }
