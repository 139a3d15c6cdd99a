"""Worked exchanges, and finding those in which someone was placed as this person is."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from handrail.content import load_file
from handrail.dialogue.turn import MoveKind
from handrail.frozen import Frozen
from handrail.guidelines_index.terms import Terms
from handrail.llm.embedder import Embedder
from handrail.tables import read_rows

_FOLDER = Path(__file__).with_name("exchanges")
_REFLECTIONS, _NEARER_UNJUDGED = 3, 0.1


class Weights(Frozen):
    """Fitted for a language's embedder."""

    said: float
    about: float
    words: float
    base: float
    topic_bar: float
    passage_bar: float
    reflection_bar: float


class Exchange(Frozen):
    said: str
    about: str
    """The situation in which its moves suit anyone."""
    cues: str
    """Other words in which people tell of it."""
    moves: dict[MoveKind, str]


class Reflection(Frozen):
    """For talk about change. It adds the meaning beneath what was said, as a small model cannot."""

    said: str
    reflection: str


@dataclass(frozen=True)
class Match:
    exchange: Exchange
    grade: float
    """How well it is expected to answer, from 0 to 3."""


def read_exchanges(language: str) -> list[Exchange]:
    """Model-written."""
    paths = sorted((_FOLDER / language).glob("*.jsonl"))
    rows = (row.fields for path in paths for row in read_rows(path, ["said"]))
    return [
        Exchange(
            **{name: x[name] for name in ("said", "about", "cues")},
            moves={kind: x[kind] for kind in MoveKind if x.get(kind)},
        )
        for x in rows
    ]


class Casebook:
    def __init__(self, language: str, embedder: Embedder, terms: Terms) -> None:
        self.weights = weights = load_file(_FOLDER / f"{language}.toml", Weights)
        self._exchanges = exchanges = read_exchanges(language)
        self._embedder = embedder
        said = embedder.embed_content([x.said for x in exchanges], "exchanges")
        about = embedder.embed_content([x.about for x in exchanges], "situations")
        self._meanings = weights.said * said + weights.about * about
        self._counter = TfidfVectorizer(analyzer=terms, sublinear_tf=True)
        self._words = self._counter.fit_transform(map(_wording, exchanges))
        rows = read_rows(_FOLDER / language / "reflections.tsv", Reflection.model_fields)
        self._reflections = [row.parse(Reflection) for row in rows]
        self._reflected = embedder.embed_content([x.said for x in self._reflections], "reflections")

    def nearest(self, message: str, count: int) -> list[Match]:
        shared = (self._words @ self._counter.transform([message]).T).toarray()[:, 0]
        meant = self._meanings @ self._embedder.embed([message])[0]
        grades = (meant + self.weights.words * shared + self.weights.base).round(3)
        best = np.argsort(-grades, kind="stable")[:count]
        return [Match(self._exchanges[place], float(grades[place])) for place in best]

    def reflections(self, message: str, are_judged: bool) -> list[Reflection]:
        """Those that may fit, nearest first."""
        near = (self._reflected @ self._embedder.embed([message])[0]).round(3)
        best = np.argsort(-near, kind="stable")[:_REFLECTIONS]
        bar = self.weights.reflection_bar + (0 if are_judged else _NEARER_UNJUDGED)
        return [self._reflections[place] for place in best if near[place] >= bar]

    def likeness(self, message: str, answer: str) -> float:
        return float(self._embedder.embed([message])[0] @ self._embedder.embed([answer])[0])


def _wording(exchange: Exchange) -> str:
    advice = (exchange.moves.get(kind, "") for kind in (MoveKind.INFORM, MoveKind.PLAN))
    return " ".join([exchange.said, exchange.about, exchange.about, exchange.cues, *advice])
