"""Naive Bayes over words and pairs of words, which knows rare terms that the encoder blurs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from handrail import text
from handrail.llm.network import Floats

_BUCKETS = 2**18
_SMOOTHING = 0.004


@dataclass(frozen=True)
class Wording:
    """scikit-learn's own model would store a dense matrix of 100 MB."""

    idf: Floats
    counts: sparse.csr_matrix
    """A row for each hashed term, and a column for each answer."""

    @classmethod
    def fit(cls, texts: Sequence[str], answers: NDArray[np.bool_]) -> Self:
        terms = _terms(texts)
        idf = np.log((1 + len(texts)) / (1 + np.bincount(terms.indices, minlength=_BUCKETS))) + 1
        counts = normalize(terms.multiply(idf)).T @ sparse.csr_matrix(answers, dtype=np.float32)
        return cls.unpacked(cls(idf, counts.tocsr()).packed())

    def logits(self, texts: Sequence[str]) -> Floats:
        terms = normalize(_terms(texts).multiply(self.idf)).tocsr()
        used = np.unique(terms.indices)
        seen = terms[:, used] @ (self.counts[used] / _SMOOTHING).log1p()
        return np.asarray(seen - terms.sum(axis=1) @ self._log_totals, dtype=np.float32)

    @cached_property
    def _log_totals(self) -> Floats:
        return np.asarray(np.log(np.asarray(self.counts.sum(axis=0)) + _SMOOTHING * _BUCKETS))

    def packed(self) -> dict[str, Any]:
        found = self.counts.tocoo()
        return {
            "idf": self.idf.astype(np.float16),
            "counts": found.data.astype(np.float16),
            "count_terms": found.row,
            "count_answers": found.col.astype(np.int16),
        }

    @classmethod
    def unpacked(cls, kept: Mapping[str, Any]) -> Self:
        places = (kept["count_terms"], kept["count_answers"])
        shape = (_BUCKETS, kept["count_answers"].max() + 1)
        counts = sparse.csr_matrix((kept["counts"].astype(np.float32), places), shape)
        return cls(kept["idf"].astype(np.float32), counts)


def _terms(texts: Sequence[str]) -> sparse.csr_matrix:
    counter = HashingVectorizer(
        tokenizer=_stems,
        token_pattern=None,
        ngram_range=(1, 2),
        n_features=_BUCKETS,
        alternate_sign=False,
        binary=True,
        norm=None,
    )
    return counter.transform(texts)


def _stems(passage: str) -> list[str]:
    return [word[:5] for word in text.words(passage)]
