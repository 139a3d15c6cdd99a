"""Downloading model files. Only `handrail setup` comes here.

huggingface_hub starts a file afresh after an interruption, which is too dear for files of
several gigabytes, so the transfer itself is done here with range requests.
"""

import re
from pathlib import Path

import httpx
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from handrail.digests import digest_file
from handrail.errors import NotReadyError
from handrail.llm.presets import Source
from handrail.progress import Progress

_ATTEMPTS = 4


class UnavailableError(NotReadyError):
    """The hub would not say what the file is, so nothing of it was downloaded."""


def download(source: Source, folder: Path, progress: Progress) -> None:
    """Fetch the files that `folder` still lacks."""
    for name in source.files:
        if (folder / name).exists():
            continue
        url = hf_hub_url(source.repository, name, revision=source.revision)
        try:
            listed = get_hf_file_metadata(url)
        except Exception as error:  # Its errors have no common base.
            raise UnavailableError(
                f"{source.repository}/{name} cannot be fetched ({type(error).__name__}). "
                "Check the connection, then run `handrail setup` again."
            ) from error
        # The hub's ETag for a large file is its SHA-256.
        sha256 = listed.etag if re.fullmatch("[0-9a-f]{64}", listed.etag or "") else None
        fetch(url, folder / name, listed.size or 0, sha256, progress)


def fetch(url: str, target: Path, size: int, sha256: str | None, progress: Progress) -> None:
    """Download one file, carrying on from whatever an earlier attempt left."""
    partial = target.with_name(f"{target.name}.partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    partial.touch()
    cause = "the transfer ended early"
    for _ in range(_ATTEMPTS):
        if partial.stat().st_size < size:
            try:
                _continue(url, partial, size, progress)
            except httpx.HTTPError as error:
                cause = type(error).__name__
    if partial.stat().st_size < size:
        raise NotReadyError(
            f"The download of {target.name} stopped ({cause}). Run `handrail setup` to resume it."
        )
    if partial.stat().st_size > size or (sha256 and digest_file(partial) != sha256):
        partial.unlink()
        raise NotReadyError(f"{target.name} arrived damaged. Run `handrail setup` again.")
    partial.replace(target)


def _continue(url: str, partial: Path, size: int, progress: Progress) -> None:
    headers = build_hf_headers() | {"Accept-Encoding": "identity"}
    if start := partial.stat().st_size:
        headers["Range"] = f"bytes={start}-"
    timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
    with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=timeout) as reply:
        reply.raise_for_status()
        resumed = reply.status_code == httpx.codes.PARTIAL_CONTENT
        with partial.open("ab" if resumed else "wb") as file:
            for chunk in reply.iter_bytes():
                file.write(chunk)
                progress(f"Downloading {partial.stem}", file.tell(), size)
