"""Asking the model for a reply's moves, all in one call."""

from collections.abc import Collection, Mapping
from pathlib import Path

from handrail.content import load_languages
from handrail.dialogue.memory import Slot
from handrail.dialogue.turn import MoveKind
from handrail.frozen import Frozen
from handrail.llm.protocol import Example, LanguageModel, Line, Prompt


class Brief(Frozen):
    """What the model is told of the conversation."""

    message: str
    subject: str = ""
    earlier: str = ""
    notes: dict[Slot, str] = {}
    asked: str = ""


class FitPrompt(Frozen):
    instruction: str
    story: str
    question: str
    no: str
    yes: str
    examples: tuple[Example, ...]

    def about(self, story: str, title: str) -> Prompt:
        return Prompt(
            instruction=self.instruction,
            examples=self.examples,
            text=f"{self.story}{' '.join(story.split())}\n",
            ending=self.question.format(title),
        )


class DraftPrompt(Frozen):
    instruction: str
    subject: str
    earlier: str
    notes: dict[Slot, str]
    asked: str
    message: str
    space: str
    """What stands between two sentences."""
    ends: dict[str, str]
    """The marks that end a sentence, and how each is written."""
    min_tokens: dict[MoveKind, int]
    """Shorter than this, the sentence would fit anyone."""
    shunned: dict[MoveKind, tuple[str, ...]]
    """The model's stock words, which it may only say back to a person who used them."""
    cuts: dict[MoveKind, dict[str, str]]
    """A small model invents most in the clause that it tacks on to a finished sentence."""
    examples: tuple[Example, ...]
    fit: FitPrompt

    def line(self, kind: MoveKind, opening: str, message: str) -> Line:
        told = "" if kind is MoveKind.ASK else message.lower()
        return Line(
            opening=opening,
            min_tokens=self.min_tokens.get(kind, 0),
            shunned=[x for x in self.shunned.get(kind, ()) if x not in told],
            cuts=self.ends | self.cuts.get(kind, {}),
        )

    def about(self, brief: Brief) -> Prompt:
        parts = (
            (self.subject, brief.subject),
            (self.earlier, brief.earlier),
            *((self.notes[slot], note) for slot, note in brief.notes.items()),
            (self.asked, brief.asked),
            (self.message, brief.message),
        )
        # Each part is one line, so a person's words cannot pose as another part.
        lines = [label + " ".join(words.split()) for label, words in parts if words]
        return Prompt(instruction=self.instruction, examples=self.examples, text="\n".join(lines))


class Drafter:
    def __init__(self, model: LanguageModel, prompt: DraftPrompt, kinds: Collection[str]) -> None:
        self.kinds = kinds
        self._model = model
        self._prompt = prompt

    def prepare(self) -> None:
        self._model.prepare(self._prompt.about(Brief(message="")))

    def draft(
        self, brief: Brief, openings: Mapping[MoveKind, str], attempt: int
    ) -> dict[MoveKind, str]:
        """A paragraph with a sentence of each kind. Only its first words tell the model which."""
        lines = [
            self._prompt.line(kind, self._prompt.space * bool(place) + opening, brief.message)
            for place, (kind, opening) in enumerate(openings.items())
        ]
        written = self._model.write(self._prompt.about(brief), lines, attempt)
        return dict(zip(openings, written, strict=True))


def load_prompts() -> dict[str, DraftPrompt]:
    return load_languages(Path(__file__).with_name("prompts"), DraftPrompt)
