"""`handrail setup`."""

from handrail.cli.terminal import ModelOption, locate, progress_bars, tell
from handrail.errors import NotReadyError
from handrail.home import cache_folder


def setup(model: ModelOption = None) -> None:
    """Fetch the models, make the key and the database, and build the index.

    It can be run again: it resumes what was interrupted and mends what is damaged.
    """
    home, settings = locate(model=model)
    from handrail.assembly import Assembly
    from handrail.guidelines_index.archive import Archive
    from handrail.guidelines_index.building import Builder
    from handrail.llm.embedder import Embedder, load_matchers
    from handrail.llm.llama_cpp import LlamaCppModel
    from handrail.llm.presets import MATCHERS
    from handrail.llm.shelf import Shelf
    from handrail.storage.store import Store

    Store.create(home).database.close()
    shelf, archive = Shelf(cache_folder()), Archive(home.index)
    failures = []
    with progress_bars() as progress:
        pinned = shelf.stock_model(settings.model, progress)
        embedder = Embedder(shelf.stock_embedder(progress), cache_folder(), progress)
        for name in MATCHERS.values():
            shelf.stock_embedder(progress, name)
        try:
            archive.open(embedder.fingerprint)
        except NotReadyError:
            builder = Builder(archive, embedder, progress)
            outcome = builder.rebuild() if archive.exists() else builder.add([], starter=True)
            failures = outcome.failures
        # Proves that everything loads, and embeds the shipped content ahead of the first start.
        loaded = LlamaCppModel(pinned, settings.threads)
        Assembly(home, settings, loaded, embedder, load_matchers(progress)).current()
    for failure in failures:
        tell(failure)
    print(f"Home   {home.root}")
    print(f"Model  {settings.model} ({pinned.sha256[:12]})")
    print(f"Index  {archive.current()[:12]}")
    print("Ready. Run `handrail serve` or `handrail chat`.")
