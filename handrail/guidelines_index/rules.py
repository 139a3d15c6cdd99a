"""What to leave out of documents, and what must never be said from them."""

from pathlib import Path
from typing import Self

from handrail import text
from handrail.content import load_languages
from handrail.frozen import Frozen
from handrail.guidelines_index.passage import Hazard
from handrail.patterns import WordPatterns


class LanguageRules(Frozen):
    stemmer: str | None = None
    stop_words: str
    skipped_headings: WordPatterns
    boilerplate: WordPatterns
    self_injury: WordPatterns
    means: WordPatterns
    """A method only where `self_injury` is the subject of the passage or its section."""
    hazards: dict[Hazard, WordPatterns]


class Rules:
    """Every language's rules apply to every document."""

    def __init__(self, languages: dict[str, LanguageRules]) -> None:
        self.languages = languages

    @classmethod
    def load(cls) -> Self:
        return cls(load_languages(Path(__file__).with_name("rules"), LanguageRules))

    def skips_section(self, heading: str) -> bool:
        name = text.fold(heading).strip("0123456789一二三四五六七八九十.、:—-() ")
        return any(rules.skipped_headings.fullmatch(name) for rules in self.languages.values())

    def is_boilerplate(self, paragraph: str) -> bool:
        folded = text.fold(paragraph)
        return any(rules.boilerplate.search(folded) for rules in self.languages.values())

    def hazards(self, passage: str, context: str) -> set[Hazard]:
        """`context` is the headings above the passage and the text just before it."""
        folded, around = text.fold(passage), text.fold(f"{context} {passage}")
        found = set()
        for rules in self.languages.values():
            found |= {hazard for hazard, pattern in rules.hazards.items() if pattern.search(folded)}
            if rules.means.search(folded) and rules.self_injury.search(around):
                found.add(Hazard.METHOD)
        return found
