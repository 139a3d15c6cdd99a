"""The exemplar layer: a message's likeness to labelled ones, each with a learned weight."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC

from handrail.llm.embedder import Vectors
from handrail.llm.network import Floats

MOST_EXEMPLARS = 2_500

_SHARPNESS = 3.0


@dataclass(frozen=True)
class Exemplars:
    vectors: Vectors
    weights: Floats
    """A column for each target, with the intercept in the last row."""

    @classmethod
    def fit(cls, features: Floats, targets: NDArray[np.bool_]) -> Self:
        vectors = _sentence_vectors(features)
        weights = np.zeros((len(vectors) + 1, targets.shape[1]), dtype=np.float32)
        likeness = _likeness(vectors, vectors).astype(np.float64)
        for column, target in enumerate(targets.T):
            machine = SVC(kernel="precomputed").fit(likeness, target)
            weights[machine.support_, column] = machine.dual_coef_[0]
            weights[-1, column] = machine.intercept_[0]
        used = weights[:-1].any(axis=1)
        return cls(vectors[used], weights[np.append(used, True)])

    def margins(self, features: Floats) -> Floats:
        likeness = _likeness(_sentence_vectors(features), self.vectors)
        return np.asarray(likeness @ self.weights[:-1] + self.weights[-1])


def _sentence_vectors(features: Floats) -> Vectors:
    means, _maxima = np.split(features, 2, axis=1)
    return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True))


def _likeness(some: Vectors, others: Vectors) -> Floats:
    return np.asarray(np.exp(_SHARPNESS * (some @ others.T - 1)))
