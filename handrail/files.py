"""Writing files so that an interruption leaves the old content or the new, never a mixture."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from handrail.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """The file is readable by its owner alone."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a device. Give the name of a file.")
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def expanded(path: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. pathlib's own method raises for a user who does not exist."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
