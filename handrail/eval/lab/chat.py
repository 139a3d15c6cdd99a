"""One way to ask a model, whether it is in this process or behind an API."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel

from handrail.errors import ModelError, RejectedError
from handrail.eval.workbench import Workbench
from handrail.llm.llama_cpp import LlamaCppModel
from handrail.llm.protocol import Prompt, Sampling
from handrail.llm.remote import Endpoint, RemoteModel

Shape = TypeVar("Shape", bound=BaseModel)

_FORM_TOKENS = 400


@dataclass(frozen=True)
class Chat:
    model: LlamaCppModel | RemoteModel
    identity: str

    def writes(self, language: str) -> bool:
        return isinstance(self.model, RemoteModel) or language in self.model.abilities.drafts

    def ask(self, prompt: Prompt, max_tokens: int, sampling: Sampling) -> str:
        """Empty for a prompt that does not fit the model."""
        if isinstance(self.model, LlamaCppModel):
            with suppress(ModelError):
                return self.model.answer(prompt, max_tokens, sampling)
            return ""
        turns = [("system", prompt.instruction)]
        for each in prompt.examples:
            turns += [("user", each.given), ("assistant", each.answer)]
        with suppress(RejectedError):
            asked = ("user", prompt.text + prompt.ending)
            return self.model.complete([*turns, asked], max_tokens, sampling).text
        return ""

    def fill(self, prompt: Prompt, form: type[Shape], sampling: Sampling) -> Shape | None:
        """None unless the answer holds a JSON object of that form."""
        said = self.ask(prompt, _FORM_TOKENS, sampling)
        try:
            return form.model_validate(json.loads(said[said.index("{") : said.rindex("}") + 1]))
        except (ValueError, RecursionError):
            return None


def chat_with(model: str | Endpoint | None, bench: Workbench) -> Chat:
    """None is the model of the settings."""
    if isinstance(model, Endpoint):
        return Chat(RemoteModel(model), f"{model.model} at {model.url}")
    local = bench.using(model=model).model
    return Chat(local, local.fingerprint)
