"""Retrieval and the model both take a near subject for the same one: a family's objection to a
partner, say, for its rejection of a gay child. Some subjects are too much to presume."""

from handrail import text
from handrail.frozen import Frozen
from handrail.patterns import WordPatterns


class _Subject(Frozen):
    presume: WordPatterns
    told: WordPatterns


class Subjects(Frozen):
    subjects: dict[str, _Subject] = {}

    def presumed(self, answer: str, story: str) -> bool:
        said, told = text.fold(answer), text.fold(story)
        return any(
            x.presume.search(said) and not x.told.search(told) for x in self.subjects.values()
        )
