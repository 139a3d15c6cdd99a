"""Asking the model for a reply's moves, all in one call."""

from collections.abc import Sequence
from pathlib import Path

from handrail.content import load_languages
from handrail.dialogue.turn import MoveKind
from handrail.frozen import Frozen
from handrail.llm.protocol import Example, LanguageModel, Line, Prompt


class Brief(Frozen):
    """What the model is told of the conversation."""

    message: str
    earlier: str = ""
    asked: str = ""


class DraftPrompt(Frozen):
    instruction: str
    earlier: str
    asked: str
    message: str
    labels: dict[MoveKind, str]
    examples: tuple[Example, ...]

    def about(self, brief: Brief) -> Prompt:
        parts = (
            (self.earlier, brief.earlier),
            (self.asked, brief.asked),
            (self.message, brief.message),
        )
        # Each part is one line, so a person's words cannot pose as another part.
        lines = [label + " ".join(words.split()) for label, words in parts if words]
        return Prompt(instruction=self.instruction, examples=self.examples, text="\n".join(lines))


class Drafter:
    def __init__(self, model: LanguageModel, prompt: DraftPrompt) -> None:
        self._model = model
        self._prompt = prompt

    def prepare(self) -> None:
        self._model.prepare(self._prompt.about(Brief(message="")))

    def draft(self, brief: Brief, kinds: Sequence[MoveKind], attempt: int) -> list[str]:
        lines = [Line(label=self._prompt.labels[kind]) for kind in kinds]
        return self._model.write(self._prompt.about(brief), lines, attempt)


def load_prompts() -> dict[str, DraftPrompt]:
    return load_languages(Path(__file__).with_name("prompts"), DraftPrompt)
