"""Which kind of answer was given, from its words and those of the question before it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier

from handrail import text
from handrail.tables import read_rows

_FOLDER = Path(__file__).with_name("answers")
# Chosen on 240 PsychEval turns with model-written labels.
_RIDGE, _EARS_SAY = 2.0, 0.1


class AnswerSorter:
    """It learns from model-written pairs as it is made, which takes about a second."""

    def __init__(self, language: str) -> None:
        rows = [x.fields for x in read_rows(_FOLDER / f"{language}.tsv", ["telling"])]
        self._counters = {part: word_counter() for part in ("asked", "said")}
        counts = [x.fit_transform(row[part] for row in rows) for part, x in self._counters.items()]
        self._model = RidgeClassifier(alpha=_RIDGE, fit_intercept=False, solver="cholesky")
        self._model.fit(sparse.hstack(counts).tocsr(), [row["telling"] for row in rows])
        self.kinds: Sequence[str] = self._model.classes_.tolist()

    def sort(self, asked: str, said: str, heard: Mapping[str, float]) -> str:
        """`heard` holds the ear's chance for each kind that the answer may be."""
        parts = zip(self._counters.values(), (asked, said), strict=True)
        counts = sparse.hstack([counter.transform([words]) for counter, words in parts])
        scores = dict(zip(self.kinds, np.ravel(self._model.decision_function(counts)), strict=True))
        return max(heard, key=lambda kind: round(scores[kind] + _EARS_SAY * heard[kind], 6))


def word_counter() -> TfidfVectorizer:
    return TfidfVectorizer(
        tokenizer=_words, token_pattern=None, ngram_range=(1, 2), sublinear_tf=True
    )


def _words(passage: str) -> list[str]:
    return text.words(re.sub(r"\d+", "0", passage))
