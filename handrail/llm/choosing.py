"""The language model that the settings name."""

from handrail.home import cache_folder
from handrail.llm.llama_cpp import CONTEXT_TOKENS, LlamaCppModel
from handrail.llm.protocol import LanguageModel
from handrail.llm.shelf import Shelf
from handrail.settings import Settings

# A turn's prompts are bounded, and the whole context is held in memory whether used or not.
_TURN_TOKENS = 2048


def load_model(settings: Settings) -> LanguageModel:
    if not settings.model_url:
        return load_local_model(settings, _TURN_TOKENS)
    # Slow to import.
    from handrail.llm.served import ServedModel

    key = settings.model_key.get_secret_value() if settings.model_key else None
    return ServedModel(settings.model_url, settings.model, key, settings.model_timeout)


def load_local_model(settings: Settings, context: int = CONTEXT_TOKENS) -> LlamaCppModel:
    file = Shelf(cache_folder()).model(settings.model)
    return LlamaCppModel(file, settings.threads, settings.gpu_layers, context)
