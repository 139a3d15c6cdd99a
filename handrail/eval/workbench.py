"""The local models, loaded only if a stage needs them, and then only once."""

from dataclasses import dataclass, field
from functools import cached_property

from handrail.assembly import Assembly
from handrail.guidelines_index.archive import Archive
from handrail.home import Home, cache_folder
from handrail.llm.embedder import Embedder, load_embedder, load_matchers
from handrail.llm.llama_cpp import LlamaCppModel
from handrail.llm.shelf import Shelf
from handrail.settings import Settings


@dataclass
class Workbench:
    home: Home
    settings: Settings
    loaded: dict[str, LlamaCppModel] = field(default_factory=dict)

    @property
    def model(self) -> LlamaCppModel:
        name = self.settings.model
        if name not in self.loaded:
            self.loaded[name] = LlamaCppModel(
                Shelf(cache_folder()).model(name), self.settings.threads
            )
        return self.loaded[name]

    @cached_property
    def embedder(self) -> Embedder:
        return load_embedder()

    @cached_property
    def assembly(self) -> Assembly:
        Archive(self.home.index).catalog()
        return Assembly(self.home, self.settings, self.model, self.embedder, load_matchers())
