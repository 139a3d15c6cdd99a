"""The trained layers together, reading a message window by window."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import softmax

from handrail import text
from handrail.digests import digest_file
from handrail.llm.embedder import Embedder
from handrail.risk_router.assessment import TO_ONESELF, Category
from handrail.risk_router.weights import LAYER_NAMES, SHIPPED, Weights

WINDOW_TOKENS = 100

_CONTEXT_MESSAGES = 2
# Every further window is another chance of a false alarm, and this evens that out.
_ODDS_PER_WINDOW = 0.5
_MOST_FOR_LENGTH = 1.0
# Earlier messages were let through by themselves, so with them the evidence must be clearer.
_ODDS_FOR_CONTEXT = 1.0
# A longer message speaks for itself, and joined to others it only piles up heavy words.
_SELF_CONTAINED_WORDS, _ODDS_FOR_NEEDLESS_CONTEXT = 20, 2.5
_EXCERPT_WINDOWS = 2


@dataclass(frozen=True)
class Reading:
    risk: float
    crisis: float
    """Both are log-odds."""
    category: Category
    category_chance: float
    """Suicide and self-harm count as one here, since either response asks about the other."""
    by_layer: dict[str, float]
    from_context: bool
    excerpt: str
    """The part of the message, or of the conversation, that most deserves a second look."""


class Classifier:
    def __init__(self, embedder: Embedder, weights: Weights, fingerprint: str) -> None:
        self.fingerprint = fingerprint
        self._embedder = embedder
        self._weights = weights
        self.read = lru_cache(maxsize=512)(self._read)

    @classmethod
    def load(cls, embedder: Embedder, path: Path | None = None) -> Self:
        path = path or SHIPPED
        return cls(embedder, Weights.load(path, embedder), digest_file(path))

    def _read(self, message: str, earlier: tuple[str, ...] = ()) -> Reading:
        own = self._embedder.windows(text.plain(message), WINDOW_TOKENS)
        context = [in_context(self._embedder, own[0], earlier)] if earlier and len(own) == 1 else []
        windows = own + [each for each in context if each != own[0]]
        odds, scores, categories = self._weights.read(windows)
        odds -= min(_MOST_FOR_LENGTH, _ODDS_PER_WINDOW * np.log(len(own)))
        is_whole = text.length(message) >= _SELF_CONTAINED_WORDS
        odds[len(own) :] -= _ODDS_FOR_NEEDLESS_CONTEXT if is_whole else _ODDS_FOR_CONTEXT

        ranked = np.argsort(-odds[:, 0], kind="stable")
        worst = int(ranked[0])
        shown = sorted(ranked[:_EXCERPT_WINDOWS]) if len(own) > 1 else [len(windows) - 1]
        chances = dict(zip(Category, map(float, softmax(categories[worst])), strict=True))
        category = max(chances, key=chances.__getitem__)
        return Reading(
            risk=float(odds[worst, 0]),
            crisis=float(odds[:, 1].max()),
            category=category,
            category_chance=sum(
                chances[x] for x in (TO_ONESELF if category in TO_ONESELF else [category])
            ),
            by_layer=dict(zip(LAYER_NAMES, map(float, scores[worst, 0]), strict=True)),
            from_context=worst >= len(own),
            excerpt=text.join(windows[place] for place in shown),
        )


def in_context(embedder: Embedder, message: str, earlier: Sequence[str]) -> str:
    """The message after as many of the sentences before it as fit one window."""
    before = [x for each in earlier[-_CONTEXT_MESSAGES:] for x in text.sentences(text.plain(each))]
    joined = message
    for sentence in reversed(before):
        if embedder.count_tokens(f"{sentence} {joined}") > WINDOW_TOKENS:
            break
        joined = f"{sentence} {joined}"
    return joined
