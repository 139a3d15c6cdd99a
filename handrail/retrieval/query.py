"""What is searched for: the person's concern across the conversation."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handrail import text
from handrail.guidelines_index.rules import Rules
from handrail.guidelines_index.terms import Terms
from handrail.listening.ear import Ear
from handrail.llm.embedder import Embedder, Vectors
from handrail.retrieval.concerns import Textbook

# A message of this many words counts as much as the concerns before it, and a longer one more.
_SELF_SUFFICIENT_WORDS = 9


@dataclass(frozen=True)
class Query:
    language: str
    vector: Vectors
    terms: dict[str, float]
    textbook_vector: Vectors
    textbook_terms: dict[str, float]
    off_topic: float
    """The chance that even its most concern-like part is no concern."""


class QueryMaker:
    def __init__(self, embedder: Embedder, ear: Ear) -> None:
        self._embedder = embedder
        self._ear = ear
        self._terms = Terms(Rules.load())
        self._textbook = Textbook(embedder, self._terms)

    def __call__(self, message: str, language: str, earlier: Sequence[str] = ()) -> Query:
        """`earlier` holds the concerns already told, which give a short answer its meaning."""
        now, before = self._ear.hear(message), [self._ear.hear(each)[0] for each in earlier]
        heard = [*now, *before]
        vectors = np.vstack([self._embedder.embed([each.text]) for each in heard])
        known = [self._textbook.wording(each, language) for each in heard]
        shares = np.array([each.weight for each in now])
        own = 0.1 + (text.length(message) / _SELF_SUFFICIENT_WORDS) ** 1.5
        weights = np.array(
            [*(own * shares / shares.sum()), *(1 / len(earlier) for _ in earlier)], dtype=np.float32
        )
        weights /= weights.sum()
        return Query(
            language=language,
            vector=_unit(weights @ vectors),
            terms=_mixed(weights, [dict.fromkeys(self._terms(x.text), 1.0) for x in heard]),
            textbook_vector=weights @ np.array([each.vector for each in known]),
            textbook_terms=_mixed(weights, [each.terms for each in known]),
            off_topic=1 - max(each.concerned for each in heard),
        )


def _mixed(weights: Vectors, bags: Sequence[dict[str, float]]) -> dict[str, float]:
    mixed: defaultdict[str, float] = defaultdict(float)
    for weight, bag in zip(weights, bags, strict=True):
        for term, share in bag.items():
            mixed[term] += float(weight) * share
    return dict(mixed)


def _unit(vector: Vectors) -> Vectors:
    return vector / np.linalg.norm(vector)
