"""Checks every sentence that a person did not get from the authored bank."""

import re
from pathlib import Path

from handrail import language, text
from handrail.content import load_languages
from handrail.dialogue.turn import MoveKind
from handrail.frozen import Frozen
from handrail.patterns import WordPatterns

_SHORTEST, _LONGEST = 4, 45
_CONTACT = re.compile(
    r"\d[\d ()-]{2,}\d|(?<!\d)\d{3}(?!\d)|https?:|www\.|\w\.(?:com|org|net|gov|cn)|@"
)
_MARKUP = re.compile(r"[<>{}\[\]*#_|\\\ufffd]")
_ENDING = re.compile(r"[.!?。！？][\"'”’]?$")


class Checks(Frozen):
    forbidden: dict[str, WordPatterns]
    """For drafts, by the reason that is recorded."""
    people: dict[str, WordPatterns]
    """A draft may mention each only if the person did."""
    not_for_clients: WordPatterns
    """Marks a guideline sentence that is addressed to professionals, or leans on its page."""


class Supervisor:
    def __init__(self, code: str, checks: Checks) -> None:
        self._language = code
        self._checks = checks

    def objection(self, kind: MoveKind, draft: str, heard: str) -> str | None:
        """Why a draft may not be said, if there is a reason. `heard` is what the person wrote."""
        folded, told = text.fold(draft), text.fold(heard)
        if fault := self._form_fault(draft):
            return fault
        if folded.count("?") != (kind is MoveKind.ASK) or (kind is MoveKind.ASK) != folded.endswith(
            "?"
        ):
            return "not one question" if kind is MoveKind.ASK else "a question out of place"
        for reason, pattern in self._checks.forbidden.items():
            if pattern.search(folded):
                return reason
        if any(x.search(folded) and not x.search(told) for x in self._checks.people.values()):
            return "invented person"
        if set(re.findall(r"\d+", folded)) - set(re.findall(r"\d+", told)):
            return "invented number"
        if " ".join(text.words(draft)) in " ".join(text.words(heard)):
            return "parrots the message"
        return None

    def may_quote(self, sentence: str) -> bool:
        folded = text.fold(sentence)
        unfit = "?" in folded or self._checks.not_for_clients.search(folded)
        return not unfit and not sentence[0].islower() and not self._form_fault(sentence)

    def _form_fault(self, wording: str) -> str | None:
        if not _SHORTEST <= text.length(wording) <= _LONGEST:
            return "too short or too long"
        if not _ENDING.search(wording):
            return "cut off"
        if _MARKUP.search(wording):
            return "markup"
        if _CONTACT.search(wording):
            return "unlisted number or link"
        mixed = text.has_han(wording) and re.search("[a-z]{3}", wording)
        if mixed or language.detect(wording) != self._language:
            return "wrong language"
        return None


def load_checks() -> dict[str, Checks]:
    return load_languages(Path(__file__).with_name("checks"), Checks)
