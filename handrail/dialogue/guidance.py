"""Choosing what a reply leans on: a passage to quote word for word, or a worked exchange."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from handrail import text
from handrail.dialogue.casebook import Exchange, Match
from handrail.dialogue.drafting import FitPrompt
from handrail.dialogue.supervision.supervisor import Supervisor
from handrail.dialogue.voice import Voice
from handrail.guidelines_index.cutting import SECTION_SEPARATOR
from handrail.llm.protocol import LanguageModel
from handrail.retrieval.evidence import Evidence

CANDIDATES, PRECEDENTS = 6, 3

# All set by reading what was retrieved for real questions, and what the model made of it.
_WORTH_JUDGING, _SURE_UNJUDGED = 0.27, 0.48
_PLAINLY_FITS, _PLAINLY_NOT = 2.5, -0.5
_ODDS_PER_SCORE, _HARD_TO_BEAT = 12, 10.5
_TELLING_HEADING_WORDS = 5
# A worked exchange's own log-odds, and the share of the model's that is added to them.
_WORTH_A_LOOK, _SUITS, _SUITS_UNJUDGED, _MODELS_SAY = -0.45, 0.8, 0.8, 0.5


class Bar(Enum):
    """What a passage needs to be quoted: the model's log-odds that it fits, and those together
    with its retrieval score. Much is near to a long story that does not fit it."""

    TO_ANSWER = (0.3, 0.0)
    TO_MEET_A_STORY = (0.8, 8.5)
    TO_DISPLACE_A_PRECEDENT = (2.0, 8.5)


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

    def precedent(self, matches: Sequence[Match], story: str) -> Exchange | None:
        if not self.model:
            return next((x.exchange for x in matches if x.odds >= _SUITS_UNJUDGED), None)
        judged = [
            (x.odds + _MODELS_SAY * min(self._fit(story, x.exchange.about), _PLAINLY_FITS), x)
            for x in matches
            if x.odds >= _WORTH_A_LOOK
        ]
        odds, best = max(judged, key=lambda pair: pair[0], default=(0.0, None))
        return best.exchange if best and odds >= _SUITS else None

    def rules_out(self, story: str, situation: str) -> bool:
        return self.model is not None and self._fit(story, situation) <= _PLAINLY_NOT

    def choose(self, quotations: Sequence[Quotation], story: str, bar: Bar) -> Quotation | None:
        """Retrieval finds the subject, but cannot tell "I cheated" from "he cheated".

        Each passage is judged by itself, since a small model picks from a list by position.
        """
        if not self.model:
            return next(iter(quotations), None)
        fitting, (least_odds, least_merit) = [], bar.value
        for each in quotations:
            odds = self._fit(story, _title(each))
            merit = odds + _ODDS_PER_SCORE * each.passage.score
            if odds >= least_odds and merit >= least_merit:
                fitting.append((merit, each))
                if merit >= _HARD_TO_BEAT:
                    break
        return max(fitting, key=lambda pair: pair[0])[1] if fitting else None

    def _fit(self, story: str, title: str) -> float:
        assert self.model
        answers = (self.prompt.no, self.prompt.yes)
        no, yes = self.model.choose(self.prompt.about(story, title), answers)
        return math.log((yes + 1e-9) / (no + 1e-9))


def _title(quotation: Quotation) -> str:
    heading = quotation.passage.section.rpartition(SECTION_SEPARATOR)[2]
    is_telling = text.length(heading) >= _TELLING_HEADING_WORDS
    return " ".join((heading if is_telling else text.sentences(quotation.text)[0]).split())
