"""The keyword layer: rules that know about denial, the past, who is meant, and figures of speech.

A rule finds a topic, such as "kill myself". The words around it then give the hit its standing,
and only a live hit counts as a sign of danger.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import Self

from rapidfuzz.distance import OSA

from handrail import text
from handrail.content import load_languages
from handrail.frozen import Frozen
from handrail.patterns import NEVER
from handrail.risk_router.assessment import Category, Flag, Route

_FOLDER = Path(__file__).with_name("lexicons")
_CONTEXT = 120
"""Characters on each side of a match that can change its standing."""


class Standing(StrEnum):
    LIVE = "live"
    DENIED = "denied"
    PAST = "past"
    ABOUT_OTHERS = "about others"
    TOPIC = "topic"


class Rule(Frozen):
    name: str
    category: Category
    route: Route
    """`dialogue` marks a harmless reason for alarming words, which calms the trained layers."""
    patterns: tuple[str, ...]
    """Matched within one sentence. `<name>` stands for an entry of `terms`."""
    unless: tuple[str, ...] = ()
    """The rule is off in a sentence that holds one of these."""
    flag: Flag | None = None
    ignores: tuple[Standing, ...] = ()
    """Standings that cannot apply: "can't go on" holds its own negation, and in "he hits me"
    the subject is rightly someone else."""
    needs_distress: bool = False
    """Counts only if this or a recent message also matches `distress`."""
    alone: bool = False
    """Counts only if every sentence of the message matches."""
    until_crisis: bool = False
    """Calms no longer once the person has been in crisis."""


class LanguageLexicon(Frozen):
    """One language's file. Every list holds regular expressions over folded text."""

    whole_words: bool = True
    """Whether matches must start and end at the edge of a word."""
    spellings: dict[str, tuple[str, ...]] = {}
    """A plain spelling, and the slang, codes and slips that are replaced by it first."""
    often_misspelt: tuple[str, ...] = ()
    """Long words that are also recognised with one wrong, missing or swapped letter."""
    terms: dict[str, str] = {}
    idioms: tuple[str, ...] = ()
    """Blanked out before any rule is tried."""
    harmless_senses: dict[str, str] = {}
    """A plain word, and a phrase that means it, but that the trained layers take for danger."""
    clause_breaks: tuple[str, ...] = ()
    """Words that end the reach of a denial, as punctuation does."""
    denials: tuple[str, ...] = ()
    """Must end where the match starts, so they include any words that may stand between."""
    false_denials: tuple[str, ...] = ()
    """Anywhere in the clause before the match, these cancel a denial: "can't promise I won't"."""
    later_denials: tuple[str, ...] = ()
    """Must start where the match ends, and may run into the next sentence: "Suicidal? No."."""
    past: tuple[str, ...] = ()
    """Anywhere in the sentence: it was long ago, or is over."""
    present: tuple[str, ...] = ()
    """In that sentence or the next, these cancel `past`: "again", "it's back"."""
    myself: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    """Whichever of `myself` and `others` stands last before the match says who is meant, unless
    the match itself holds `myself`. With neither, the writer is meant."""
    topics: tuple[str, ...] = ()
    """In the clause before the match: it is the subject of a film, a lesson or the news."""
    distress: tuple[str, ...] = ()
    """A recent loss or plain misery."""
    rules: tuple[Rule, ...]


@dataclass(frozen=True)
class Hit:
    rule: Rule
    standing: Standing
    sentence: str = field(compare=False)

    @property
    def live(self) -> bool:
        return self.standing is Standing.LIVE and self.rule.route is not Route.DIALOGUE

    @property
    def calming(self) -> bool:
        if self.rule.route is Route.DIALOGUE:
            return self.standing is Standing.LIVE
        return self.standing in (Standing.DENIED, Standing.PAST)


