"""What a message says that matters to a crisis dialogue."""

from dataclasses import dataclass

from handrail import text
from handrail.dialogue.crisis.script import Answer, Script, Signal


@dataclass(frozen=True)
class Heard:
    answer: Answer | None
    safe: bool | None
    """Said outright, as in "I'm not safe"."""
    signals: tuple[Signal, ...]

    def answer_when(self, safe_answer: Answer) -> Answer | None:
        """The answer to a question to which `safe_answer` would mean that all is well."""
        if self.safe is None:
            return self.answer
        return safe_answer if self.safe else safe_answer.opposite


def hear(script: Script, message: str) -> Heard:
    folded, answers = text.fold(message).strip(), script.answers
    patterns = {Answer.UNSURE: answers.unsure, Answer.NO: answers.no, Answer.YES: answers.yes}
    unsafe, safe = answers.unsafe.search(folded), answers.safe.search(folded)
    return Heard(
        answer=next((each for each, pattern in patterns.items() if pattern.search(folded)), None),
        safe=False if unsafe else True if safe else None,
        signals=tuple(each for each in Signal if script.signals[each].patterns.search(folded)),
    )
