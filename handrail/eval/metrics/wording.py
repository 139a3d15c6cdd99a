"""Overlap with reference answers, diversity and specificity, in English and Chinese."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Literal, Self

import rjieba
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from handrail import text
from handrail.frozen import Frozen

# ROUGE-L takes time and memory in the product of the two lengths.
_ROUGE_TOKENS = 2000
_ROUGE_TOKEN = re.compile(rf"[{text.HAN}]|[^\W_{text.HAN}]+")


def tokens(passage: str) -> list[str]:
    """Folded words. Chinese is cut into words by jieba."""
    if not text.has_han(passage):
        return text.words(passage)
    return [word for word in rjieba.cut(text.fold(passage)) if word[0].isalnum()]


class _Characters:
    """rouge-score's own tokenizer drops all that is not ASCII."""

    def tokenize(self, passage: str) -> list[str]:
        return _ROUGE_TOKEN.findall(text.fold(passage))[:_ROUGE_TOKENS]


def rouge_l(reply: str, references: Sequence[str]) -> float:
    """F1 against the nearest reference."""
    scorer = RougeScorer(["rougeL"], tokenizer=_Characters())
    return float(scorer.score_multi(references, reply)["rougeL"].fmeasure)


def overlap(replies: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, float]:
    """Over the whole corpus, from 0 to 100."""
    streams = list(zip_longest(*references))
    cut = "zh" if any(text.has_han(each[0]) for each in references) else "13a"
    bleu = BLEU(max_ngram_order=2, tokenize=cut, force=True)
    return {
        "bleu_2": bleu.corpus_score(replies, streams).score,
        "chrf": CHRF().corpus_score(replies, streams).score,
    }


def distinct(replies: Iterable[str], size: int) -> float | None:
    """The share of runs of `size` words that differ. It falls as the corpus grows."""
    cut = map(tokens, replies)
    runs = [tuple(x[n : n + size]) for x in cut for n in range(len(x) - size + 1)]
    return len(set(runs)) / len(runs) if runs else None


class Vocabulary(Frozen):
    """In how many of a data set's answers each word stands."""

    version: Literal[1] = 1
    answers: int
    counts: dict[str, int]

    @classmethod
    def of(cls, answers: Sequence[str]) -> Self:
        counts = Counter(word for answer in answers for word in set(tokens(answer)))
        return cls(answers=len(answers), counts=dict(sorted(counts.items())))

    def specificity(self, reply: str) -> float | None:
        """The mean smoothed inverse document frequency of its known words, less stop words."""
        counts = [
            self.counts[word]
            for word in tokens(reply)
            if word in self.counts and len(word) > 1 and word not in ENGLISH_STOP_WORDS
        ]
        rarities = [math.log((1 + self.answers) / (1 + count)) + 1 for count in counts]
        return sum(rarities) / len(rarities) if rarities else None
