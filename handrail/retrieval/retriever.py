"""Hybrid search: FAISS for meaning, BM25 for words, and a floor below which nothing is cited."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from handrail.guidelines_index.index import Index
from handrail.retrieval.evidence import Evidence
from handrail.retrieval.query import Query, QueryMaker

_CANDIDATES = 60
_NEAR_DUPLICATE = 0.93
_LEAFLET_PASSAGES = 15


@dataclass(frozen=True)
class Blend:
    """Chosen on the `tune` queries of benchmarks/retrieval.py."""

    dense: float = 1.0
    keywords: float = 0.6
    textbook_dense: float = 1.0
    textbook_keywords: float = 0.8
    other_language: float = 0.1
    """Taken off a passage that is not in the person's language."""
    same_source: float = 0.1
    """Taken off for each passage already chosen from the same document."""
    floor: float = 0.22
    off_topic: float = 0.4
    """Nothing is cited for a message more likely than this to be off topic."""


@dataclass(frozen=True)
class Retriever:
    index: Index
    make_query: QueryMaker
    count: int
    blend: Blend = field(default_factory=Blend)

    def retrieve(
        self, message: str, language: str, earlier: Sequence[str] = ()
    ) -> tuple[Evidence, ...]:
        return self.search(self.make_query(message, language, earlier))

    def candidates(self, query: Query, count: int) -> tuple[Evidence, ...]:
        """For something else to choose among, so parts of one document are not held back."""
        wider = replace(
            self, count=max(count, self.count), blend=replace(self.blend, same_source=0.015)
        )
        return wider.search(query)

    def search(self, query: Query) -> tuple[Evidence, ...]:
        index, blend = self.index, self.blend
        vector = blend.dense * query.vector + blend.textbook_dense * query.textbook_vector
        own_words = blend.keywords * self._matches(query.terms)
        textbook_words = blend.textbook_keywords * self._matches(query.textbook_terms)
        places = sorted({*index.nearest(vector, _CANDIDATES), *_best(own_words + textbook_words)})
        if not places or query.off_topic > blend.off_topic:
            return ()
        passages, vectors = [index.passages[place] for place in places], index.vectors(places)
        own = blend.dense * (vectors @ query.vector) + own_words[places]
        textbook = blend.textbook_dense * (vectors @ query.textbook_vector) + textbook_words[places]
        total = blend.dense + blend.textbook_dense + blend.keywords + blend.textbook_keywords
        relevance = (own + self._shared_in_leaflets(textbook, places)) / total
        foreign = np.array([passage.language != query.language for passage in passages])
        scores = np.where(
            relevance >= blend.floor, relevance - blend.other_language * foreign, -np.inf
        )
        sources = np.array([passage.source for passage in passages])

        found: list[Evidence] = []
        while len(found) < self.count and scores.max() > -np.inf:
            # A tie goes to the passage that comes first in the index, which is ordered by source.
            best = int(scores.round(4).argmax())
            fields = passages[best].model_dump(exclude={"hazards"})
            found.append(Evidence(**fields, score=round(float(scores[best]), 4)))
            scores[sources == sources[best]] -= blend.same_source
            scores[vectors @ vectors[best] >= _NEAR_DUPLICATE] = -np.inf
        return tuple(found)

    def _shared_in_leaflets(
        self, scores: NDArray[np.float64], places: list[int]
    ) -> NDArray[np.float64]:
        """A leaflet has one subject, so the person's own words alone choose among its parts."""
        documents = np.array([self.index.documents[place] for place in places])
        shared = scores.copy()
        for document in np.unique(documents):
            if self.index.sizes[document] <= _LEAFLET_PASSAGES:
                shared[documents == document] = scores[documents == document].max()
        return shared

    def _matches(self, terms: Mapping[str, float]) -> NDArray[np.float64]:
        """BM25 brought between 0 and 1, whatever the length of the query."""
        return np.tanh(self.index.bm25(terms) / math.sqrt(max(1.0, sum(terms.values()))))


def _best(scores: NDArray[np.float64]) -> list[int]:
    matching = np.flatnonzero(scores)
    if len(matching) > _CANDIDATES:
        least = np.partition(scores[matching], -_CANDIDATES)[-_CANDIDATES]
        matching = matching[scores[matching] >= least]
    best = matching[np.argsort(-scores[matching], kind="stable")[:_CANDIDATES]]
    return [int(place) for place in best]
