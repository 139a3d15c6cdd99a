"""The bridge from how people talk to how documents are written.

Someone who "can't switch off at night" wants the page on insomnia. The ear names the likely
concerns, and their textbook wording joins the query. It knows nothing of the index, so it serves
an operator's documents as well.
"""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from handrail.content import load_languages
from handrail.frozen import Frozen
from handrail.guidelines_index.terms import Terms
from handrail.listening.ear import Impression
from handrail.llm.embedder import Embedder, Vectors

_WORTH_SEARCHING = 0.05


class _Concern(Frozen):
    description: str
    terms: str


class _Vocabulary(Frozen):
    concerns: dict[str, _Concern]


@dataclass(frozen=True)
class Wording:
    vector: Vectors
    terms: dict[str, float]


class Textbook:
    def __init__(self, embedder: Embedder, terms: Terms) -> None:
        self._terms = terms
        self._languages = load_languages(Path(__file__).with_name("concerns"), _Vocabulary)
        self._vectors = {
            code: embedder.embed_content([x.description for x in each.concerns.values()])
            for code, each in self._languages.items()
        }

    def wording(self, impression: Impression, language: str) -> Wording:
        language = language if language in self._languages else "en"
        concerns = self._languages[language].concerns
        chances = np.array([impression.chances["concern"][x] for x in concerns], dtype=np.float32)
        terms: dict[str, float] = defaultdict(float)
        for concern, chance in zip(concerns.values(), chances, strict=True):
            if chance > _WORTH_SEARCHING:
                for term in dict.fromkeys(self._terms(concern.terms)):
                    terms[term] += float(chance)
        return Wording(chances @ self._vectors[language], dict(terms))
