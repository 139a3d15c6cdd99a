"""What handrail owes a person after a history that it did not hold. Its replies are not believed:
one counts only where it asks about danger."""

from dataclasses import dataclass
from functools import cached_property

from handrail import text
from handrail.dialogue.crisis.script import Script
from handrail.dialogue.crisis.triage import SAFE_NOW, Event, Triage
from handrail.dialogue.phrasebook import Phrasebook
from handrail.dialogue.state import CHECK_IN_AFTER, Phase, Risk
from handrail.risk_router.assessment import Category


@dataclass
class Debts:
    phrasebook: Phrasebook
    scripts: tuple[Script, ...]
    opening: bool = False
    """A crisis began, or became urgent."""
    question: Category | None = None
    """A hint that nobody asked about."""
    is_fresh: bool = False

    def after_message(self, before: Risk, outcome: Triage) -> None:
        worse = outcome.risk.urgent and not before.urgent
        self.opening = self.opening or worse or outcome.event is Event.OPEN
        self.is_fresh = outcome.event in (Event.ASK, Event.ASK_AGAIN)
        if self.is_fresh:
            self.question = outcome.risk.category
        elif outcome.assessment.denied or outcome.event is Event.OPEN:
            self.question = None

    def after_reply(self, risk: Risk, reply: str) -> Risk:
        if risk.phase is Phase.CRISIS:
            return risk
        if category := self._asked_about(reply, risk):
            self.question = None
            return risk.but(phase=Phase.ASKED, category=category, turns=0)
        return risk.but(awaiting=SAFE_NOW) if self.phrasebook.asks_if_safe(reply) else risk

    def owed(self, risk: Risk) -> Risk:
        if risk.phase is Phase.CRISIS:
            return risk.but(unmet=self.opening)
        risk = risk.but(denied_score=None)
        if self.opening:
            return risk.but(phase=Phase.WATCH, turns=CHECK_IN_AFTER, unmet=True)
        if self.question:
            stale = int(not self.is_fresh)
            return risk.but(phase=Phase.ASKED, category=self.question, turns=stale, unmet=True)
        return risk

    def _asked_about(self, reply: str, risk: Risk) -> Category | None:
        """handrail's own questions are known by heart, in case a client has changed the rest."""
        folded = text.fold(reply)
        for question, category in self._own_questions.items():
            if question in folded:
                return category or risk.category or Category.SUICIDE
        return self.phrasebook.danger_asked_about(reply)

    @cached_property
    def _own_questions(self) -> dict[str, Category | None]:
        """A check-in is about no category of its own."""
        found: dict[str, Category | None] = {}
        for script in self.scripts:
            asks = [(name, each.clarify.ask) for name, each in script.categories.items()]
            for category, wordings in [*asks, (None, script.check_in)]:
                for each in wordings:
                    found.setdefault(text.fold(each), category)
        return found
