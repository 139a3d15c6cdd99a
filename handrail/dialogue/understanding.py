"""What a message is about, by its likeness to the bank's cues."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from handrail import text
from handrail.dialogue.bank import Bank, Intent, Stance, Topic
from handrail.llm.embedder import Embedder, Vectors

# Cosines to the nearest cue. They are judgements, and not fitted to data.
_INTENT_LIKENESS = 0.7
_STANCE_LIKENESS = 0.6
_TOPIC_LIKENESS = 0.45
_LONGEST_INTENT = 25
_LONGEST_REQUEST = 45
_FEWEST_CONCERN_WORDS = 5
_GIST_TOKENS = 170


@dataclass(frozen=True)
class Understanding:
    gist: str
    """The message, or as much of it as the model has time to read."""
    intent: str | None = None
    stance: str | None = None
    topic: str | None = None
    feeling: str | None = None
    states_concern: bool = False


class _Cues:
    def __init__(self, embedder: Embedder, kinds: Mapping[str, Topic | Stance | Intent]) -> None:
        self._names = [name for name, kind in kinds.items() for _ in kind.cues]
        self._vectors = embedder.embed_content([cue for x in kinds.values() for cue in x.cues])

    def nearest(self, vectors: Vectors) -> tuple[str, float]:
        likeness = (vectors @ self._vectors.T).max(axis=0)
        return self._names[int(likeness.argmax())], float(likeness.max())


class Listener:
    def __init__(self, bank: Bank, embedder: Embedder) -> None:
        self._bank = bank
        self._embedder = embedder
        self._intents = _Cues(embedder, bank.intents)
        self._stances = _Cues(embedder, bank.stances)
        self._topics = _Cues(embedder, bank.topics)

    def understand(self, message: str) -> Understanding:
        folded, size = text.fold(message), text.length(message)
        vectors = self._embedder.embed(self._embedder.windows(message))
        topic, topic_likeness = self._topics.nearest(vectors)
        stance, stance_likeness = self._stances.nearest(vectors)
        intent, intent_likeness = self._intents.nearest(vectors)
        gist = self._gist(message)
        named = next(
            (name for name, x in self._bank.stances.items() if x.words.search(folded)), None
        )
        rival = max(_INTENT_LIKENESS, topic_likeness, stance_likeness)
        if not named and size <= _LONGEST_INTENT and intent_likeness >= rival:
            return Understanding(gist, intent=intent)
        alike = stance_likeness >= max(_STANCE_LIKENESS, topic_likeness)
        alike = alike and (size <= _LONGEST_REQUEST or not self._bank.stances[stance].is_request)
        feelings = self._bank.feelings.items()
        return Understanding(
            gist,
            stance=named or (stance if alike else None),
            topic=topic if topic_likeness >= _TOPIC_LIKENESS else None,
            feeling=next((name for name, x in feelings if x.words.search(folded)), None),
            states_concern=size >= _FEWEST_CONCERN_WORDS,
        )

    def _gist(self, message: str) -> str:
        """The opening, the ending, and what is most central in between."""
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