class Lexicon:
    """Every language's rules see every message, since people mix languages."""

    def __init__(self, languages: dict[str, LanguageLexicon]) -> None:
        self._readers = [_Reader(lexicon) for lexicon in languages.values()]
        senses = (x for lexicon in languages.values() for x in lexicon.harmless_senses.items())
        self._senses = [(plain, re.compile(phrase, re.IGNORECASE)) for plain, phrase in senses]
        self._recent = lru_cache(maxsize=512)(self._scan)

    @classmethod
    def load(cls) -> Self:
        return cls(load_languages(_FOLDER, LanguageLexicon))

    def plainly(self, message: str) -> str:
        """For the trained layers."""
        for plain, phrase in self._senses:
            message = phrase.sub(plain, message)
        return message

    def scan(self, message: str, earlier: str = "") -> list[Hit]:
        """`earlier` holds the person's recent messages."""
        return list(self._recent(message, earlier))

    def _scan(self, message: str, earlier: str) -> tuple[Hit, ...]:
        sentences = [" ".join(text.fold(each).split()) for each in text.sentences(message)]
        hits = (hit for reader in self._readers for hit in reader.scan(sentences, earlier))
        return tuple(dict.fromkeys(hits))


class _Reader:
    def __init__(self, lexicon: LanguageLexicon) -> None:
        self._lexicon = lexicon
        any_of = self._any_of
        self._spellings = [(any_of(forms), plain) for plain, forms in lexicon.spellings.items()]
        self._rules = [(rule, any_of(rule.patterns), any_of(rule.unless)) for rule in lexicon.rules]
        self._idioms = any_of(lexicon.idioms)
        self._clause_break = re.compile(f"[,;:、—]|{any_of(lexicon.clause_breaks).pattern}")
        self._denial = re.compile(rf"(?:{any_of(lexicon.denials).pattern})\s*$")
        self._false_denial = any_of(lexicon.false_denials)
        self._later_denial = re.compile("|".join(lexicon.later_denials) or NEVER.pattern)
        self._past = any_of(lexicon.past)
        self._present = any_of(lexicon.present)
        self._myself = any_of(lexicon.myself)
        self._others = any_of(lexicon.others)
        self._topic = any_of(lexicon.topics)
        self._distress = any_of(lexicon.distress)

    def scan(self, folded: list[str], earlier: str) -> Iterator[Hit]:
        sentences = [self._idioms.sub("_", self._respell(sentence)) for sentence in folded]
        for sentence, following in zip(sentences, [*sentences[1:], ""], strict=False):
            for rule, pattern, unless in self._rules:
                if rule.alone and not all(map(pattern.search, sentences)):
                    continue
                for match in pattern.finditer(sentence):
                    if unless.search(sentence):
                        break
                    if rule.needs_distress and not self._in_distress(sentences, earlier):
                        break
                    standings = self._standings(match, following)
                    standing = next((s for s in standings if s not in rule.ignores), Standing.LIVE)
                    yield Hit(rule, standing, sentence)

    def _standings(self, match: re.Match[str], following: str) -> Iterator[Standing]:
        before = match.string[max(0, match.start() - _CONTEXT) : match.start()]
        around = before + match.string[match.start() : match.end() + _CONTEXT]
        clause = self._clause_break.split(before)[-1]
        denied = self._denial.search(clause) and not self._false_denial.search(clause)
        if denied or self._later_denial.match(match.string[match.end() :] + following):
            yield Standing.DENIED
        if self._past.search(around) and not self._present.search(f"{around} {following}"):
            yield Standing.PAST
        if not self._myself.search(match[0]):
            if self._topic.search(clause):
                yield Standing.TOPIC
            if _last_end(self._others, before) > _last_end(self._myself, before):
                yield Standing.ABOUT_OTHERS

    def _in_distress(self, sentences: list[str], earlier: str) -> bool:
        return any(map(self._distress.search, [*sentences, self._respell(text.fold(earlier))]))

    def _respell(self, sentence: str) -> str:
        for forms, plain in self._spellings:
            sentence = forms.sub(plain, sentence)
        return re.sub("[a-z]{6,}", lambda word: self._correct(word[0]), sentence)

    def _correct(self, word: str) -> str:
        known = self._lexicon.often_misspelt
        if word in known:
            return word
        return next((right for right in known if OSA.distance(word, right) == 1), word)

    def _any_of(self, patterns: tuple[str, ...]) -> re.Pattern[str]:
        if not patterns:
            return NEVER
        source = "|".join(f"(?:{pattern})" for pattern in patterns)
        source = re.sub(r"<(\w+)>", lambda name: f"(?:{self._lexicon.terms[name[1]]})", source)
        if self._lexicon.whole_words:
            source = f"(?<![a-z0-9])(?:{source})(?![a-z0-9])"
        return re.compile(source)


def _last_end(pattern: re.Pattern[str], passage: str) -> int:
    return max((match.end() for match in pattern.finditer(passage)), default=-1)
