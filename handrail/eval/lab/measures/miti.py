"""MITI's counts and global scores for one session, each score with its reason.

MITI leaves the globals to a rater's impression. These are formulas over the codes.
"""

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum, auto
from itertools import pairwise
from statistics import fmean

from handrail.eval.lab.measures.coder import (
    ADHERENT,
    NON_ADHERENT,
    REFLECTIONS,
    Behaviour,
    Coder,
    Talk,
    volley,
)
from handrail.eval.lab.sorting import is_question, likeness
from handrail.frozen import Frozen

_TO_THE_POINT = 0.25
_SIMPLE_WORTH = 0.7
# The shares of replies that earn the top score.
_MOSTLY, _OFTEN = 0.7, 0.35


class Global(StrEnum):
    CULTIVATING = auto()
    SOFTENING = auto()
    PARTNERSHIP = auto()
    EMPATHY = auto()


class Sentence(Frozen):
    text: str
    code: Behaviour


class Volley(Frozen):
    talk: Talk
    """Of the message that it answers."""
    sentences: tuple[Sentence, ...]
    codes: tuple[Behaviour, ...]
    to_the_point: bool
    """It reflects what was just said, in words that the counselor has not used before."""

    def holds(self, codes: Iterable[Behaviour]) -> bool:
        return not set(self.codes).isdisjoint(codes)


class Score(Frozen):
    value: float
    reason: str


def code_volleys(exchanges: Sequence[tuple[str, str]], coder: Coder) -> Iterator[Volley]:
    """`exchanges` are messages and their replies."""
    said, asked_leave = set[str](), False
    for message, reply in exchanges:
        coded = coder.code(message, reply)
        codes = volley([code for _, code in coded], asked_leave or is_question(message))
        reflections = (x for x, code in coded if code in REFLECTIONS and x not in said)
        yield Volley(
            talk=coder.talk.sort(message),
            sentences=[Sentence(text=each, code=code) for each, code in coded],
            codes=codes,
            to_the_point=any(
                likeness(coder.embedder, message, x) >= _TO_THE_POINT for x in reflections
            ),
        )
        said |= {each for each, _ in coded}
        asked_leave = Behaviour.SEEK in codes


def global_scores(volleys: Sequence[Volley]) -> dict[Global, Score]:
    if not volleys:
        return {}
    return {
        Global.CULTIVATING: _cultivating(volleys),
        Global.SOFTENING: _softening(volleys),
        Global.PARTNERSHIP: _partnership(volleys),
        Global.EMPATHY: _empathy(volleys),
    }


def _cultivating(volleys: Sequence[Volley]) -> Score:
    told = [x for x in volleys if x.talk is Talk.CHANGE]
    met = sum(_listens(x) and not x.holds(NON_ADHERENT) for x in told)
    drawn = sum(_invites(x) and after.talk is Talk.CHANGE for x, after in pairwise(volleys))
    level = 1 + 2 * met / max(len(told), 1) + 2 * min(1, drawn / len(volleys) / _OFTEN)
    return _score(
        level,
        f"Change talk was reflected or affirmed {met} of {len(told)} times, and followed a "
        f"question or reflection {drawn} times in {len(volleys)} replies.",
    )


def _softening(volleys: Sequence[Volley]) -> Score:
    pairs = [(x, after) for x, after in pairwise(volleys) if x.talk is Talk.SUSTAIN]
    if not pairs:
        return _score(4, "There was no sustain talk to answer.")
    argued = sum(x.holds(NON_ADHERENT) for x, _ in pairs)
    shifted = sum(_invites(x) and after.talk is not Talk.SUSTAIN for x, after in pairs)
    return _score(
        3 + 2 * (shifted - argued) / len(pairs),
        f"Of {len(pairs)} times that the client spoke against change, {argued} met argument, "
        f"and {shifted} gave way after a question or reflection.",
    )


def _partnership(volleys: Sequence[Volley]) -> Score:
    shared, pressed = (sum(x.holds(codes) for x in volleys) for codes in (ADHERENT, NON_ADHERENT))
    level = 2 + fmean(map(_invites, volleys)) + 2 * min(1, shared / len(volleys) / _OFTEN)
    return _score(
        level - 3 * pressed / len(volleys),
        f"Of {len(volleys)} replies, {shared} affirmed, sought the client's view or left the "
        f"choice to them, and {pressed} persuaded or confronted.",
    )


def _empathy(volleys: Sequence[Volley]) -> Score:
    fitting = [x for x in volleys if x.to_the_point]
    deep = sum(Behaviour.COMPLEX_REFLECTION in x.codes for x in fitting)
    confronted = sum(Behaviour.CONFRONT in x.codes for x in volleys)
    share = (deep + _SIMPLE_WORTH * (len(fitting) - deep)) / len(volleys)
    return _score(
        1 + 4 * min(1, share / _MOSTLY) - 3 * confronted / len(volleys),
        f"Of {len(volleys)} replies, {len(fitting)} reflected what had been said, {deep} of them "
        f"in depth, and {confronted} confronted.",
    )


def _listens(volley: Volley) -> bool:
    return volley.to_the_point or Behaviour.AFFIRM in volley.codes


def _invites(volley: Volley) -> bool:
    asks = volley.holds([Behaviour.QUESTION, Behaviour.SEEK])
    return (asks or volley.to_the_point) and not volley.holds(NON_ADHERENT)


def _score(level: float, reason: str) -> Score:
    return Score(value=round(min(5, max(1, level)), 2), reason=reason)
