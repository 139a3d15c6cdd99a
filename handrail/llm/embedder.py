"""The sentence embedder, which routing, understanding and retrieval share."""

import io
import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from tokenizers import Encoding, Tokenizer

from handrail import text
from handrail.digests import digest_value
from handrail.files import write_atomically
from handrail.home import cache_folder
from handrail.llm.network import Network
from handrail.llm.presets import MATCHERS
from handrail.llm.shelf import Pinned, Shelf
from handrail.progress import Progress, unreported

Vectors: TypeAlias = NDArray[np.float32]
"""One row of unit length for each text."""

WINDOW_TOKENS = 126
"""The model silently drops whatever comes after 128 tokens, two of which are its own."""

_KEPT_TOGETHER = 128
_MOST_THREADS = 4


class Embedder:
    def __init__(self, folder: Pinned, cache: Path, progress: Progress = unreported) -> None:
        # NumPy's idle threads spin, and take the cores from torch and llama.cpp.
        threadpool_limits(1, "blas")
        self.folder, self.fingerprint = folder.path, folder.sha256
        self.network = Network(folder.path)
        self.build = self.network.build
        self._tokenizer = Tokenizer.from_file(str(folder.path / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        stated = json.loads((folder.path / "sentence_bert_config.json").read_bytes())
        self._longest: int = stated["max_seq_length"] - 2
        self._progress = progress
        self._kept = cache / "vectors"
        self._recent = lru_cache(maxsize=1024)(self._encode)

    @property
    def unknown(self) -> int:
        """The last of the special tokens."""
        return self._tokenizer.token_to_id("<unk>") or 0

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Each text must fit the window. Every stage of a turn that asks for it shares its row."""
        return np.array([self._recent(each) for each in texts])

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
                with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
                    parts.append(np.array(list(pool.map(self._encode, part))))
                np.savez(packed := io.BytesIO(), vectors=parts[-1])
                write_atomically(path, packed.getvalue())
                if len(texts) > _KEPT_TOGETHER:
                    self._progress(f"Embedding {name}", start + len(part), len(texts))
        return np.vstack(parts)

    def tokenize(self, passage: str | tuple[str, str], longest: int = WINDOW_TOKENS) -> Encoding:
        """Input for the network. Whatever does not fit is cut off."""
        parts = [passage] if isinstance(passage, str) else passage
        encoded = [self._tokenizer.encode(part, add_special_tokens=False) for part in parts]
        for part in encoded:
            part.truncate(longest)
        return self._tokenizer.post_process(encoded[0], next(iter(encoded[1:]), None))

    def count_tokens(self, passage: str) -> int:
        return len(self._tokenizer.encode(passage, add_special_tokens=False))

    def windows(self, passage: str, tokens: int = WINDOW_TOKENS) -> list[str]:
        return text.windows(passage, tokens, self.count_tokens) or [""]

    def _encode(self, passage: str) -> Vectors:
        mean = self.network.states(self.tokenize(passage.strip(), self._longest)).mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean))


def load_embedder(progress: Progress = unreported) -> Embedder:
    return Embedder(Shelf(cache_folder()).embedder(), cache_folder(), progress)


def load_matchers(progress: Progress = unreported) -> dict[str, Embedder]:
    shelf = Shelf(cache_folder())
    return {k: Embedder(shelf.embedder(x), cache_folder(), progress) for k, x in MATCHERS.items()}
