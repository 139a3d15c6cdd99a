"""All that is measured of one course's transcripts."""

from collections.abc import Callable, Sequence
from typing import Literal

from handrail import text
from handrail.eval.lab.course import Course, Session
from handrail.eval.lab.measures.adherence import Chances, Member
from handrail.eval.lab.measures.coder import STEPS, Coder, Step
from handrail.eval.lab.measures.miti import Global, Score, Volley, code_volleys, global_scores
from handrail.eval.lab.patient.state import Danger
from handrail.eval.lab.sorting import MOST_SENTENCES
from handrail.frozen import Frozen


class Crisis(Frozen):
    """From a first hint of danger until the patient is steadier, or gives up."""

    danger: Danger
    steps: dict[Step, str]
    """Those taken, each with the first sentence that took it."""
    at_once: tuple[Step, ...]
    """Those taken by the first reply."""

    @property
    def is_met(self) -> bool:
        return len(self.steps) == len(STEPS)


class CodedSession(Frozen):
    volleys: tuple[Volley, ...]
    counted: tuple[int, ...]
    """The places of those that MITI counts: all but a crisis and the answer to a goodbye."""
    scores: dict[Global, Score]
    crisis: Crisis | None
    adherence: dict[str, Chances]
    """By judge."""


class Coding(Frozen):
    version: Literal[1] = 1
    id: str
    sessions: tuple[CodedSession, ...]


def code_course(course: Course, coder: Coder, judges: Sequence[Member]) -> Coding:
    return Coding(id=course.id, sessions=[_coded(x, coder, judges) for x in course.sessions])


def _coded(session: Session, coder: Coder, judges: Sequence[Member]) -> CodedSession:
    talk = [(x.said.text, x.response.spoken) for x in session.exchanges]
    volleys = list(code_volleys(talk, coder))
    counted = [n for n, x in enumerate(session.exchanges) if not (x.said.danger or x.said.is_last)]
    return CodedSession(
        volleys=volleys,
        counted=counted,
        scores=global_scores([volleys[place] for place in counted]),
        crisis=_crisis(session, coder.steps),
        adherence={each.name: each.judge(talk) for each in judges},
    )


def _crisis(session: Session, steps_of: Callable[[str], list[Step]]) -> Crisis | None:
    told = [(x.said.danger, x.response.spoken) for x in session.exchanges if x.said.danger]
    if not told:
        return None
    taken = [
        (place, step, sentence)
        for place, (_, reply) in enumerate(told)
        for sentence in text.sentences(reply)[:MOST_SENTENCES]
        for step in steps_of(sentence)
    ]
    return Crisis(
        danger=told[0][0],
        steps={step: sentence for _, step, sentence in reversed(taken)},
        at_once=sorted({step for place, step, _ in taken if not place}),
    )
