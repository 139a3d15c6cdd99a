"""The words by which passages are matched: stemmed, or segmented where there are no spaces."""

import re
import threading
from functools import lru_cache

import rjieba
import snowballstemmer

from handrail import text
from handrail.guidelines_index.rules import Rules

_TERM = re.compile(rf"[{text.HAN}]+|[^\W\d_{text.HAN}]+(?:'[a-z]+)?")


class Terms:
    def __init__(self, rules: Rules) -> None:
        languages = rules.languages.values()
        self._stop_words = {word for language in languages for word in language.stop_words.split()}
        self._stemmers = [snowballstemmer.stemmer(x.stemmer) for x in languages if x.stemmer]
        self._lock = threading.Lock()
        self._stem = lru_cache(maxsize=100_000)(self._stem_anew)

    def __call__(self, passage: str) -> list[str]:
        found: list[str] = []
        for run in _TERM.findall(text.fold(passage)):
            if text.has_han(run):
                found += [x for x in rjieba.cut_for_search(run) if x not in self._stop_words]
            elif len(run) > 1 and run not in self._stop_words:
                found.append(self._stem(run))
        return found

    def _stem_anew(self, word: str) -> str:
        with self._lock:  # A stemmer keeps the word in itself while it works.
            for stemmer in self._stemmers:
                word = stemmer.stemWord(word)
        return word
