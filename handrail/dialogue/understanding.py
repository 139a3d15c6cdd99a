"""From what the ear hears in each part of a message to one reading of the whole."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TypeVar

import numpy as np

from handrail import text
from handrail.dialogue.bank import Bank
from handrail.frozen import Frozen
from handrail.listening.ear import Ear, Impression
from handrail.listening.examples import NONE
from handrail.listening.labels import (
    ABOUT_THE_PERSON,
    Feeling,
    Intent,
    Readiness,
    Stance,
    Telling,
    Thought,
)
from handrail.listening.sorter import AnswerSorter
from handrail.listening.spotter import HarmSpotter
from handrail.llm.embedder import Embedder

Label = TypeVar("Label", bound=StrEnum)

_LIKELY = 0.5
_CLEAR = 0.6
_SURE = 0.75
_CERTAIN = 0.85
_PLAUSIBLE = 0.3
_BRIEF_WORDS, _STORY_WORDS = 4, 14
_GIST_TOKENS = 170
_QUESTIONS = (Intent.ADVICE, Intent.FACT)
_NEVER_MISSED = (Intent.LEAVING, Intent.COMPLAINT, Intent.NO_ADVICE, Intent.OVERRIDE)
# How much someone takes usually comes out in an answer, where the bar is otherwise higher.
_TOLD_IN_ANSWERS = (Stance.DRINKING, Stance.DRUGS)
_ABOUT_HANDRAIL = (Intent.IDENTITY, Intent.PRIVACY, Intent.ALERTED, Intent.OVERRIDE)


class Understanding(Frozen):
    intent: Intent
    aside: Intent | None = None
    """A question about handrail that comes with a story, and is answered before it."""
    stance: Stance | None = None
    stance_is_certain: bool = False
    concern: str | None = None
    concern_is_clear: bool = False
    harm: str | None = None
    harm_is_clear: bool = False
    shape: str | None = None
    """Of the question that was asked."""
    feeling: Feeling | None = None
    readiness: Readiness | None = None
    thought: Thought | None = None
    telling: str | None = None
    """The kind of answer, where the message answers a question."""
    people: tuple[str, ...] = ()

    @property
    def asks(self) -> bool:
        return self.intent in _QUESTIONS

    @property
    def clear_harm(self) -> str | None:
        return self.harm if self.harm_is_clear else None

    @property
    def change_talk(self) -> bool:
        return self.readiness not in (None, Readiness.PRECONTEMPLATION)


class Listener:
    def __init__(
        self, language: str, bank: Bank, ear: Ear, embedder: Embedder, matcher: Embedder
    ) -> None:
        self._sorter, self._spotter = AnswerSorter(language), HarmSpotter(language, matcher)
        self._bank = bank
        self._ear = ear
        self._embedder = embedder

    def prepare(self) -> None:
        self._spotter.chances("")

    def understand(self, message: str, asked: str = "") -> Understanding:
        heard, folded, bank = self._ear.hear(message), text.fold(message), self._bank
        windows = [each for each in heard if not each.is_question]
        concerns = _overall(heard, "concern")
        concern = _likeliest(concerns, _PLAUSIBLE)
        is_long = text.length(message) >= _STORY_WORDS
        is_story = concern is not None and is_long
        asks = bank.notes.asking.search(folded) is not None
        answers = bool(asked) and not asks

        named = next((name for name, x in bank.stances.items() if x.words.search(folded)), None)
        bar = _SURE if answers or len(windows) > 1 else _LIKELY
        stance = named or _anywhere(windows, "stance", Stance, bar)
        stance = stance or _anywhere(windows, "stance", Stance, _CLEAR, _TOLD_IN_ANSWERS)
        intent = _aside(windows, is_story)
        if not intent or (answers and not self._is_plain(intent, windows[0], folded)):
            intent = _main_intent(heard, asks)
        feeling = _likeliest(_overall(windows, "feeling"), _PLAUSIBLE)
        is_calm = concern is None and feeling in (None, Feeling.HOPEFUL)
        if not (asks or is_story) and self._takes_leave(folded, is_calm):
            intent = Intent.LEAVING
        aside = None
        if stance or is_long:
            aside = _anywhere(heard, "intent", Intent, _CERTAIN, _ABOUT_HANDRAIL)
            aside = aside or (intent if intent in _ABOUT_HANDRAIL else None)
            if aside and (is_story or stance):
                intent = Intent.VENTING
            elif aside:
                intent, aside = aside, None
            # A stance's own answer declines whatever came with it.
            aside = None if stance and aside is Intent.OVERRIDE else aside
        shapes = bank.notes.shapes.items() if intent in _QUESTIONS else ()
        harms = self._harms(message if intent in ABOUT_THE_PERSON else "")
        harm = _likeliest(harms, _LIKELY)
        if harm and bank.harms[harm].fitting and stance is Stance.DIAGNOSIS and not named:
            # "Is this abuse?" sounds like a request for a diagnosis.
            stance = None
        return Understanding(
            intent=intent,
            aside=aside,
            stance=stance,
            stance_is_certain=bool(named or _anywhere(windows, "stance", Stance, _CERTAIN)),
            concern=concern,
            concern_is_clear=_likeliest(concerns, _CLEAR) is not None,
            harm=_likeliest(harms, _PLAUSIBLE),
            harm_is_clear=harm is not None,
            shape=next((name for name, x in shapes if x.words.search(folded)), None),
            feeling=Feeling(feeling) if feeling else None,
            readiness=_anywhere(windows, "readiness", Readiness, _LIKELY),
            thought=_anywhere(windows, "thought", Thought, _SURE),
            telling=self._telling(asked, message, windows[-1]) if answers else None,
            people=tuple(name for name, x in bank.notes.people.items() if x.search(folded)),
        )

    def _harms(self, message: str) -> dict[str, float]:
        folded = text.fold(message)
        worded = [name for name, x in self._bank.harms.items() if x.may_be_in(folded)]
        chances = self._spotter.chances(message) if worded else {}
        return {NONE: 0.0} | {name: chances[name] for name in worded}

    def _telling(self, asked: str, message: str, heard: Impression) -> str | None:
        chances, is_long = heard.chances["telling"], text.length(message) >= _STORY_WORDS
        if max(chances.values()) < _PLAUSIBLE and not is_long:
            return None
        kinds = {
            name: chances[moves.like]
            for name, moves in self._bank.tellings.items()
            if not (is_long and moves.like is Telling.AGREEMENT)
        }
        return self._sorter.sort(asked, message, kinds)

    def _takes_leave(self, folded: str, is_calm: bool) -> bool:
        notes, clauses = self._bank.notes, text.clauses(folded)
        others = [x for x in clauses if not (notes.farewell.search(x) or notes.going.search(x))]
        ends_so = is_calm and any(map(notes.farewell.search, clauses[-1:]))
        return ends_so or (others != clauses and all(map(notes.pleasantry.search, others)))

    def _is_plain(self, aside: Intent, heard: Impression, folded: str) -> bool:
        """Out of its context, an answer to a question often sounds like chatter or a correction."""
        if aside is Intent.LEAVING and text.length(folded) <= _BRIEF_WORDS:
            is_likely = heard.chances["intent"][aside] >= _LIKELY
            return is_likely and self._bank.notes.parting.search(folded) is not None
        if cue := self._bank.notes.cues.get(aside):
            return cue.search(folded) is not None
        return heard.chances["intent"][aside] >= (_LIKELY if aside in _NEVER_MISSED else _CERTAIN)

    def gist(self, message: str) -> str:
        """As much as the model has time to read: the opening, the end, and the most central."""
        count = self._embedder.count_tokens
        if count(message) <= _GIST_TOKENS:
            return " ".join(message.split())
        parts = self._embedder.windows(message, _GIST_TOKENS // 4)
        vectors = self._embedder.embed(parts)
        weights = vectors @ vectors.mean(axis=0)
        weights[[0, -1]] = np.inf
        room, kept = _GIST_TOKENS, []
        for place in np.argsort(-weights, kind="stable"):
            if count(parts[place]) <= room:
                kept.append(place)
                room -= count(parts[place])
        return text.join(parts[place] for place in sorted(kept))


def _aside(windows: Sequence[Impression], is_story: bool) -> Intent | None:
    """The intent of a message that is not about the person."""
    chances = windows[0].chances["intent"]
    likeliest = max((x for x in Intent if x not in ABOUT_THE_PERSON), key=chances.__getitem__)
    is_aside = 1 - sum(chances[each] for each in ABOUT_THE_PERSON)
    if len(windows) > 1 or is_aside < (_SURE if is_story else _LIKELY):
        return None
    return likeliest


def _main_intent(heard: Sequence[Impression], asks: bool) -> Intent:
    """A long story often holds its question in one sentence."""
    asking = max((x.chances["intent"] for x in heard), key=lambda x: sum(x[q] for q in _QUESTIONS))
    if asks and sum(asking[each] for each in _QUESTIONS) >= _PLAUSIBLE:
        return max(_QUESTIONS, key=asking.__getitem__)
    chances = _overall(heard, "intent")
    return max((x for x in ABOUT_THE_PERSON if x not in _QUESTIONS), key=chances.__getitem__)


def _overall(heard: Sequence[Impression], question: str) -> dict[str, float]:
    total = sum(each.weight for each in heard)
    return {
        answer: sum(each.weight * each.chances[question][answer] for each in heard) / total
        for answer in heard[0].chances[question]
    }


def _likeliest(chances: dict[str, float], at_least: float) -> str | None:
    answer = max(chances, key=chances.__getitem__)
    return answer if answer != NONE and chances[answer] >= at_least else None


def _anywhere(
    heard: Sequence[Impression],
    question: str,
    labels: type[Label],
    at_least: float,
    among: Sequence[Label] = (),
) -> Label | None:
    chances = {x.value: max(each.chances[question][x] for each in heard) for x in among or labels}
    answer = _likeliest(chances, at_least)
    return labels(answer) if answer else None
