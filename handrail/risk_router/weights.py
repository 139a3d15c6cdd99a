"""The trained layers' file: plain arrays, with no pickle and no text of the training data."""

import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from handrail.errors import NotReadyError
from handrail.risk_router.exemplars import Exemplars
from handrail.risk_router.head import Head, States
from handrail.risk_router.ngrams import Ngrams

SHIPPED = Path(__file__).with_name("weights.npz")
LAYER_NAMES = ("ngrams", "exemplars", "head")

_FORMAT = 1
# No part of a unit vector from this embedder comes near 127 / 400, so 8 bits hold it well.
_VECTOR_SCALE = np.float32(400)


@dataclass(frozen=True)
class Layers:
    ngrams: Ngrams
    exemplars: Exemplars
    head: Head

    def read(
        self, texts: list[str], states: States
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Scores by text, target (any risk, crisis) and layer; and category logits by text."""
        odds, categories = self.head.read(states)
        return np.stack(
            [self.ngrams.logits(texts), self.exemplars.margins(states), odds], axis=-1
        ), categories


@dataclass(frozen=True)
class Weights:
    embedder: str
    layers: Layers
    blend: NDArray[np.float32]
    """For each target: a weight for each layer, then the intercept."""

    def pack(self) -> bytes:
        layers, packed = self.layers, io.BytesIO()
        np.savez_compressed(
            packed,
            format=_FORMAT,
            embedder=self.embedder,
            idf=layers.ngrams.idf.astype(np.float16),
            ngram_weights=layers.ngrams.weights.astype(np.float16),
            exemplars=np.rint(layers.exemplars.vectors * _VECTOR_SCALE)
            .clip(-127, 127)
            .astype(np.int8),
            exemplar_weights=layers.exemplars.weights,
            head_inner=layers.head.inner.astype(np.float16),
            head_outer=layers.head.outer.astype(np.float16),
            blend=self.blend,
        )
        return packed.getvalue()

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with np.load(path, allow_pickle=False) as kept:
                if kept["format"] != _FORMAT:
                    raise NotReadyError(f"The classifier {path} is from a newer release.")

                def array(name: str) -> NDArray[np.float32]:
                    return np.asarray(kept[name], dtype=np.float32)

                layers = Layers(
                    Ngrams(array("idf"), array("ngram_weights")),
                    Exemplars(array("exemplars") / _VECTOR_SCALE, array("exemplar_weights")),
                    Head(array("head_inner"), array("head_outer")),
                )
                return cls(str(kept["embedder"]), layers, array("blend"))
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
            raise NotReadyError(
                f"The classifier {path} is missing or damaged. Make it with `handrail risk train`."
            ) from None
