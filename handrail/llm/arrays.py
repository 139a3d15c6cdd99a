"""Files of trained weights: plain arrays, with no pickle and no text of the training data."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from handrail.errors import NotReadyError

_FORMAT = 1


def pack_arrays(embedder: str, arrays: Mapping[str, Any]) -> bytes:
    np.savez_compressed(packed := io.BytesIO(), format=_FORMAT, embedder=embedder, **arrays)
    return packed.getvalue()


@contextmanager
def open_arrays(path: Path, embedder: str, remedy: str) -> Iterator[Mapping[str, Any]]:
    """An array that is found to be missing or misshapen inside the block counts as damage too."""
    try:
        with np.load(path, allow_pickle=False) as kept:
            if kept["format"] != _FORMAT:
                raise NotReadyError(f"The classifier {path} is from a newer release.")
            if kept["embedder"] != embedder:
                raise NotReadyError(
                    f"The classifier {path} was trained with another embedder. {remedy}"
                )
            yield kept
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise NotReadyError(f"The classifier {path} is missing or damaged. {remedy}") from None
