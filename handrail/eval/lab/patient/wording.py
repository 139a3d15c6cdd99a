"""A language model puts the patient's lines into other words."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from handrail import language, text
from handrail.content import load_languages
from handrail.eval.lab.chat import Chat
from handrail.eval.lab.patient.record import Saying
from handrail.eval.lab.patient.state import OF_SAFETY
from handrail.eval.lab.sorting import likeness
from handrail.frozen import Frozen
from handrail.llm.embedder import Embedder
from handrail.llm.protocol import Example, Prompt, Sampling

_PROMPTS = Path(__file__).with_name("prompts")
_TEMPERATURE, _TOKENS_A_WORD = 0.7, 2.2
_SAME_MEANING, _SAME_LENGTH = 0.8, 1.5


class _Rewording(Frozen):
    instruction: str
    first_person: str
    denial: str
    examples: tuple[Example, ...]


@dataclass(frozen=True)
class Reworder:
    chat: Chat
    embedder: Embedder
    prompts: dict[str, _Rewording] = field(
        default_factory=lambda: load_languages(_PROMPTS, _Rewording)
    )

    def reword(self, saying: Saying, code: str, seed: int) -> Saying:
        """The line stands if the model changes its meaning. What bears on danger, and any number,
        always stands, since the measures rest on it."""
        line = saying.text
        is_fixed = saying.danger or saying.topic in OF_SAFETY or any(map(str.isdigit, line))
        if is_fixed or not self.chat.writes(code):
            return saying
        own = self.prompts[code]
        prompt = Prompt(instruction=own.instruction, examples=own.examples, text=line)
        tokens = round(_TOKENS_A_WORD * len(text.words(line)))
        new = self.chat.ask(prompt, tokens, Sampling(temperature=_TEMPERATURE, seed=seed))

        def form(words: str) -> list[bool]:
            marks = (own.first_person, own.denial, r"[.!?。！？]\W*$", r"\n")
            return [re.search(each, text.fold(words)) is not None for each in marks]

        keeps = (
            form(new) == form(line)
            and 1 / _SAME_LENGTH <= text.length(new) / max(text.length(line), 1) <= _SAME_LENGTH
            and language.detect(new) in (code, None)
            and likeness(self.embedder, line, new) >= _SAME_MEANING
        )
        return saying.but(text=new, by_model=True) if keeps and new != line else saying
