"""`handrail setup` and `handrail bundle`."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from handrail.cli.terminal import ModelOption, check_outside_home, locate, progress_bars, tell
from handrail.errors import NotReadyError
from handrail.files import write_atomically
from handrail.home import Home, cache_folder


def setup(
    model: ModelOption = None,
    bundle: Annotated[
        Path | None, typer.Option(help="Take the models from `handrail bundle`'s file.")
    ] = None,
) -> None:
    """Fetch the models, make the key and the database, and build the index.

    It can be run again: it resumes what was interrupted and mends what is damaged.
    """
    home, settings = locate(model=model)
    from handrail.assembly import Assembly
    from handrail.guidelines_index.archive import Archive
    from handrail.guidelines_index.building import Builder
    from handrail.llm.choosing import load_model
    from handrail.llm.embedder import Embedder, load_matchers
    from handrail.llm.presets import EMBEDDERS
    from handrail.llm.shelf import Shelf
    from handrail.storage.store import Store

    Store.create(home).database.close()
    if bundle and (brought := _unpack(home, bundle)) and brought != settings.model:
        if "model" not in settings.model_fields_set:
            settings = settings.model_copy(update={"model": brought})
            _name_model(home, brought)
        else:
            tell(f"The bundle's model is {brought}, but the `model` setting names another.")
    shelf, archive = Shelf(cache_folder()), Archive(home.index)
    failures = []
    with progress_bars() as progress:
        if not bundle:
            if not settings.model_url:
                shelf.stock_model(settings.model, progress)
            for name in EMBEDDERS:
                shelf.stock_embedder(progress, name)
        embedder = Embedder(shelf.embedder(), cache_folder(), progress)
        try:
            archive.open(embedder.fingerprint)
        except NotReadyError:
            builder = Builder(archive, embedder, progress)
            outcome = builder.rebuild() if archive.exists() else builder.add([], starter=True)
            failures = outcome.failures
        # Proves that everything loads, and embeds the shipped content ahead of the first start.
        loaded = load_model(settings)
        Assembly(home, settings, loaded, embedder, load_matchers(progress)).current()
    for failure in failures:
        tell(failure)
    print(f"Home   {home.root}")
    print(f"Model  {settings.model} ({settings.model_url or loaded.fingerprint[:12]})")
    print(f"Index  {archive.current()[:12]}")
    flag = f" --model {shlex.quote(model)}" if model else ""
    print(f"Ready. Run `handrail serve{flag}` or `handrail chat{flag}`.")


def bundle(
    file: Annotated[Path, typer.Argument(help="The ZIP file to write.")], model: ModelOption = None
) -> None:
    """Pack the models and the index for a machine with no network."""
    home, settings = locate(model=model)
    from handrail.bundle import pack

    check_outside_home(file)
    with progress_bars() as progress:
        pack(home, settings, file, progress)
    print(f"Packed {file.stat().st_size / 1e9:.1f} GB.")
    print(f"On the other machine, run `handrail setup --bundle {file.name}`.")


def _unpack(home: Home, path: Path) -> str | None:
    from handrail.bundle import unpack

    with progress_bars() as progress:
        unpacked = unpack(home, path, progress)
    if unpacked.kept_index:
        tell("This home keeps its own index, which its log may refer to.")
    return unpacked.model


def _name_model(home: Home, model: str) -> None:
    """A key before every table is at the top level, and a JSON string is a TOML string."""
    from handrail.decoding import decode

    before = decode(home.settings.read_bytes(), home.settings) if home.settings.exists() else ""
    line = f"model = {json.dumps(model, ensure_ascii=False)}"
    write_atomically(home.settings, f"{line}\n{before}".encode())
    tell(f"Wrote {line} to {home.settings}.")
