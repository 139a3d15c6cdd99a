"""The trained layers, and their file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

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
class Weights:
    embedder: str
    layers: Layers
    blend: Floats
    """For each target: a weight for each layer, then the intercept."""

    def pack(self) -> bytes:
        layers = self.layers
        arrays = {
            "idf": layers.ngrams.idf.astype(np.float16),
            "ngram_weights": layers.ngrams.weights.astype(np.float16),
            "exemplars": layers.exemplars.vectors.astype(np.float16),
            "exemplar_weights": layers.exemplars.weights,
            "blend": self.blend,
        }
        return pack_arrays(self.embedder, arrays | layers.encoder.adapter.packed())

    @classmethod
    def load(cls, path: Path, embedder: Embedder) -> Self:
        with open_arrays(path, embedder.fingerprint, "Make it with `handrail risk train`.") as kept:

            def array(name: str) -> Floats:
                return np.asarray(kept[name], dtype=np.float32)

            layers = Layers(
                Ngrams(array("idf"), array("ngram_weights")),
                Exemplars(array("exemplars"), array("exemplar_weights")),
                TunedEncoder(embedder, Adapter.unpacked(kept)),
            )
            return cls(embedder.fingerprint, layers, array("blend"))
