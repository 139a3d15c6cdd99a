"""Harm that a story tells of in passing, which the ear loses in the story's main concern."""

from collections.abc import Sequence
from pathlib import Path

from scipy import sparse
from sklearn.linear_model import LogisticRegression

from handrail.listening.sorter import word_counter
from handrail.llm.embedder import Embedder, Vectors
from handrail.tables import read_rows

_FOLDER = Path(__file__).with_name("harms")
# Chosen on 500 CounselChat questions with model-written labels, and on benchmarks/cases.
_MEANINGS_SAY = 0.5


class HarmSpotter:
    """It learns from model-written messages as it is made, which takes about a second."""

    def __init__(self, language: str, embedder: Embedder) -> None:
        rows = [x.fields for x in read_rows(_FOLDER / f"{language}.tsv", ["harm", "text"])]
        messages = [row["text"] for row in rows]
        self._embedder, self._counter = embedder, word_counter().fit(messages)
        features = self._features(messages, embedder.embed_content(messages, "harms"))
        self._model = LogisticRegression(C=20, max_iter=300)
        self._model.fit(features, [row["harm"] for row in rows])

    def chances(self, message: str) -> dict[str, float]:
        """For each harm, the highest chance in any window of the message."""
        windows = self._embedder.windows(message)
        chances = self._model.predict_proba(self._features(windows, self._embedder.embed(windows)))
        highest = chances.max(axis=0).round(3).tolist()
        return dict(zip(self._model.classes_.tolist(), highest, strict=True))

    def _features(self, messages: Sequence[str], vectors: Vectors) -> sparse.csr_matrix:
        return sparse.hstack([self._counter.transform(messages), _MEANINGS_SAY * vectors]).tocsr()
