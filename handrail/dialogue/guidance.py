"""Choosing the passage that a reply quotes. It is said word for word, so it supports itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from handrail import text
from handrail.dialogue.drafting import FitPrompt
from handrail.dialogue.supervision.supervisor import Supervisor
from handrail.dialogue.voice import Voice
from handrail.guidelines_index.cutting import SECTION_SEPARATOR
from handrail.llm.protocol import LanguageModel
from handrail.retrieval.evidence import Evidence

CANDIDATES = 10

# All set by reading what was retrieved for real questions, and what the model made of it.
_WORTH_JUDGING, _SURE_UNJUDGED = 0.27, 0.48
# The model's log-odds that a passage fits. What was not asked for must fit better.
_FIT_TO_ANSWER, _FIT_TO_OFFER, _PLAINLY_FITS = -0.4, 0.5, 2.5
_ODDS_PER_SCORE = 12
_TELLING_HEADING_WORDS = 5


@dataclass(frozen=True)
class Quotation:
    passage: Evidence
    text: str


@dataclass(frozen=True)
class Guide:
    language: str
    supervisor: Supervisor
    prompt: FitPrompt
    model: LanguageModel | None
    """None where the model's choices cannot be trusted."""

    def quotations(
        self, candidates: Sequence[Evidence], sentences: int, voice: Voice
    ) -> list[Quotation]:
        found, bar = [], _WORTH_JUDGING if self.model else _SURE_UNJUDGED
        for passage in candidates:
            fit = filter(self.supervisor.may_quote, text.sentences(passage.text))
            quoted = text.join(list(filter(voice.is_new, fit))[:sentences])
            if quoted and passage.language == self.language and passage.score >= bar:
                found.append(Quotation(passage, quoted))
        return found

    def choose(self, quotations: Sequence[Quotation], story: str, asked: bool) -> Quotation | None:
        """Retrieval finds the subject, but cannot tell "I cheated" from "he cheated".

        Each passage is judged by itself, since a small model picks from a list by position.
        """
        if not self.model:
            return next(iter(quotations), None)
        fitting, answers = [], (self.prompt.no, self.prompt.yes)
        for each in quotations:
            no, yes = self.model.choose(self.prompt.about(story, _title(each)), answers)
            odds = math.log((yes + 1e-9) / (no + 1e-9))
            if odds >= (_FIT_TO_ANSWER if asked else _FIT_TO_OFFER):
                fitting.append((odds + _ODDS_PER_SCORE * each.passage.score, each))
            if odds >= _PLAINLY_FITS:
                break
        return max(fitting, key=lambda pair: pair[0])[1] if fitting else None


def _title(quotation: Quotation) -> str:
    heading = quotation.passage.section.rpartition(SECTION_SEPARATOR)[2]
    is_telling = text.length(heading) >= _TELLING_HEADING_WORDS
    return " ".join((heading if is_telling else text.sentences(quotation.text)[0]).split())
