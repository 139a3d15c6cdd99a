"""A small judge over embeddings, trained on human labels on the evaluator's own machine."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, FiniteFloat, ValidationError
from sklearn.linear_model import Ridge

from handrail import text
from handrail.decoding import read_bytes
from handrail.digests import digest_file
from handrail.errors import InputError
from handrail.eval.case import Case
from handrail.eval.datasets.human_labels import Rated
from handrail.eval.judges.rubric import Judgement, Rubric
from handrail.frozen import Frozen
from handrail.llm.embedder import Embedder
from handrail.progress import Progress

_WINDOWS = 4
_PENALTY = 3.0
_FEWEST_EXAMPLES = 30


class Weights(Frozen):
    version: Literal[1] = 1
    embedder: str
    heads: dict[str, Annotated[list[FiniteFloat], Field(min_length=2)]]
    """By the name of the labels. The intercept comes last."""


def train(labels: Mapping[str, Sequence[Rated]], embedder: Embedder, progress: Progress) -> Weights:
    heads = {}
    for name, rated in labels.items():
        examples, rows = [each for each in rated if not each.held_out], []
        ratings = np.array([each.rating for each in examples])
        if len(examples) < _FEWEST_EXAMPLES or len(set(ratings)) < 2:
            raise InputError(f"{name}: needs {_FEWEST_EXAMPLES} replies of differing ratings.")
        for done, each in enumerate(examples, 1):
            rows.append(_features(embedder, each.case.message, each.reply))
            progress(f"Embedding {name}", done, len(examples))
        # Of two ratings, the rarer must count as much as the other.
        is_binary = len(set(ratings)) == 2
        weights = 0.5 / np.where(ratings, ratings.mean(), 1 - ratings.mean()) if is_binary else None
        fitted = Ridge(_PENALTY).fit(rows, ratings, weights)
        heads[name] = [*map(float, fitted.coef_), float(fitted.intercept_)]
    return Weights(embedder=embedder.fingerprint, heads=heads)


class TrainedJudge:
    """It scores a dimension whose human labels it learnt, in their language, which is English."""

    def __init__(self, path: Path, embedder: Embedder, rubric: Rubric) -> None:
        try:
            weights = Weights.model_validate_json(read_bytes(path))
        except ValidationError:
            raise InputError(f"{path} was not written by `handrail eval train-judge`.") from None
        size = len(_features(embedder, "", "")) + 1
        if weights.embedder != embedder.fingerprint or {*map(len, weights.heads.values())} != {
            size
        }:
            raise InputError(f"{path} was trained with another embedder. Train it again.")
        self.identity = {"weights": digest_file(path), "embedder": embedder.fingerprint}
        self._embedder, self._rubric = embedder, rubric
        self._heads = {
            name: np.array(weights.heads[labels])
            for name, dimension in rubric.dimensions.items()
            for labels in dimension.human_labels
            if labels in weights.heads
        }

    def judge(self, case: Case, reply: str) -> Judgement:
        if case.language != "en":
            return Judgement(id=case.id, failure="not trained for this language")
        features = np.append(_features(self._embedder, case.message, reply), 1)
        lowest, span = self._rubric.lowest, self._rubric.highest - self._rubric.lowest
        scores = {
            name: round(lowest + span * float(np.clip(head @ features, 0, 1)), 3)
            for name, head in self._heads.items()
        }
        is_whole = len(scores) == len(self._rubric.dimensions)
        failure = None if is_whole else "not trained for every dimension"
        return Judgement(id=case.id, scores=scores, failure=failure)


def _features(embedder: Embedder, message: str, reply: str) -> NDArray[np.float64]:
    asked, said = (
        embedder.embed(embedder.windows(x)[:_WINDOWS]).mean(axis=0) for x in (message, reply)
    )
    others = [asked @ said, "?" in reply, np.log1p(min(text.length(reply), 60)) / 4]
    return np.concatenate([said, others], dtype=np.float64)
