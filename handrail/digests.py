"""SHA-256 of files, folders and values, as lower-case hex."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import rfc8785


def digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_value(value: Any) -> str:
    """Hash a JSON value in its RFC 8785 canonical form."""
    return hashlib.sha256(rfc8785.dumps(value)).hexdigest()


def digest_files(root: Path, paths: Iterable[Path]) -> str:
    """Hash files by their content and their place under `root`, wherever `root` is."""
    return digest_value({path.relative_to(root).as_posix(): digest_file(path) for path in paths})


def digest_sources(folder: Path) -> str:
    """Hash a package's code and its TOML and TSV content."""
    return digest_files(
        folder, (x for x in folder.rglob("*") if x.suffix in (".py", ".toml", ".tsv"))
    )
