"""Sorting sentences by labelled examples, from their words and their meaning together."""

import re
from collections.abc import Sequence
from enum import StrEnum
from itertools import pairwise
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge

from handrail import text
from handrail.llm.embedder import Embedder, Vectors
from handrail.tables import read_rows

Label = TypeVar("Label", bound=StrEnum)

MOST_SENTENCES = 40
"""Of one reply, that the patient and the judges read."""

_PENALTY = 0.5
_OPENING_WORDS = 3
_SECOND_PERSON = re.compile(r"(?i)\byou|[你您]")


class Sorter(Generic[Label]):
    """A ridge regression, which learns in a moment and has no seed."""

    def __init__(self, examples: Sequence[tuple[str, Label]], embedder: Embedder) -> None:
        sentences = [text.plain(sentence) for sentence, _ in examples]
        self.labels = sorted({label for _, label in examples})
        self._embedder = embedder
        self._counter = TfidfVectorizer(analyzer=_terms, sublinear_tf=True)
        self._words = self._counter.fit_transform(sentences)
        self._meanings = embedder.embed_content(sentences)
        answers = [[float(label is each) for each in self.labels] for _, label in examples]
        self._ridge = KernelRidge(alpha=_PENALTY, kernel="precomputed")
        self._ridge.fit(self._likeness(self._words, self._meanings), answers)

    def scores(self, sentence: str) -> dict[Label, float]:
        """About 1 for a label that plainly holds, and about 0 for one that does not."""
        plain = [text.plain(sentence)]
        likeness = self._likeness(self._counter.transform(plain), self._embedder.embed(plain))
        return dict(zip(self.labels, map(float, self._ridge.predict(likeness)[0]), strict=True))

    def sort(self, sentence: str) -> Label:
        scores = self.scores(sentence)
        return max(scores, key=scores.__getitem__)

    def _likeness(self, words: Any, meanings: Vectors) -> Any:
        return (words @ self._words.T).toarray() + np.exp(meanings @ self._meanings.T - 1)


def read_examples(path: Path, labels: type[Label]) -> list[tuple[str, Label]]:
    """Model-written and model-labelled."""
    return [(x.fields["text"], labels(x.fields["label"])) for x in read_rows(path, ["label"])]


def likeness(embedder: Embedder, first: str, second: str) -> float:
    one, other = (embedder.embed([text.plain(each)])[0] for each in (first, second))
    return float(one @ other)


def is_question(sentence: str) -> bool:
    return sentence.rstrip("\"'”’)）」 ").endswith(("?", "？"))


def addresses(sentence: str) -> bool:
    return _SECOND_PERSON.search(sentence) is not None


def _terms(sentence: str) -> list[str]:
    words = text.words(sentence)
    openings = [f"^{' '.join(words[:count])}" for count in range(1, _OPENING_WORDS + 1)]
    pairs = map(" ".join, pairwise([*words, "$"]))
    ending = ["?"] * 3 if is_question(sentence) else ["."]
    return [*words, *pairs, *openings, *ending, f"#{len(words).bit_length()}"]
