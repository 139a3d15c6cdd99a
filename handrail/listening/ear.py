"""Seven questions about a message, answered by the tuned embedder and by its words together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import softmax

from handrail import text
from handrail.listening.examples import NONE, Example
from handrail.listening.wording import Wording
from handrail.llm.arrays import open_arrays, pack_arrays
from handrail.llm.embedder import Embedder
from handrail.llm.network import Floats
from handrail.llm.tuning import UNLABELLED, Adapter, Lesson, TunedEncoder, tune
from handrail.progress import Progress

SHIPPED = Path(__file__).with_name("weights.npz")
QUESTIONS = ("intent", "stance", "concern", "feeling", "readiness", "thought", "telling")

_PASSES, _PASSES_FOR_ONE_LABEL = 3.0, 1.5
# Chosen on the `tune` queries of benchmarks/retrieval.py, and half of benchmarks/listening.py's.
_WORDING_WEIGHT = 0.9
# A question counts as this share of the whole message, however short it is.
_QUESTION_SHARE = 0.5

Chances = Mapping[str, float]


@dataclass(frozen=True)
class Impression:
    """The chance of each answer to each question, for one part of a message."""

    text: str
    chances: Mapping[str, Chances]
    size: float
    is_question: bool = False
    """A question that was also heard within its window. Alone, it says what the person is after."""

    @property
    def concerned(self) -> float:
        """The chance that it tells of a concern at all."""
        return 1 - self.chances["concern"][NONE]

    @property
    def weight(self) -> float:
        """How much it counts beside the message's other parts: more, the plainer its concern."""
        clearest = max(x for name, x in self.chances["concern"].items() if name != NONE)
        return self.size * (0.001 + clearest * self.concerned)


class Ear:
    def __init__(
        self,
        embedder: Embedder,
        adapter: Adapter,
        wording: Wording,
        answers: Mapping[str, Sequence[str]],
    ) -> None:
        self.answers = answers
        self._embedder = embedder
        self._encoder = TunedEncoder(embedder, adapter)
        self._wording = wording
        self.hear = lru_cache(maxsize=64)(self._hear)

    @classmethod
    def load(cls, embedder: Embedder, path: Path = SHIPPED) -> Self:
        with open_arrays(path, embedder.fingerprint, "Install handrail again.") as kept:
            answers = {question: kept[question].tolist() for question in QUESTIONS}
            return cls(embedder, Adapter.unpacked(kept), Wording.unpacked(kept), answers)

    @classmethod
    def train(
        cls, embedder: Embedder, examples: Sequence[Example], seed: int, progress: Progress
    ) -> Self:
        answers = {q: sorted({x.labels[q] for x in examples if q in x.labels}) for q in QUESTIONS}
        given = [
            [answers[q].index(x.labels[q]) if q in x.labels else UNLABELLED for q in QUESTIONS]
            for x in examples
        ]
        lesson = Lesson(
            texts=[text.plain(x.text) for x in examples],
            answers=np.array(given),
            sizes=[len(each) for each in answers.values()],
            passes=np.where([len(x.labels) > 1 for x in examples], _PASSES, _PASSES_FOR_ONE_LABEL),
        )
        marks = [[x.labels.get(q) == a for q in QUESTIONS for a in answers[q]] for x in examples]
        wording = Wording.fit([x.text for x in examples], np.array(marks))
        return cls(embedder, tune(embedder, lesson, seed, progress), wording, answers)

    def pack(self) -> bytes:
        arrays = {**self.answers, **self._encoder.adapter.packed(), **self._wording.packed()}
        return pack_arrays(self._embedder.fingerprint, arrays)

    def _hear(self, message: str) -> tuple[Impression, ...]:
        """Every part of a long message counts, not only as much as the embedder can read."""
        sentences = text.sentences(text.plain(message))
        windows = self._embedder.windows(text.plain(message))
        asked = [x for x in sentences if x.endswith("?") and len(sentences) > 1]
        questions = list(dict.fromkeys(asked[:1] + asked[-1:]))
        parts = windows + questions
        sizes = [len(each) for each in self.answers.values()]
        by_meaning = self._encoder.logits(self._encoder.features(parts), sizes)
        by_wording = np.split(self._wording.logits(parts), np.cumsum(sizes)[:-1], axis=1)
        both = list(zip(QUESTIONS, by_meaning, by_wording, strict=True))
        return tuple(
            Impression(
                part,
                {q: _chances(self.answers[q], x[n], y[n]) for q, x, y in both},
                size=len(part) + 1 if n < len(windows) else _QUESTION_SHARE * len(message),
                is_question=n >= len(windows),
            )
            for n, part in enumerate(parts)
        )


def _chances(answers: Sequence[str], meaning: Floats, wording: Floats) -> Chances:
    """Words say well which thing is meant, but not whether any is. The encoder says that."""
    is_none = np.array(answers) == NONE
    none = softmax(meaning) * is_none
    some = softmax(np.where(is_none, -np.inf, meaning + _WORDING_WEIGHT * wording))
    return dict(zip(answers, map(float, none + (1 - none.sum()) * some), strict=True))
