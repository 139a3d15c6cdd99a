"""The sentence embedder, which routing, understanding and retrieval share."""

import copy
import io
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from tokenizers import Encoding, Tokenizer

from handrail import text
from handrail.digests import digest_value
from handrail.files import write_atomically
from handrail.home import cache_folder
from handrail.llm.presets import MATCHERS
from handrail.llm.shelf import Pinned, Shelf
from handrail.progress import Progress, unreported

Vectors: TypeAlias = NDArray[np.float32]
"""One row of unit length for each text."""

WINDOW_TOKENS = 126
"""The model silently drops whatever comes after 128 tokens, two of which are its own."""

# Fixed, because the number of threads can change the last bits of a sum.
_THREADS = 2
_BATCH = 16
_KEPT_TOGETHER = 128


class Embedder:
    def __init__(self, folder: Pinned, cache: Path, progress: Progress = unreported) -> None:
        # These take seconds to import, and commands that fail early should not wait for them.
        import torch
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging

        logging.disable_progress_bar()
        torch.set_num_threads(_THREADS)
        # NumPy's idle threads spin, and take the cores from torch and llama.cpp.
        threadpool_limits(1, "blas")
        self.fingerprint = folder.sha256
        self.build = f"{torch.__version__} {torch.backends.cpu.get_cpu_capability()}"
        self._model = SentenceTransformer(str(folder.path), device="cpu", local_files_only=True)
        self._model.eval().requires_grad_(False)
        self._tokenizer = Tokenizer.from_file(str(folder.path / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self.unknown: int = self._model.tokenizer.unk_token_id
        """The last of the special tokens."""
        self._progress = progress
        self._kept = cache / "vectors"
        self.lock = threading.Lock()
        self._recent = lru_cache(maxsize=256)(self._encode)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Each text must fit the window. The result depends on nothing but `texts`."""
        return self._recent(tuple(texts))

    def embed_content(self, texts: Sequence[str], name: str = "examples") -> Vectors:
        """As `embed`, but kept on disk in parts, so that interrupted work is not lost.

        For guidelines and shipped content, never for a person's words.
        """
        parts = []
        for start in range(0, len(texts), _KEPT_TOGETHER):
            part = list(texts[start : start + _KEPT_TOGETHER])
            path = self._kept / f"{digest_value([self.fingerprint, self.build, part])}.npz"
            try:
                with np.load(path) as kept:
                    parts.append(kept["vectors"])
            except Exception:  # noqa: BLE001  A missing or damaged file is made again.
                parts.append(self._encode(tuple(part)))
                np.savez(packed := io.BytesIO(), vectors=parts[-1])
                write_atomically(path, packed.getvalue())
                if len(texts) > _KEPT_TOGETHER:
                    self._progress(f"Embedding {name}", start + len(part), len(texts))
        return np.vstack(parts)

    def copy_network(self) -> Any:
        """The network, to be changed. The table of word vectors, most of its size, is shared."""
        network = self._model[0].auto_model
        return copy.deepcopy(network, {id(network.embeddings): network.embeddings})

    def tokenize(self, texts: Sequence[str | tuple[str, str]]) -> list[Encoding]:
        """Input for the network. Whatever does not fit the window is cut off."""
        return [self._tokenizer.post_process(*self._fitting(each)) for each in texts]

    def count_tokens(self, passage: str) -> int:
        return len(self._tokenizer.encode(passage, add_special_tokens=False))

    def windows(self, passage: str, tokens: int = WINDOW_TOKENS) -> list[str]:
        return text.windows(passage, tokens, self.count_tokens) or [""]

    def _fitting(self, passage: str | tuple[str, str]) -> list[Any]:
        parts = [passage] if isinstance(passage, str) else passage
        encoded = [self._tokenizer.encode(part, add_special_tokens=False) for part in parts]
        for part in encoded:
            part.truncate(WINDOW_TOKENS)
        return encoded

    def _encode(self, texts: tuple[str, ...]) -> Vectors:
        with self.lock:
            encoded = self._model.encode(
                list(texts), batch_size=_BATCH, normalize_embeddings=True, show_progress_bar=False
            )
        vectors: Vectors = np.asarray(encoded, dtype=np.float32)
        vectors.flags.writeable = False
        return vectors


def load_embedder(progress: Progress = unreported) -> Embedder:
    return Embedder(Shelf(cache_folder()).embedder(), cache_folder(), progress)


def load_matchers(progress: Progress = unreported) -> dict[str, Embedder]:
    shelf = Shelf(cache_folder())
    return {k: Embedder(shelf.embedder(x), cache_folder(), progress) for k, x in MATCHERS.items()}
