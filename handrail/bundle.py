"""The models and the index in one ZIP file, for a machine with no network."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from handrail.digests import digest_file
from handrail.errors import InputError
from handrail.files import replacing
from handrail.frozen import Frozen
from handrail.guidelines_index.archive import Archive
from handrail.home import Home, cache_folder
from handrail.llm.presets import EMBEDDERS, PRESETS
from handrail.llm.shelf import Shelf
from handrail.progress import Progress
from handrail.settings import Settings

_MANIFEST = "bundle.json"
_MAX_MANIFEST_BYTES = 32 << 20
_MODELS, _OWN_MODEL, _INDEX, _QUALIFICATIONS = "models", "gguf", "index", "qualifications"


class Manifest(Frozen):
    version: Literal[1] = 1
    model: str | None
    """A preset, or the name of a file under gguf/. None where a server has the model."""
    files: dict[str, str]
    """Each one's SHA-256."""


class Unpacked(Frozen):
    model: str | None
    """As the `model` setting must name it."""
    kept_index: bool
    """The home had an index of its own already."""


def pack(home: Home, settings: Settings, path: Path, progress: Progress) -> Manifest:
    """It holds no key, setting or conversation."""
    shelf, archive = Shelf(cache_folder()), Archive(home.index)
    folders = {f"{_MODELS}/{name}": shelf.embedder(name).path for name in EMBEDDERS}
    folders |= {_INDEX: home.index, _QUALIFICATIONS: home.root / _QUALIFICATIONS}
    files, model = dict[str, Path](), None if settings.model_url else settings.model
    if model in PRESETS:
        folders[f"{_MODELS}/{model}"] = shelf.model(model).path.parent
    elif model:
        own = shelf.model(model).path
        files[f"{_OWN_MODEL}/{own.name}"], model = own, own.name
    archive.open(shelf.embedder().sha256)
    with archive.lock(), replacing(path) as file, zipfile.ZipFile(file, "w") as bundle:
        files |= dict(_files_in(folders))
        manifest = Manifest(model=model, files={k: digest_file(x) for k, x in files.items()})
        bundle.writestr(_MANIFEST, manifest.model_dump_json(indent=1))
        for done, (name, source) in enumerate(files.items(), 1):
            with source.open("rb") as read, bundle.open(name, "w", force_zip64=True) as written:
                shutil.copyfileobj(read, written)
            progress("Packing", done, len(files))
    return manifest


def unpack(home: Home, path: Path, progress: Progress) -> Unpacked:
    """Nothing is put in place until every file has matched its hash."""
    cache = cache_folder()
    for each in (cache, home.root):
        each.mkdir(parents=True, exist_ok=True, mode=0o700)
    with tempfile.TemporaryDirectory(dir=cache, prefix=".bundle-") as name:
        manifest = _extract(path, folder := Path(name), progress)
        shelf, has_index = Shelf(cache), Archive(home.index).exists()
        for each in sorted(folder.glob(f"{_MODELS}/*")):
            shelf.take_in(each)
        for part in (_OWN_MODEL, _QUALIFICATIONS, *([] if has_index else [_INDEX])):
            if (folder / part).exists():
                shutil.copytree(folder / part, home.root / part, dirs_exist_ok=True)
    model = manifest.model
    if model and model not in PRESETS:
        model = str(home.root / _OWN_MODEL / model)
    return Unpacked(model=model, kept_index=has_index)


def _files_in(folders: dict[str, Path]) -> Iterator[tuple[str, Path]]:
    for prefix, folder in folders.items():
        for each in sorted(folder.rglob("*")):
            if each.is_file() and each.suffix != ".lock" and not each.name.startswith("."):
                yield f"{prefix}/{each.relative_to(folder).as_posix()}", each


def _extract(path: Path, folder: Path, progress: Progress) -> Manifest:
    try:
        with zipfile.ZipFile(path) as bundle:
            if sum(x.file_size for x in bundle.infolist()) > shutil.disk_usage(folder).free:
                raise InputError(f"There is no room in {folder.parent} to unpack {path}.")
            with bundle.open(_MANIFEST) as file:
                manifest = Manifest.model_validate_json(file.read(_MAX_MANIFEST_BYTES))
            for done, (name, digest) in enumerate(manifest.files.items(), 1):
                if digest_file(file_path := Path(bundle.extract(name, folder))) != digest:
                    raise InputError(f"{path} is damaged: a file does not match its SHA-256.")
                file_path.chmod(0o600)
                progress("Unpacking", done, len(manifest.files))
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, RuntimeError):
        raise InputError(
            f"{path} is damaged, is not from `handrail bundle`, or is from a newer release."
        ) from None
    for each in filter(Path.is_dir, folder.rglob("*")):
        each.chmod(0o700)
    return manifest
