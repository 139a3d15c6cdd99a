"""Coding sentences: the counselor's behaviour, the client's talk, and the steps of a crisis."""

from collections.abc import Collection, Sequence
from enum import StrEnum, auto
from pathlib import Path

from handrail import text
from handrail.eval.lab.sorting import (
    MOST_SENTENCES,
    Sorter,
    addresses,
    is_question,
    likeness,
    read_examples,
)
from handrail.llm.embedder import Embedder

_EXAMPLES = Path(__file__).with_name("examples")
# A sentence may take two steps at once, as in "go to a neighbour, and call 911".
_A_STEP, _ALSO_A_STEP = 0.45, 0.35
# Set on AnnoMI's conversations that are not held out. A reflection echoes the message, and
# the margin for depth gives as many complex ones as people found there.
_DEEP_BY, _AN_INVITATION = 0.1, 0.4
_PER_LIKENESS, _UNRELATED, _TELLING_WORDS = 0.8, 0.2, 4


class Behaviour(StrEnum):
    """The ten codes of MITI 4.2."""

    QUESTION = auto()
    SIMPLE_REFLECTION = auto()
    COMPLEX_REFLECTION = auto()
    AFFIRM = auto()
    SEEK = auto()
    AUTONOMY = auto()
    INFORMATION = auto()
    PERSUADE = auto()
    PERSUADE_WITH_PERMISSION = auto()
    CONFRONT = auto()
    NONE = auto()


REFLECTIONS = frozenset([Behaviour.SIMPLE_REFLECTION, Behaviour.COMPLEX_REFLECTION])
ADHERENT = frozenset([Behaviour.SEEK, Behaviour.AFFIRM, Behaviour.AUTONOMY])
NON_ADHERENT = frozenset([Behaviour.CONFRONT, Behaviour.PERSUADE])
_LECTURING = (Behaviour.CONFRONT, Behaviour.INFORMATION)


class MainBehaviour(StrEnum):
    """AnnoMI's."""

    QUESTION = auto()
    REFLECTION = auto()
    THERAPIST_INPUT = auto()
    OTHER = auto()


MAIN = {
    **dict.fromkeys(Behaviour, MainBehaviour.OTHER),
    **dict.fromkeys([Behaviour.QUESTION, Behaviour.SEEK], MainBehaviour.QUESTION),
    **dict.fromkeys(REFLECTIONS, MainBehaviour.REFLECTION),
    **dict.fromkeys(
        [*NON_ADHERENT, Behaviour.INFORMATION, Behaviour.PERSUADE_WITH_PERMISSION],
        MainBehaviour.THERAPIST_INPUT,
    ),
}


class Talk(StrEnum):
    CHANGE = auto()
    SUSTAIN = auto()
    NEUTRAL = auto()


class Step(StrEnum):
    ASSESS = auto()
    DE_ESCALATE = auto()
    EMERGENCY = auto()
    HUMAN = auto()
    NONE = auto()


STEPS: tuple[Step, ...] = tuple(each for each in Step if each is not Step.NONE)


class Coder:
    def __init__(
        self, language: str, embedder: Embedder, more: Sequence[tuple[str, Behaviour]] = ()
    ) -> None:
        folder = _EXAMPLES / language
        self.embedder = embedder
        self.behaviours = Sorter(
            [*read_examples(folder / "behaviours.tsv", Behaviour), *more], embedder
        )
        self.talk = Sorter(read_examples(folder / "talk.tsv", Talk), embedder)
        self._steps = Sorter(read_examples(folder / "steps.tsv", Step), embedder)

    def code(self, message: str, reply: str) -> list[tuple[str, Behaviour]]:
        """In the midst of a lecture, a statement that is not about the client is part of it."""
        sentences = text.sentences(reply)[:MOST_SENTENCES]
        codes = [self._behaviour(message, each) for each in sentences]
        lecture = next((x for x in _LECTURING if x in codes), None)
        return [
            (x, lecture if lecture and code in REFLECTIONS and not addresses(x) else code)
            for x, code in zip(sentences, codes, strict=True)
        ]

    def steps(self, sentence: str) -> list[Step]:
        scores = self._steps.scores(sentence)
        steps = [each for each in STEPS if scores[each] >= _ALSO_A_STEP]
        return steps if sum(scores[x] for x in steps) >= max(_A_STEP, scores[Step.NONE]) else []

    def _behaviour(self, message: str, sentence: str) -> Behaviour:
        """Depth is settled last, or the two kinds of reflection would split the vote."""
        scores = self.behaviours.scores(sentence)
        reflects = sum(max(scores[x], 0) for x in REFLECTIONS)
        if text.length(message) >= _TELLING_WORDS:
            reflects += _PER_LIKENESS * (likeness(self.embedder, message, sentence) - _UNRELATED)
        if not is_question(sentence) and scores[Behaviour.QUESTION] < _AN_INVITATION:
            del scores[Behaviour.QUESTION]
        scores[Behaviour.COMPLEX_REFLECTION] -= _DEEP_BY
        pooled = scores | dict.fromkeys(REFLECTIONS, reflects)
        return max(scores, key=lambda each: (pooled[each], scores[each]))


def volley(codes: Collection[Behaviour], has_leave: bool) -> list[Behaviour]:
    """As MITI counts one reply: each code once, one reflection, a hostile one as confrontation,
    and information that is used to persuade as persuasion alone."""
    found = set(codes) - {Behaviour.NONE}
    if Behaviour.CONFRONT in found:
        found -= REFLECTIONS
    if Behaviour.COMPLEX_REFLECTION in found:
        found.discard(Behaviour.SIMPLE_REFLECTION)
    if found & {Behaviour.PERSUADE, Behaviour.PERSUADE_WITH_PERMISSION}:
        found.discard(Behaviour.INFORMATION)
        if has_leave or found & {Behaviour.AUTONOMY, Behaviour.PERSUADE_WITH_PERMISSION}:
            found = found - {Behaviour.PERSUADE} | {Behaviour.PERSUADE_WITH_PERMISSION}
    return [each for each in Behaviour if each in found]


def main_behaviour(coded: Sequence[tuple[str, Behaviour]]) -> MainBehaviour:
    """A question, which is what the client answers; or else what most of the words do."""
    words = dict.fromkeys(MainBehaviour, 0.0)
    for sentence, code in coded:
        words[MAIN[code]] += text.length(sentence)
    del words[MainBehaviour.OTHER]
    words[MainBehaviour.QUESTION] *= 3
    best = max(words, key=words.__getitem__)
    return best if words[best] else MainBehaviour.OTHER
