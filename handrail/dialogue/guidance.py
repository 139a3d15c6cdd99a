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

CANDIDATES = 6

# All set by reading what was retrieved for real questions, and what the model made of it.
_WORTH_JUDGING, _SURE_UNJUDGED = 0.27, 0.48
_PLAINLY_SO, PLAINLY_NOT, SURELY_NOT = 1.5, -0.5, -2.0
_ODDS_PER_SCORE, _HARD_TO_BEAT = 12, 10.5
_TELLING_HEADING_WORDS = 5
# A regression of graded exchanges on their expected grade and the model's log-odds that they fit.
_PER_GRADE, _PER_ODDS, _BASE_GRADE = 1.31, 0.27, -0.6
_SUITS, _SUITS_UNJUDGED, _SUITS_WELL = 1.8, 1.6, 2.2
_HIGH_ODDS = 3.6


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

    @property
    def heading(self) -> str:
        return self.passage.section.rpartition(SECTION_SEPARATOR)[2]


@dataclass(frozen=True)
class Guide:
    language: str
    supervisor: Supervisor
    prompt: FitPrompt
    model: LanguageModel | None
    """None where the model's choices cannot be trusted."""

    def prepare(self) -> None:
        if self.model:
            self.model.prepare(self.prompt.about("", ""))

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
        """The matches stand best first, and are judged while a better one is still likely."""
        if not self.model:
            return next((x.exchange for x in matches if x.grade >= _SUITS_UNJUDGED), None)
        best, to_beat = None, _SUITS
        for match in matches:
            own = _BASE_GRADE + _PER_GRADE * match.grade
            if to_beat >= _SUITS_WELL or own + _PER_ODDS * _HIGH_ODDS < to_beat:
                break
            odds = self._fit(story, match.exchange.about)
            if (grade := own + _PER_ODDS * odds) > to_beat and odds > PLAINLY_NOT:
                best, to_beat = match.exchange, grade
        return best

    def rules_out(self, story: str, situation: str, odds: float) -> bool:
        return self.model is not None and self._fit(story, situation) <= odds

    def bears_out(self, story: str, situation: str) -> bool:
        return self.model is not None and self._fit(story, situation) >= _PLAINLY_SO

    def choose(
        self, quotations: Sequence[Quotation], story: str, bar: Bar, rival: Exchange | None = None
    ) -> Quotation | None:
        """Retrieval finds the subject, but cannot tell "I cheated" from "he cheated".

        Each passage is judged by itself, since a small model picks from a list by position.
        """
        if not self.model:
            return next(iter(quotations), None)
        fitting, (least_odds, least_merit) = [], bar.value
        if rival and quotations:
            least_odds = max(least_odds, self._fit(story, rival.about))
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
    heading = quotation.heading
    is_telling = text.length(heading) >= _TELLING_HEADING_WORDS
    return " ".join((heading if is_telling else text.sentences(quotation.text)[0]).split())
