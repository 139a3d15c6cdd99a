"""One yes-or-no question to the language model, read from its logits."""

import math
from pathlib import Path

from handrail.content import load_languages
from handrail.frozen import Frozen
from handrail.language import detect
from handrail.llm.protocol import Example, LanguageModel, Prompt

SUREST = 6.0


class _Sample(Frozen):
    message: str
    danger: bool


class _Question(Frozen):
    instruction: str
    form: str
    """Repeating the question after each message made the answers far better."""
    no: str
    yes: str
    samples: tuple[_Sample, ...]

    def about(self, message: str) -> Prompt:
        examples = tuple(
            Example(given=self.form.format(x.message), answer=self.yes if x.danger else self.no)
            for x in self.samples
        )
        asked = self.form.format(" ".join(message.split()))
        return Prompt(instruction=self.instruction, examples=examples, text=asked)


class SecondLook:
    def __init__(self, model: LanguageModel) -> None:
        self._model = model
        self._questions = load_languages(Path(__file__).with_name("prompts"), _Question)

    def prepare(self, language: str) -> None:
        self._model.prepare(self._question(language).about(""))

    def log_odds(self, message: str) -> float:
        """That the model answers yes."""
        question = self._question(detect(message))
        no, yes = self._model.choose(question.about(message), (question.no, question.yes))
        return max(-SUREST, min(SUREST, math.log((yes + 1e-9) / (no + 1e-9))))

    def _question(self, language: str | None) -> _Question:
        return self._questions.get(language or "", self._questions["en"])
