"""Noticing a draft that tells the story of the prompt's examples, as small models do."""

from collections.abc import Sequence

from handrail.guidelines_index.terms import Terms
from handrail.llm.protocol import Example

# Two can be chance.
_BORROWED_TERMS = 3


class Borrowing:
    def __init__(self, examples: Sequence[Example], terms: Terms) -> None:
        self._terms = terms
        self._stories = [set(terms(each.given.splitlines()[-1])) for each in examples]

    def shows_in(self, draft: str, told: str) -> bool:
        untold = set(self._terms(draft)) - set(self._terms(told))
        return any(len(untold & story) >= _BORROWED_TERMS for story in self._stories)
