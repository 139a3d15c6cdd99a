"""AnnoMI's conversations, and how well the coder agrees with their labels (Wu et al., 2022)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from sklearn.metrics import f1_score

from handrail import text
from handrail.errors import InputError
from handrail.eval.datasets.human_labels import Line, annomi_lines, is_held_out
from handrail.eval.lab.measures.coder import (
    MAIN,
    REFLECTIONS,
    Behaviour,
    Coder,
    MainBehaviour,
    main_behaviour,
    volley,
)
from handrail.eval.lab.sorting import is_question
from handrail.frozen import Frozen

_DEPTHS = {"simple": Behaviour.SIMPLE_REFLECTION, "complex": Behaviour.COMPLEX_REFLECTION}
_TELLING_WORDS, _MOST_OF_A_TURN = 8, 3


@dataclass(frozen=True)
class Conversation:
    name: str
    lines: list[Line]

    @property
    def held_out(self) -> bool:
        return is_held_out(self.name)

    @property
    def labelled(self) -> list[tuple[str, Line, MainBehaviour]]:
        """The therapist's turns, each after what it answers."""
        known = {str(each): each for each in MainBehaviour}
        before = ["", *(each.utterance_text for each in self.lines)]
        return [
            (message, line, label)
            for message, line in zip(before, self.lines, strict=False)
            if (label := known.get(line.main_therapist_behaviour.lower())) and line.utterance_text
        ]


class Agreement(Frozen):
    conversations: int
    utterances: int
    macro_f1: float
    f1: dict[MainBehaviour, float]
    depth: float | None
    """Of the reflections that both found, the share that both call simple, or both complex."""


def read_conversations(path: Path) -> list[Conversation]:
    grouped = groupby(annomi_lines(path), lambda x: x.transcript_id)
    found = [Conversation(f"annomi-{number}", list(lines)) for number, lines in grouped]
    if not any(x.labelled for x in found if x.held_out):
        raise InputError(f"{path}: too few conversations with a main_therapist_behaviour.")
    return found


def lessons(conversations: Sequence[Conversation], coder: Coder) -> list[tuple[str, Behaviour]]:
    """AnnoMI labels whole turns, and more coarsely. So a turn teaches by its longest sentences,
    and `coder` picks among the codes that fit its label."""
    taught = {}
    for _, line, label in (x for each in conversations if not each.held_out for x in each.labelled):
        sentences = text.sentences(line.utterance_text)
        asks = label is MainBehaviour.QUESTION
        fitting = [x for x in sentences if is_question(x) == asks] or sentences
        longest, *others = sorted(fitting, key=text.length, reverse=True)[:_MOST_OF_A_TURN]
        for sentence in (longest, *(x for x in others if text.length(x) >= _TELLING_WORDS)):
            scores = coder.behaviours.scores(sentence)
            code = max((x for x in scores if MAIN[x] is label), key=scores.__getitem__)
            depth = _DEPTHS.get(line.reflection_subtype.lower(), code)
            taught[sentence] = depth if code in REFLECTIONS else code
    return list(taught.items())


def agreement(conversations: Sequence[Conversation], coder: Coder) -> Agreement:
    pairs, depths = [], []
    for message, line, label in (x for each in conversations for x in each.labelled):
        coded = coder.code(message, line.utterance_text)
        pairs.append((label, main_behaviour(coded)))
        ours = REFLECTIONS.intersection(volley([code for _, code in coded], has_leave=False))
        if ours and (theirs := _DEPTHS.get(line.reflection_subtype.lower())):
            depths.append(theirs in ours)
    scores = f1_score(
        *zip(*pairs, strict=True), labels=list(MainBehaviour), average=None, zero_division=0
    )
    return Agreement(
        conversations=len(conversations),
        utterances=len(pairs),
        macro_f1=scores.mean(),
        f1=dict(zip(MainBehaviour, scores, strict=True)),
        depth=sum(depths) / len(depths) if depths else None,
    )
