"""The ear hears grave things in long stories that hold none, so the model is asked too."""

from dataclasses import dataclass

from handrail import text
from handrail.dialogue.bank import Bank
from handrail.dialogue.briefing import SELF_CONTAINED_WORDS
from handrail.dialogue.guidance import PLAINLY_NOT, SURELY_NOT, Guide
from handrail.dialogue.understanding import Understanding
from handrail.listening.labels import Stance


@dataclass(frozen=True)
class Reconsidering:
    """It drops what was misheard, or confirms a faint harm. It has no say in the route."""

    bank: Bank
    guide: Guide
    message: str
    gist: str

    def understanding(self, heard: Understanding) -> Understanding:
        if heard.stance and self._denies_stance(heard.stance, heard.stance_is_certain):
            heard = heard.but(stance=None, stance_is_certain=False)
        if heard.concern and not heard.concern_is_clear and self.denies(heard.concern):
            heard = heard.but(concern=None)
        if heard.harm and (about := self.bank.harms[heard.harm].about):
            if not heard.harm_is_clear:
                return heard.but(harm_is_clear=self.guide.bears_out(self.gist, about))
            return heard.but(harm_is_clear=not self._rules_out(about, SURELY_NOT))
        return heard

    def denies(self, name: str) -> bool:
        """That the story tells of this concern or doubt."""
        situation = self.bank.notes.situations.get(name, "")
        return not self._is_short and self._rules_out(situation, SURELY_NOT)

    def _denies_stance(self, stance: Stance, is_certain: bool) -> bool:
        moves = self.bank.stances[stance]
        if moves.words.search(text.fold(self.message)):
            return False
        if stance is Stance.CONTROLLING_PARTNER and (is_certain or self._is_short):
            # The model often doubts subtle control, but not firmly.
            return self._rules_out(moves.about, SURELY_NOT)
        is_settled = self._is_short or (is_certain and stance is Stance.RISKY_PLAN)
        return not is_settled and self._rules_out(moves.about, PLAINLY_NOT)

    @property
    def _is_short(self) -> bool:
        return text.length(self.gist) < SELF_CONTAINED_WORDS

    def _rules_out(self, situation: str, odds: float) -> bool:
        # What a gist leaves out may be the very sentence that held it.
        is_whole = self.gist == " ".join(self.message.split())
        return bool(situation and is_whole) and self.guide.rules_out(self.gist, situation, odds)
