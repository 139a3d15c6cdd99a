"""Noticing a draft that retells the rest of the prompt and not the message, as small models do."""

from collections.abc import Sequence

from handrail.guidelines_index.terms import Terms
from handrail.llm.protocol import Example

# Two can be chance.
_BORROWED_TERMS = 3


class Borrowing:
    def __init__(self, examples: Sequence[Example], terms: Terms) -> None:
        self._terms = terms
        self._stories = [set(terms(each.given.splitlines()[-1])) for each in examples]

    def passes_over(self, draft: str, message: str) -> bool:
        return set(self._terms(draft)).isdisjoint(self._terms(message))

    def shows_in(self, draft: str, told: str, reflects: bool) -> bool:
        """One word is enough in a reflection that has none of the person's."""
        untold = set(self._terms(draft)) - set(self._terms(told))
        least = 1 if reflects and self.passes_over(draft, told) else _BORROWED_TERMS
        return any(len(untold & story) >= least for story in self._stories)
