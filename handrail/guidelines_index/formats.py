"""The files of an index folder. docs/guidelines.md describes the layout."""

import io
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from handrail.digests import digest_value
from handrail.frozen import Frozen
from handrail.guidelines_index.passage import Passage
from handrail.llm.embedder import Vectors


class Document(Frozen):
    source: str
    original: str
    """SHA-256 of the file as it was added."""
    shard: str
    """SHA-256 of its passages and vectors."""
    passages: int
    withheld: int


class Manifest(Frozen):
    """One version of the index. It never changes, and holds no path and no time."""

    format: Literal[1] = 1
    embedder: str
    documents: tuple[Document, ...]

    @property
    def version(self) -> str:
        return digest_value(self.model_dump(mode="json"))


class Catalog(Frozen):
    """Which version is current. Replacing this one file switches the index."""

    format: Literal[1] = 1
    current: str
    documents: dict[str, Document]
    """By where each came from, so that adding a path again replaces what it held."""


class _ShardText(Frozen):
    format: Literal[1] = 1
    passages: tuple[Passage, ...]
    terms: tuple[str, ...]


@dataclass(frozen=True)
class Shard:
    """One document's passages, each with its space-separated terms and its vector."""

    passages: tuple[Passage, ...]
    terms: tuple[str, ...]
    vectors: Vectors

    def pack(self) -> bytes:
        packed = io.BytesIO()
        header = _ShardText(passages=self.passages, terms=self.terms).model_dump_json()
        packed.write(header.encode() + b"\n")
        np.save(packed, self.vectors, allow_pickle=False)
        return packed.getvalue()

    @classmethod
    def unpack(cls, raw: bytes) -> Self:
        packed = io.BytesIO(raw)
        header = _ShardText.model_validate_json(packed.readline())
        return cls(header.passages, header.terms, np.load(packed, allow_pickle=False))
