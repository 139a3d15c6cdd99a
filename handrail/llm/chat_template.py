"""A model's own chat template, with everything that could vary pinned."""

import re
from dataclasses import dataclass
from datetime import date
from typing import NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from handrail.errors import ModelError
from handrail.llm.protocol import Prompt

# Templates write today's date into the prompt, which would break replay the next day.
_PINNED_DATE = date(2025, 7, 1)
_SLOT = "\ue000"
_TRAINING_TAGS = re.compile(r"\{%-?\s*(?:end)?generation\s*-?%\}")


@dataclass(frozen=True)
class Frame:
    """What stands around the untrusted text. Only this may hold special tokens."""

    before: str
    after: str


class ChatTemplate:
    def __init__(self, source: str, bos: str, eos: str) -> None:
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        self._template = environment.from_string(
            _TRAINING_TAGS.sub("{# #}", source),
            globals={
                "bos_token": bos,
                "eos_token": eos,
                "enable_thinking": False,
                "strftime_now": _PINNED_DATE.strftime,
                "raise_exception": _refuse,
            },
        )

    def frame(self, prompt: Prompt) -> Frame:
        turns = []
        for example in prompt.examples:
            turns += [("user", example.given), ("assistant", example.answer)]
        turns.append(("user", _SLOT))
        try:
            text = self._render([("system", prompt.instruction), *turns])
        except TemplateError:  # Some templates have no system role.
            text = self._render([("user", f"{prompt.instruction}\n\n{turns[0][1]}"), *turns[1:]])
        before, slot, after = text.partition(_SLOT)
        if not slot:
            raise ModelError("The model's chat template drops the message. Use another model.")
        return Frame(before, after)

    def _render(self, turns: list[tuple[str, str]]) -> str:
        messages = [{"role": role, "content": content} for role, content in turns]
        return self._template.render(messages=messages, add_generation_prompt=True)


def _refuse(reason: str) -> NoReturn:
    raise TemplateError(reason)
