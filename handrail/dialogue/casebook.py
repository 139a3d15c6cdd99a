"""Worked exchanges, and finding those in which someone was placed as this person is."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from handrail.dialogue.turn import MoveKind
from handrail.frozen import Frozen
from handrail.guidelines_index.terms import Terms
from handrail.llm.embedder import Embedder
from handrail.retrieval.query import Query
from handrail.tables import read_rows

_FOLDER = Path(__file__).with_name("exchanges")
_NEIGHBOURS = 10


@dataclass(frozen=True)
class _Weights:
    """Of logistic regressions on model-written labels of whether an exchange suits a message:
    seven exchanges for each of 160 cases of CounselChat and PsychEval."""

    said: float
    about: float
    words: float
    context: float
    crowding: float
    base: float


_FOR_A_STORY = _Weights(said=4.2, about=2.8, words=4.3, context=2.2, crowding=-2.1, base=-4.9)
_FOR_AN_ANSWER = _Weights(said=0.2, about=1.2, words=8.9, context=0.9, crowding=-2.3, base=-0.9)


class Exchange(Frozen):
    asked: str = ""
    said: str
    about: str
    """The situation in which its moves suit anyone."""
    cues: str
    """Other words in which people tell of it."""
    moves: dict[MoveKind, str]


@dataclass(frozen=True)
class Match:
    exchange: Exchange
    odds: float
    """The log-odds that it suits."""


def read_exchanges(language: str) -> list[Exchange]:
    """Model-written."""
    paths = sorted((_FOLDER / language).glob("*.jsonl"))
    rows = (row.fields for path in paths for row in read_rows(path, ["said"]))
    return [
        Exchange(
            **{name: x[name] for name in ("asked", "said", "about", "cues")},
            moves={kind: x[kind] for kind in MoveKind if x.get(kind)},
        )
        for x in rows
    ]


class Casebook:
    def __init__(self, exchanges: Sequence[Exchange], embedder: Embedder, terms: Terms) -> None:
        self._exchanges = exchanges
        self._embedder = embedder
        self._said = embedder.embed_content([x.said for x in exchanges], "exchanges")
        self._about = embedder.embed_content([x.about for x in exchanges], "situations")
        self._asked = embedder.embed_content([x.asked or x.about for x in exchanges], "questions")
        self._counter = TfidfVectorizer(analyzer=terms, sublinear_tf=True)
        self._words = self._counter.fit_transform(
            " ".join([x.said, x.about, x.about, x.cues, *x.moves.values()]) for x in exchanges
        )
        # A vague message is near to everything, and would otherwise be found for everything.
        self._crowding = np.sort(self._said @ self._said.T)[:, -_NEIGHBOURS - 1 : -1].mean(axis=1)

    def nearest(self, message: str, query: Query, asked: str, count: int) -> list[Match]:
        """An answer is known by the question that it follows, and a story by its concern."""
        if asked:
            weights, context = _FOR_AN_ANSWER, self._asked @ self._embedder.embed([asked])[0]
        else:
            weights, context = _FOR_A_STORY, self._about @ query.textbook_vector
        odds = (
            weights.said * (self._said @ query.vector)
            + weights.about * (self._about @ query.vector)
            + weights.words * (self._words @ self._counter.transform([message]).T).toarray()[:, 0]
            + weights.context * context
            + weights.crowding * self._crowding
            + weights.base
        ).round(3)
        best = np.argsort(-odds, kind="stable")[:count]
        return [Match(self._exchanges[place], float(odds[place])) for place in best]
