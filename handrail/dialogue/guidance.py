"""Choosing the passage that a reply quotes. It is said word for word, so it supports itself."""

import math
import string
from collections.abc import Sequence
from dataclasses import dataclass

from handrail import text
from handrail.dialogue.drafting import ChoicePrompt
from handrail.dialogue.supervision.supervisor import Supervisor
from handrail.dialogue.voice import Voice
from handrail.guidelines_index.cutting import SECTION_SEPARATOR
from handrail.llm.protocol import LanguageModel, Prompt
from handrail.retrieval.evidence import Evidence

CANDIDATES = 8

# Set by reading what was retrieved for real questions. What was not asked for must fit better.
_FIT_TO_ANSWER, _FIT_TO_OFFER = 0.35, 0.48
# What a unit of the model's log-odds is worth in retrieval's score. Alone it chooses no better.
_MODEL_WEIGHT = 0.035
_TELLING_HEADING_WORDS = 5


@dataclass(frozen=True)
class Quotation:
    passage: Evidence
    text: str


@dataclass(frozen=True)
class Guide:
    language: str
    supervisor: Supervisor
    prompt: ChoicePrompt
    model: LanguageModel | None
    """None where the model's choices cannot be trusted."""

    def quotations(
        self, candidates: Sequence[Evidence], sentences: int, voice: Voice
    ) -> list[Quotation]:
        found, bar = [], _FIT_TO_OFFER if sentences == 1 else _FIT_TO_ANSWER
        for passage in candidates:
            fit = filter(self.supervisor.may_quote, text.sentences(passage.text))
            quoted = text.join(list(filter(voice.is_new, fit))[:sentences])
            if quoted and passage.language == self.language and passage.score >= bar:
                found.append(Quotation(passage, quoted))
        return found

    def choose(self, quotations: Sequence[Quotation], story: str) -> Quotation:
        """Retrieval finds the subject, but cannot tell "I cheated" from "he cheated"."""
        if not self.model or len(quotations) == 1:
            return quotations[0]
        letters = string.ascii_uppercase[: len(quotations)]
        options = [f"{x}. {_title(each)}" for x, each in zip(letters, quotations, strict=True)]
        asked = "\n".join([" ".join(story.split()), *options, self.prompt.question])
        prompt = Prompt(
            instruction=self.prompt.instruction, examples=self.prompt.examples, text=asked
        )
        scores = [
            each.passage.score + _MODEL_WEIGHT * math.log(chance + 1e-6)
            for each, chance in zip(quotations, self.model.choose(prompt, letters), strict=True)
        ]
        return quotations[scores.index(max(scores))]


def _title(quotation: Quotation) -> str:
    heading = quotation.passage.section.rpartition(SECTION_SEPARATOR)[2]
    is_telling = text.length(heading) >= _TELLING_HEADING_WORDS
    return " ".join((heading if is_telling else text.sentences(quotation.text)[0]).split())
