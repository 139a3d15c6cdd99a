"""Notices, the names of regions, and what is said in a language that handrail does not cover."""

from pathlib import Path
from typing import Self

from handrail import text
from handrail.content import load_file, load_languages
from handrail.frozen import Frozen
from handrail.patterns import Patterns, WordPatterns
from handrail.risk_router.assessment import Category

_FOLDER = Path(__file__).with_name("phrases")
_BARE_ANSWER_WORDS = 4


class Phrases(Frozen):
    notice: str
    lives_in: WordPatterns
    """Stands just before a place where the writer is."""
    bare_lead: Patterns
    """May stand before a place that is the whole answer."""
    asking: Patterns
    """Marks a sentence of another counselor's as a question."""
    asks_if_safe: Patterns
    asks_about: dict[Category, Patterns]
    """In such a question, to which a yes then means danger."""
    regions: dict[str, WordPatterns]


class Uncovered(Frozen):
    notice: str
    """In English, for every such language."""
    local: dict[str, str]


class Phrasebook:
    def __init__(self, languages: dict[str, Phrases], uncovered: Uncovered) -> None:
        self.languages = languages
        self.uncovered = uncovered

    @classmethod
    def load(cls) -> Self:
        uncovered = load_file(_FOLDER.with_name("uncovered.toml"), Uncovered)
        return cls(load_languages(_FOLDER, Phrases), uncovered)

    def danger_asked_about(self, reply: str) -> Category | None:
        named = (x for phrases in self.languages.values() for x in phrases.asks_about.items())
        questions = self._questions(reply)
        return next((category for category, x in named if x.search(questions)), None)

    def asks_if_safe(self, reply: str) -> bool:
        return any(x.asks_if_safe.search(self._questions(reply)) for x in self.languages.values())

    def region_in(self, message: str, asked: bool) -> str | None:
        """Where the writer says that they are. A place that is only mentioned does not count."""
        folded = text.fold(message)
        bare = asked and text.length(folded) <= _BARE_ANSWER_WORDS
        for phrases in self.languages.values():
            starts = [lead.end() for lead in phrases.lives_in.finditer(folded)]
            starts += [lead.end()] if bare and (lead := phrases.bare_lead.match(folded)) else []
            after = [folded[start:].lstrip() for start in starts]
            for region, names in phrases.regions.items():
                if any(map(names.match, after)):
                    return region
        return None

    def _questions(self, reply: str) -> str:
        marks = [each.asking for each in self.languages.values()]
        said = text.sentences(text.fold(reply))
        return " ".join(x for x in said if any(mark.search(x) for mark in marks))
