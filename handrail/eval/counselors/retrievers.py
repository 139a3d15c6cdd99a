"""The TF-IDF baselines, which give the answer to the most similar training case."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from handrail import text
from handrail.digests import digest_value
from handrail.errors import InputError
from handrail.eval.case import Case, Response
from handrail.eval.metrics.wording import tokens

_ON_QUESTIONS = {"min_df": 1, "max_features": 50_000}
_ON_CHATS = {"min_df": 2, "max_features": 120_000, "sublinear_tf": True}


def _message(case: Case) -> str:
    return case.message


def _situation(case: Case) -> str:
    return case.situation or case.message


def _dialogue(case: Case) -> str:
    """The situation and the last two turns."""
    return " ".join([case.situation or "", *(x.text for x in case.history[-1:]), case.message])


def _topic(case: Case) -> object:
    return case.topics[:1]


def _emotion(case: Case) -> object:
    return case.emotion


@dataclass(frozen=True)
class Recipe:
    query: Callable[[Case], str] | None
    options: dict[str, Any]
    within: Callable[[Case], object] = lambda case: None
    votes: float = 0.0
    """The weight of upvotes, scaled from 0 to 1 within the group."""


RECIPES = {
    "global-tfidf": Recipe(_message, _ON_QUESTIONS),
    "topic-tfidf": Recipe(_message, _ON_QUESTIONS, _topic),
    "topic-upvote-tfidf": Recipe(_message, _ON_QUESTIONS, _topic, votes=0.02),
    "topic-template": Recipe(None, {}, _topic, votes=1.0),
    "prompt-tfidf": Recipe(_situation, _ON_CHATS),
    "dialogue-tfidf": Recipe(_dialogue, _ON_CHATS),
    "emotion-tfidf": Recipe(_dialogue, _ON_CHATS, _emotion),
    "random-emotion": Recipe(None, {}, _emotion),
}


def word_pairs(texts: Sequence[str], **options: Any) -> tuple[TfidfVectorizer, Any]:
    """TF-IDF over words and pairs of them, with a row for each text."""
    counter = TfidfVectorizer(ngram_range=(1, 2), preprocessor=_spaced, **options)
    try:
        return counter, counter.fit_transform(texts)
    except ValueError:
        raise InputError("The training data has too few words that recur.") from None


def _spaced(words: str) -> str:
    return " ".join(tokens(words)) if text.has_han(words) else words.lower()


class Retriever:
    def __init__(self, recipe: Recipe, cases: Sequence[Case]) -> None:
        """It learns from the training split, or from all if the data has no splits."""
        self._recipe = recipe
        self._pool = [x for x in cases if x.references and x.split in ("train", None)]
        if not self._pool:
            raise InputError("There are no answers to learn from. Name some with --train.")
        self._clients = np.array([each.client for each in self._pool])
        self._groups = np.array([repr(recipe.within(each)) for each in self._pool])
        self._votes = np.array([each.votes for each in self._pool], dtype=float)
        if recipe.query:
            queries = list(map(recipe.query, self._pool))
            self._counter, vectors = word_pairs(queries, **recipe.options)
            self._by_term = vectors.T.tocsr()

    def respond(self, case: Case) -> Response:
        """A case that was trained on never gets its own client's answer."""
        recipe = self._recipe
        allowed = (self._clients != case.client) | (case.split not in ("train", None))
        alike = allowed & (self._groups == repr(recipe.within(case)))
        places = np.flatnonzero(alike if alike.any() else allowed)
        if not len(places):
            return Response(id=case.id, reply="")
        votes = self._votes[places]
        scores = recipe.votes * (votes - votes.min()) / max(np.ptp(votes), 1)
        if recipe.query:
            query = self._counter.transform([recipe.query(case)])
            scores += (query @ self._by_term).toarray()[0, places]
        elif not recipe.votes:
            scores[int(digest_value(case.id), 16) % len(places)] = 1
        best = self._pool[places[scores.round(9).argmax()]]
        return Response(id=case.id, reply=best.references[0])
