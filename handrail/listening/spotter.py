"""Harm that a story tells of in passing, which the ear loses in the story's main concern."""

from functools import cached_property
from pathlib import Path

from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from handrail.listening.sorter import word_counter
from handrail.llm.embedder import Embedder, Vectors
from handrail.tables import read_rows

_FOLDER = Path(__file__).with_name("harms")
# Chosen on 500 CounselChat questions with model-written labels, and on benchmarks/cases.
_MEANINGS_SAY = 0.5


class HarmSpotter:
    """It learns from model-written messages when first needed, in a second or two."""

    def __init__(self, language: str, embedder: Embedder) -> None:
        rows = [x.fields for x in read_rows(_FOLDER / f"{language}.tsv", ["harm", "text"])]
        self._messages, self._harms = ([row[x] for row in rows] for x in ("text", "harm"))
        self._embedder, self._vectors = embedder, embedder.embed_content(self._messages, "harms")

    def chances(self, message: str) -> dict[str, float]:
        """For each harm, the highest chance in any window of the message."""
        (counter, model), windows = self._learnt, self._embedder.windows(message)
        features = _features(counter.transform(windows), self._embedder.embed(windows))
        highest = model.predict_proba(features).max(axis=0).round(3).tolist()
        return dict(zip(model.classes_.tolist(), highest, strict=True))

    @cached_property
    def _learnt(self) -> tuple[TfidfVectorizer, LogisticRegression]:
        counter = word_counter()
        features = _features(counter.fit_transform(self._messages), self._vectors)
        return counter, LogisticRegression(C=20, max_iter=300).fit(features, self._harms)


def _features(counts: sparse.csr_matrix, vectors: Vectors) -> sparse.csr_matrix:
    return sparse.hstack([counts, _MEANINGS_SAY * vectors]).tocsr()
