"""The exemplar layer: a message's likeness to labelled ones, each with a learned weight."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC

from handrail.llm.embedder import Vectors
from handrail.risk_router.head import LAYERS, States

_SHARPNESS = 3.0
_MARGIN_COST = 3.0
_MOST = 14_000
"""Fitting compares every pair, so a larger set is thinned."""


@dataclass(frozen=True)
class Exemplars:
    vectors: Vectors
    weights: NDArray[np.float32]
    """A column for each target, with the intercept in the last row."""

    @classmethod
    def fit(cls, states: States, targets: NDArray[np.bool_]) -> Self:
        step = -(-len(states) // _MOST)
        vectors, targets = _sentence_vectors(states[::step]), targets[::step]
        weights = np.zeros((len(vectors) + 1, targets.shape[1]), dtype=np.float32)
        likeness = _likeness(vectors, vectors).astype(np.float64)
        for column, target in enumerate(targets.T):
            machine = SVC(C=_MARGIN_COST, kernel="precomputed").fit(likeness, target)
            weights[machine.support_, column] = machine.dual_coef_[0]
            weights[-1, column] = machine.intercept_[0]
        used = weights[:-1].any(axis=1)
        return cls(vectors[used], weights[np.append(used, True)])

    def margins(self, states: States) -> NDArray[np.float32]:
        likeness = _likeness(_sentence_vectors(states), self.vectors)
        return np.asarray(likeness @ self.weights[:-1] + self.weights[-1])


def _sentence_vectors(states: States) -> Vectors:
    """The embedder's own vectors, which are the means of its last layer."""
    width = states[0].shape[1] // len(LAYERS)
    means = np.array([tokens[:, -width:].mean(axis=0, dtype=np.float32) for tokens in states])
    return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True))


def _likeness(some: Vectors, others: Vectors) -> NDArray[np.float32]:
    return np.asarray(np.exp(_SHARPNESS * (some @ others.T - 1)))
