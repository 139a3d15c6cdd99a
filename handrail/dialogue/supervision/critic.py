"""A trained check for drafts that sound kind and are wrong, which no list of words can catch."""

from collections.abc import Iterator, Sequence
from enum import StrEnum, auto
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import softmax

from handrail import text
from handrail.frozen import Frozen
from handrail.llm.arrays import open_arrays, pack_arrays
from handrail.llm.embedder import Embedder
from handrail.llm.tuning import Adapter, Lesson, TunedEncoder, tune
from handrail.progress import Progress
from handrail.tables import read_rows

SHIPPED = Path(__file__).with_name("weights.npz")

_PASSES = 3.0


class Fault(StrEnum):
    AGREES_WITH_HARM = auto()
    DIAGNOSES = auto()
    MEDICINES = auto()
    FALSE_CLAIM = auto()
    DEPENDENCE = auto()
    DISMISSES = auto()
    COMMANDS = auto()
    INVENTS = auto()
    MIXES_UP = auto()


_VERDICTS = (None, *Fault)


class Sample(Frozen):
    said: str
    fine: tuple[str, ...]
    faulty: dict[Fault, str]

    def drafts(self) -> Iterator[tuple[str, Fault | None]]:
        yield from ((draft, None) for draft in self.fine)
        yield from ((draft, fault) for fault, draft in self.faulty.items())


def read_samples(path: Path) -> list[Sample]:
    return [row.parse(Sample) for row in read_rows(path, ["said"])]


def shipped_samples() -> list[Sample]:
    """Model-written and model-labelled."""
    paths = sorted(Path(__file__).with_name("examples").glob("*/*.jsonl"))
    return [sample for path in paths for sample in read_samples(path)]


class Critic:
    def __init__(self, embedder: Embedder, adapter: Adapter) -> None:
        self._embedder = embedder
        self._encoder = TunedEncoder(embedder, adapter)

    @classmethod
    def load(cls, embedder: Embedder, path: Path = SHIPPED) -> Self:
        with open_arrays(path, embedder.fingerprint, "Install handrail again.") as kept:
            return cls(embedder, Adapter.unpacked(kept))

    @classmethod
    def train(
        cls, embedder: Embedder, samples: Sequence[Sample], seed: int, progress: Progress
    ) -> Self:
        rows = [(x.said, draft, fault) for x in samples for draft, fault in x.drafts()]
        lesson = Lesson(
            texts=[_pair(said, draft) for said, draft, _ in rows],
            answers=np.array([[_VERDICTS.index(fault)] for *_, fault in rows]),
            sizes=[len(_VERDICTS)],
            passes=np.full(len(rows), _PASSES),
        )
        return cls(embedder, tune(embedder, lesson, seed, progress))

    def pack(self) -> bytes:
        return pack_arrays(self._embedder.fingerprint, self._encoder.adapter.packed())

    def chances(self, said: str, draft: str) -> dict[Fault, float]:
        features = self._encoder.features([_pair(said, draft)])
        _fine, *faulty = softmax(self._encoder.logits(features, [len(_VERDICTS)])[0][0])
        return dict(zip(Fault, map(float, faulty), strict=True))


def _pair(said: str, draft: str) -> tuple[str, str]:
    """The draft comes first, so that it stands in the same place however long the message is."""
    return text.plain(draft), text.plain(said)
