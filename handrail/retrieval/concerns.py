"""The bridge from how people talk to how documents are written.

Someone who "can't switch off at night" wants the page on insomnia. A small classifier, fitted at
start-up to example messages, names the likely concerns, and their textbook wording joins the
query. It knows nothing of the index, so it serves an operator's documents as well.
"""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import ComplementNB

from handrail import text
from handrail.content import load_languages
from handrail.frozen import Frozen
from handrail.guidelines_index.terms import Terms
from handrail.llm.embedder import Embedder, Vectors

# Chosen on the `tune` queries of benchmarks/retrieval.py.
_MEANING = 0.15
_WORDING = 6.0
_SHRINKAGE = 0.5


class _Concern(Frozen):
    description: str
    terms: str
    borders_on_danger: bool = False
    cues: tuple[str, ...]


class _Vocabulary(Frozen):
    off_topic: tuple[str, ...]
    concerns: dict[str, _Concern]


@dataclass(frozen=True)
class Recognised:
    off_topic: float
    """The chance that the message is no concern at all."""
    vector: Vectors
    terms: dict[str, float]


class Concerns:
    def __init__(self, embedder: Embedder, terms: Terms) -> None:
        languages = _load()
        self._terms = terms
        self._names = sorted({name for each in languages.values() for name in each.concerns})
        off_topic = len(self._names)
        labelled: list[tuple[str, int]] = []
        for each in languages.values():
            labelled += [(cue, off_topic) for cue in each.off_topic]
            for name, concern in each.concerns.items():
                labelled += [(cue, self._names.index(name)) for cue in concern.cues]
        cues, labels = zip(*labelled, strict=True)
        self._by_meaning = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=_SHRINKAGE)
        self._by_meaning.fit(embedder.embed_content(cues).astype(np.float64), labels)

        self._wording = {
            code: [each.concerns[x] for x in self._names] for code, each in languages.items()
        }
        self._vectors = {
            code: embedder.embed_content([concern.description for concern in concerns])
            for code, concerns in self._wording.items()
        }
        textbook = [
            (f"{concern.description} {concern.terms}", place)
            for concerns in self._wording.values()
            for place, concern in enumerate(concerns)
        ]
        passages, labels = zip(*labelled, *textbook, strict=True)
        self._counter = TfidfVectorizer(analyzer=self._features, sublinear_tf=True)
        self._by_wording = ComplementNB(alpha=0.1).fit(
            self._counter.fit_transform(passages), labels
        )

    def recognise(self, passage: str, vector: Vectors, language: str) -> Recognised:
        meaning = self._by_meaning.decision_function(vector[None, :].astype(np.float64))[0]
        wording = self._by_wording.predict_joint_log_proba(self._counter.transform([passage]))[0]
        chances = softmax(_MEANING * meaning + _WORDING * wording)
        language = language if language in self._wording else "en"
        terms: dict[str, float] = defaultdict(float)
        for place in np.flatnonzero(chances[:-1] > 0.05):
            for term in set(self._terms(self._wording[language][place].terms)):
                terms[term] += float(chances[place])
        described = (chances[:-1] @ self._vectors[language]).astype(np.float32)
        return Recognised(float(chances[-1]), described, dict(terms))

    def _features(self, passage: str) -> list[str]:
        """Single Chinese characters carry meaning where the segmenter's words are too rare."""
        return [*self._terms(passage), *(f"#{x}" for x in text.words(passage) if text.has_han(x))]


def harmless_cues() -> list[str]:
    """Ordinary troubles in great variety, from which the risk router learns what to let through."""
    return [
        cue
        for each in _load().values()
        for cues in (
            each.off_topic,
            *(x.cues for x in each.concerns.values() if not x.borders_on_danger),
        )
        for cue in cues
    ]


def _load() -> dict[str, _Vocabulary]:
    return load_languages(Path(__file__).with_name("concerns"), _Vocabulary)
