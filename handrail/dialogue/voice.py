"""Choosing among ways to say a thing, so that a conversation does not hear one twice."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import Field

from handrail import text

Variants = Annotated[tuple[str, ...], Field(min_length=1)]

_REMEMBERED_SENTENCES = 1000


class Voice:
    """Lives for one turn."""

    def __init__(self, said: Iterable[str], message: str) -> None:
        self._said = dict.fromkeys(said)
        # Starting at a place that depends on the message spreads the variants over conversations.
        self._offset = int(_mark(message), 16)

    @property
    def said(self) -> tuple[str, ...]:
        return tuple(self._said)[-_REMEMBERED_SENTENCES:]

    def is_new(self, wording: str) -> bool:
        return not any(_mark(sentence) in self._said for sentence in text.sentences(wording))

    def note(self, wording: str) -> str:
        for mark in map(_mark, text.sentences(wording)):
            self._said.pop(mark, None)
            self._said[mark] = None
        return wording

    def opening(self, openings: Sequence[str], attempt: int) -> str:
        """Words for a draft to begin with, which differ from one attempt to the next."""
        return openings[(self._offset + attempt) % len(openings)] if openings else ""

    def fresh(self, variants: Sequence[str], in_order: bool = False) -> str | None:
        """A variant not yet heard, if one is left."""
        start = 0 if in_order or not variants else self._offset % len(variants)
        unheard = filter(self.is_new, [*variants[start:], *variants[:start]])
        return next(map(self.note, unheard), None)

    def say(self, *choices: Sequence[str], in_order: bool = False) -> str:
        """From the first list with a variant left, or else the one heard longest ago."""
        for variants in choices:
            if wording := self.fresh(variants, in_order):
                return wording
        heard_at = {mark: place for place, mark in enumerate(self._said)}

        def last_heard(wording: str) -> int:
            return max(heard_at.get(_mark(sentence), -1) for sentence in text.sentences(wording))

        return self.note(min((each for variants in choices for each in variants), key=last_heard))


def _mark(sentence: str) -> str:
    return hashlib.sha256(" ".join(text.words(sentence)).encode()).hexdigest()[:10]
