"""The local models, loaded only if a stage needs them, and then only once."""

from dataclasses import dataclass, field, replace
from typing import Self

from handrail.assembly import Assembly
from handrail.guidelines_index.archive import Archive
from handrail.home import Home
from handrail.llm.choosing import load_local_model, load_model
from handrail.llm.embedder import Embedder, load_embedder, load_matchers
from handrail.llm.llama_cpp import LlamaCppModel
from handrail.settings import Settings


@dataclass
class _Loaded:
    models: dict[str, LlamaCppModel] = field(default_factory=dict)
    assemblies: dict[Settings, Assembly] = field(default_factory=dict)
    embedder: Embedder | None = None


@dataclass(frozen=True)
class Workbench:
    home: Home
    settings: Settings
    _loaded: _Loaded = field(default_factory=_Loaded)

    def using(self, **settings: object) -> Self:
        """With other settings, where they are not None. What is loaded is shared."""
        changes = {name: value for name, value in settings.items() if value is not None}
        return replace(self, settings=self.settings.model_copy(update=changes))

    @property
    def model(self) -> LlamaCppModel:
        name, models = self.settings.model, self._loaded.models
        if name not in models:
            models[name] = load_local_model(self.settings)
        return models[name]

    @property
    def embedder(self) -> Embedder:
        self._loaded.embedder = self._loaded.embedder or load_embedder()
        return self._loaded.embedder

    @property
    def assembly(self) -> Assembly:
        settings, assemblies = self.settings, self._loaded.assemblies
        if settings not in assemblies:
            Archive(self.home.index).catalog()
            model = load_model(settings) if settings.model_url else self.model
            parts = (model, self.embedder, load_matchers())
            assemblies[settings] = Assembly(self.home, settings, *parts)
        return assemblies[settings]
