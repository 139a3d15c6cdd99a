"""The TF-IDF layer: word and character n-grams under a linear model trained by SGD.

N-grams are hashed, so the weights hold no text of what they were trained on.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.preprocessing import normalize

from handrail import text

_BUCKETS = 2**17
_REGULARISATION = 1e-5


@dataclass(frozen=True)
class Ngrams:
    idf: NDArray[np.float32]
    weights: NDArray[np.float32]
    """A column for each target, with the intercept in the last row."""

    @classmethod
    def fit(cls, texts: Sequence[str], targets: NDArray[np.bool_], seed: int) -> Self:
        counts = _counts(texts)
        spread = np.bincount(counts.indices, minlength=counts.shape[1])
        idf = (np.log((1 + len(texts)) / (1 + spread)) + 1).astype(np.float32)
        features, columns = _weighted(counts, idf), []
        for target in targets.T:
            model = SGDClassifier(
                "log_loss", alpha=_REGULARISATION, average=True, random_state=seed
            )
            model.fit(features, target)
            columns.append(np.append(model.coef_[0], model.intercept_))
        return cls(idf, np.array(columns, dtype=np.float32).T)

    def logits(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.asarray(
            _weighted(_counts(texts), self.idf) @ self.weights[:-1] + self.weights[-1]
        )


def _counts(texts: Sequence[str]) -> sparse.csr_matrix:
    shared = {"n_features": _BUCKETS, "alternate_sign": False, "norm": None, "dtype": np.float32}
    words = HashingVectorizer(
        tokenizer=text.words, token_pattern=None, ngram_range=(1, 3), **shared
    )
    letters = HashingVectorizer(
        preprocessor=text.fold, analyzer="char_wb", ngram_range=(2, 5), **shared
    )
    return sparse.hstack([words.transform(texts), letters.transform(texts)], format="csr")


def _weighted(counts: sparse.csr_matrix, idf: NDArray[np.float32]) -> sparse.csr_matrix:
    weighted = counts.copy()
    weighted.data = (1 + np.log(counts.data)) * idf[counts.indices]
    return normalize(weighted)
