"""The models on this machine. Each is pinned by SHA-256 once, and checked whenever it is used."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock

from handrail.digests import digest_file, digest_value
from handrail.errors import NotReadyError, SettingsError
from handrail.files import expanded, write_atomically
from handrail.frozen import Frozen
from handrail.llm.convert import convert
from handrail.llm.download import UnavailableError, download
from handrail.llm.presets import EMBEDDER, EMBEDDERS, PRESETS, Preset, Source
from handrail.progress import Progress

_GGUF = "model.gguf"
_PIN = "pin.json"


class Pin(Frozen):
    version: Literal[1] = 1
    source: str
    files: dict[str, str]


@dataclass(frozen=True)
class Pinned:
    path: Path
    sha256: str


class Shelf:
    def __init__(self, cache: Path) -> None:
        self._root = cache / "models"

    def model(self, name: str) -> Pinned:
        """`name` is a preset, or the path of the operator's own GGUF file."""
        if name in PRESETS:
            return Pinned(self._root / name / _GGUF, self._checked(name).files[_GGUF])
        path = expanded(name)
        if not path.is_file():
            raise SettingsError(
                f"The model '{name}' is neither a file nor a preset ({', '.join(PRESETS)}). "
                "Correct HANDRAIL_MODEL or the `model` setting, then run `handrail setup`."
            )
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise NotReadyError(
                    f"The model {path} is damaged or is not a GGUF file. "
                    "Replace it, or name a preset and run `handrail setup`."
                )
        return Pinned(path, digest_file(path))

    def embedder(self, name: str = EMBEDDER) -> Pinned:
        return Pinned(self._root / name, digest_value(self._checked(name).files))

    def stock_model(self, name: str, progress: Progress) -> Pinned:
        if name in PRESETS:
            self._stock(name, lambda folder: _make_gguf(PRESETS[name], folder, progress))
        return self.model(name)

    def stock_embedder(self, progress: Progress, name: str = EMBEDDER) -> Pinned:
        source = EMBEDDERS[name]

        def fetch(folder: Path) -> Pin:
            download(source, folder, progress)
            return _pin(source, folder, source.files)

        self._stock(name, fetch)
        return self.embedder(name)

    def take_in(self, folder: Path) -> None:
        """Move a pinned folder here. A sound one of its name stays, since replay may need it."""

        def move(place: Path) -> Pin:
            pin = self._checked(folder.name, folder)
            shutil.copytree(folder, place, copy_function=shutil.move, dirs_exist_ok=True)
            return pin

        self._stock(folder.name, move)

    def _stock(self, name: str, make: Callable[[Path], Pin]) -> None:
        folder = self._root / name
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._root / f"{name}.lock"):
            if (folder / _PIN).exists():
                try:
                    self._checked(name)
                except NotReadyError:
                    shutil.rmtree(folder)
                else:
                    return
            write_atomically(folder / _PIN, make(folder).model_dump_json(indent=2).encode())
            shutil.rmtree(folder / "downloads", ignore_errors=True)

    def _checked(self, name: str, folder: Path | None = None) -> Pin:
        folder = folder or self._root / name
        try:
            pin = Pin.model_validate_json((folder / _PIN).read_bytes())
            if all(digest_file(folder / file) == pinned for file, pinned in pin.files.items()):
                return pin
            fault = "damaged: it does not match its pinned SHA-256"
        except FileNotFoundError:
            fault = "missing"
        except (OSError, ValueError):
            fault = "damaged"
        raise NotReadyError(f"The model '{name}' in {folder} is {fault}. Run `handrail setup`.")


def _make_gguf(preset: Preset, folder: Path, progress: Progress) -> Pin:
    downloads = folder / "downloads"
    try:
        download(preset.published, downloads, progress)
    except UnavailableError:
        download(preset.weights, downloads, progress)
        convert(downloads, preset, folder / _GGUF, progress)
        return _pin(preset.weights, folder, (_GGUF,))
    (downloads / preset.published.files[0]).replace(folder / _GGUF)
    return _pin(preset.published, folder, (_GGUF,))


def _pin(source: Source, folder: Path, files: tuple[str, ...]) -> Pin:
    digests = {file: digest_file(folder / file) for file in files}
    return Pin(source=f"{source.repository}@{source.revision}", files=digests)
