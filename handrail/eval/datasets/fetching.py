"""Downloading a data set from its publisher. Only `handrail eval fetch` comes here."""

import hashlib
from pathlib import Path

import httpx
from pydantic import RootModel

from handrail.content import load_file
from handrail.errors import InputError, NotReadyError
from handrail.eval.datasets.finding import MAX_ARCHIVE_BYTES
from handrail.files import replacing
from handrail.frozen import Frozen
from handrail.progress import Progress

_TIMEOUT_SECONDS = 60


class Publisher(Frozen):
    licence: str
    credit: str
    home: str
    base: str
    files: dict[str, str]


def publisher_of(name: str) -> Publisher:
    path = Path(__file__).with_name("publishers.toml")
    publishers = load_file(path, RootModel[dict[str, Publisher]]).root
    name = name.lower().replace("_", "-").removesuffix("-answers")
    if name not in publishers:
        raise InputError(
            f"These can be fetched: {', '.join(publishers)}. "
            "DAIC-WOZ needs a signed agreement with USC's Institute for Creative Technologies."
        )
    return publishers[name]


def fetch(publisher: Publisher, folder: Path, progress: Progress) -> None:
    """Fetch the files that `folder` still lacks."""
    for name, sha256 in publisher.files.items():
        if not (folder / name).exists():
            try:
                _download(f"{publisher.base}/{name}", folder / name, sha256, progress)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                status = error.response.status_code if hasattr(error, "response") else None
                raise NotReadyError(
                    f"{publisher.base}/{name} cannot be fetched ({status or type(error).__name__})."
                    " Check the connection, then try again."
                ) from None


def _download(url: str, target: Path, sha256: str, progress: Progress) -> None:
    digest = hashlib.sha256()
    with (
        httpx.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT_SECONDS) as reply,
        replacing(target) as file,
    ):
        size = int(reply.raise_for_status().headers.get("Content-Length", 0))
        for chunk in reply.iter_bytes():
            file.write(chunk)
            digest.update(chunk)
            if file.tell() > MAX_ARCHIVE_BYTES:
                raise NotReadyError(f"{url} is larger than {MAX_ARCHIVE_BYTES >> 30} GB.")
            if size:
                progress(f"Downloading {target.name}", reply.num_bytes_downloaded, size)
        if sha256 and digest.hexdigest() != sha256:
            raise NotReadyError(f"{url} is not the file that was published. Nothing was kept.")
