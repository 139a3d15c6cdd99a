"""The trained layers, and their file."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from handrail.llm.arrays import open_arrays, pack_arrays
from handrail.llm.embedder import Embedder
from handrail.llm.network import Floats
from handrail.llm.tuning import Adapter, TunedEncoder
from handrail.risk_router.assessment import Category, Route
from handrail.risk_router.exemplars import Exemplars
from handrail.risk_router.ngrams import Ngrams

SHIPPED = Path(__file__).with_name("weights.npz")
LAYER_NAMES = ("ngrams", "exemplars", "head")
QUESTIONS = (len(Route), len(Category))

_PLAINLY_HARMLESS, _PLAINLY_CRISIS = -2.0, 3.0


@dataclass(frozen=True)
class Layers:
    ngrams: Ngrams
    exemplars: Exemplars
    encoder: TunedEncoder

    def read(self, texts: list[str]) -> tuple[Floats, Floats]:
        """Scores by text, target (any risk, crisis) and layer; and category logits by text."""
        features = self.encoder.features(texts)
        routes, categories = self.encoder.logits(features, QUESTIONS)
        dialogue, clarify, crisis = routes.T
        head = [np.logaddexp(clarify, crisis) - dialogue, crisis - np.logaddexp(dialogue, clarify)]
        layers = [self.ngrams.logits(texts), self.exemplars.margins(features), np.stack(head, 1)]
        return np.stack(layers, axis=-1), categories


@dataclass(frozen=True)
class Opinion:
    """One training of all the layers."""

    layers: Layers
    blend: Floats
    """For each target: a weight for each layer, then the intercept."""

    def odds(self, scores: Floats) -> Floats:
        """By text and target."""
        return np.asarray((scores * self.blend[:, :-1]).sum(axis=-1) + self.blend[:, -1])

    def packed(self) -> dict[str, Any]:
        layers = self.layers
        return {
            "idf": layers.ngrams.idf.astype(np.float16),
            "ngram_weights": layers.ngrams.weights.astype(np.float16),
            "exemplars": layers.exemplars.vectors.astype(np.float16),
            "exemplar_weights": layers.exemplars.weights,
            "blend": self.blend,
            **layers.encoder.adapter.packed(),
        }

    @classmethod
    def unpacked(cls, kept: Mapping[str, Any], embedder: Embedder) -> Self:
        def array(name: str) -> Floats:
            return np.asarray(kept[name], dtype=np.float32)

        layers = Layers(
            Ngrams(array("idf"), array("ngram_weights")),
            Exemplars(array("exemplars"), array("exemplar_weights")),
            TunedEncoder(embedder, Adapter.unpacked(kept)),
        )
        return cls(layers, array("blend"))


@dataclass(frozen=True)
class Weights:
    embedder: str
    opinions: tuple[Opinion, ...]

    def read(self, texts: list[str]) -> tuple[Floats, Floats, Floats]:
        """Log-odds by text and target, then as `Layers.read`.

        Trainings differ most near the bar, so there the opinions are averaged.
        """
        first, *others = self.opinions
        scores, categories = first.layers.read(texts)
        odds = first.odds(scores)
        doubtful = np.flatnonzero((odds[:, 0] > _PLAINLY_HARMLESS) & (odds[:, 1] < _PLAINLY_CRISIS))
        for count, opinion in enumerate(others if len(doubtful) else (), 2):
            own = opinion.layers.read([texts[place] for place in doubtful])
            for mean, new in zip(
                (odds, scores, categories), (opinion.odds(own[0]), *own), strict=True
            ):
                mean[doubtful] += (new - mean[doubtful]) / count
        return odds, scores, categories

    def pack(self) -> bytes:
        packed = enumerate(each.packed() for each in self.opinions)
        return pack_arrays(
            self.embedder, {f"{n}:{k}": x for n, each in packed for k, x in each.items()}
        )

    @classmethod
    def load(cls, path: Path, embedder: Embedder) -> Self:
        with open_arrays(path, embedder.fingerprint, "Make it with `handrail risk train`.") as kept:
            parts: dict[str, dict[str, Any]] = {"0": {}}
            for key in (each for each in kept if ":" in each):
                number, name = key.split(":")
                parts.setdefault(number, {})[name] = kept[key]
            opinions = tuple(Opinion.unpacked(each, embedder) for each in parts.values())
            return cls(embedder.fingerprint, opinions)
