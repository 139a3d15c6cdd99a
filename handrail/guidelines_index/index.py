"""One version of the index, in memory: FAISS for meaning and BM25 for words."""

from collections.abc import Iterable, Mapping

import faiss
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from handrail.guidelines_index.formats import Shard
from handrail.guidelines_index.passage import Passage
from handrail.llm.embedder import Vectors

# The customary BM25 constants.
_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75


class Index:
    """Holds only the passages that are fit to be said, so no search can return another."""

    def __init__(self, version: str, shards: Iterable[Shard]) -> None:
        self.version = version
        self.passages: list[Passage] = []
        self.documents: list[int] = []
        """For each passage, the number of its document."""
        self.sizes: list[int] = []
        """For each document, its count of passages."""
        self._dense: faiss.IndexFlatIP | None = None
        self._columns: dict[str, int] = {}
        postings: list[NDArray[np.int32]] = []
        for shard in shards:
            fit = [place for place, passage in enumerate(shard.passages) if not passage.hazards]
            self._dense = self._dense or faiss.IndexFlatIP(shard.vectors.shape[1])
            self._dense.add(shard.vectors[fit])
            self.passages += [shard.passages[place] for place in fit]
            self.documents += [len(self.sizes)] * len(fit)
            self.sizes.append(len(fit))
            postings += [self._number(shard.terms[place].split()) for place in fit]
        self._weights = _bm25_weights(postings, len(self._columns))

    def nearest(self, query: Vectors, count: int) -> list[int]:
        """The places of the passages nearest to one vector."""
        if not self._dense or not self.passages:
            return []
        _, places = self._dense.search(query[None, :], min(count, len(self.passages)))
        return [int(place) for place in places[0]]

    def vectors(self, places: list[int]) -> Vectors:
        assert self._dense
        return np.asarray(self._dense.reconstruct_batch(places))

    def bm25(self, terms: Mapping[str, float]) -> NDArray[np.float64]:
        """Every passage's score for weighted query terms."""
        known = sorted(term for term in terms if term in self._columns)
        chosen = self._weights[:, [self._columns[term] for term in known]]
        return np.asarray(chosen @ np.array([terms[term] for term in known], dtype=np.float64))

    def _number(self, terms: list[str]) -> NDArray[np.int32]:
        columns = self._columns
        return np.array([columns.setdefault(term, len(columns)) for term in terms], dtype=np.int32)


def _bm25_weights(postings: list[NDArray[np.int32]], vocabulary: int) -> sparse.csc_array:
    """Scaled so that a term found in one passage alone counts about 1, at any size of index."""
    total = len(postings)
    if not vocabulary:
        return sparse.csc_array((total, 0))
    lengths = np.array([len(terms) for terms in postings])
    rows = np.repeat(np.arange(total, dtype=np.int32), lengths)
    ones = np.ones(len(rows), dtype=np.float32)
    weights = sparse.csc_array((ones, (rows, np.concatenate(postings))), shape=(total, vocabulary))
    spread = np.diff(weights.indptr)
    rarity = np.log1p((total - spread + 0.5) / (spread + 0.5)) / np.log1p((total + 0.5) / 1.5)
    damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths / lengths.mean())
    saturated = weights.data * (_SATURATION + 1) / (weights.data + damping[weights.indices])
    weights.data = (saturated * np.repeat(rarity, spread)).astype(np.float32)
    return weights
