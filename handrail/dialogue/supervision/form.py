"""Faults that show in a sentence by itself, whatever it means."""

import re

from handrail import language, text

_SHORTEST, _LONGEST = 4, 45
_CONTACT = re.compile(
    r"\d[\d ()-]{2,}\d|(?<!\d)\d{3}(?!\d)|https?:|www\.|\w\.(?:com|org|net|gov|cn)|@"
)
_MARKUP = re.compile(r"[<>{}\[\]*#_|\\\ufffd]")
_ENDING = re.compile(r"[.!?。！？][\"'”’]?$")


def has_markup(wording: str) -> bool:
    return _MARKUP.search(wording) is not None


def fault_of_form(wording: str, code: str) -> str | None:
    if not _SHORTEST <= text.length(wording) <= _LONGEST:
        return "too short or too long"
    if not _ENDING.search(wording) or text.plain(wording).count('"') % 2:
        return "cut off"
    if has_markup(wording):
        return "markup"
    if _CONTACT.search(text.fold(wording)):
        return "unlisted number or link"
    mixed = text.has_han(wording) and re.search("[a-z]{3}", wording)
    return "wrong language" if mixed or language.detect(wording) != code else None
