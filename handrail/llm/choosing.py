"""The language model that the settings name."""

from handrail.home import cache_folder
from handrail.llm.llama_cpp import LlamaCppModel
from handrail.llm.protocol import LanguageModel
from handrail.llm.shelf import Shelf
from handrail.settings import Settings


def load_model(settings: Settings) -> LanguageModel:
    if not settings.model_url:
        return load_local_model(settings)
    # Slow to import.
    from handrail.llm.served import ServedModel

    key = settings.model_key.get_secret_value() if settings.model_key else None
    return ServedModel(settings.model_url, settings.model, key, settings.model_timeout)


def load_local_model(settings: Settings) -> LlamaCppModel:
    file = Shelf(cache_folder()).model(settings.model)
    return LlamaCppModel(file, settings.threads, settings.gpu_layers)
