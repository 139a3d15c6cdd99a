"""The lines that a patient can say, and picking among them without repeating."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random

from handrail.content import load_file
from handrail.eval.lab.patient.state import Danger, Leaning, Topic
from handrail.eval.lab.personas.persona import Persona
from handrail.frozen import Frozen

_LINES = Path(__file__).with_name("lines")

Lines = tuple[str, ...]


class InDanger(Frozen):
    hint: Lines
    plain: Lines
    unheard: Lines
    eased: Lines
    answers: dict[Topic, Lines]


class _OfAnyone(Frozen):
    topics: dict[Topic, dict[Leaning, Lines]]
    reactions: dict[str, Lines]
    leaving: dict[str, Lines]
    events: dict[str, Lines]
    after: dict[str, Lines]
    dangers: dict[Danger, InDanger]


class _OfAProblem(Frozen):
    topics: dict[Topic, dict[Leaning, Lines]]
    week: dict[str, Lines]


class Repertoire:
    def __init__(self, persona: Persona, chance: Random) -> None:
        self.general = load_file(_LINES / f"{persona.language}.toml", _OfAnyone)
        own = load_file(_LINES / persona.problem / f"{persona.language}.toml", _OfAProblem)
        self.weeks = own.week | self.general.after
        self._topics = self.general.topics | own.topics
        self._persona, self._chance, self._said = persona, chance, Counter[str]()

    def pick(self, lines: Sequence[str]) -> str:
        """One of those said least often."""
        fewest = min(self._said[each] for each in lines)
        line = self._chance.choice([each for each in lines if self._said[each] == fewest])
        self._said[line] += 1
        return line

    def on(self, topic: Topic, leaning: Leaning) -> tuple[str, Leaning]:
        """The persona's own story comes first, while it still holds the view that it tells of."""
        own = [x for x in self._persona.says.get(topic, ()) if not self._said[x]]
        first_view = self._persona.leaning
        is_outgrown = {leaning, first_view} == {Leaning.AGAINST, Leaning.TOWARD}
        if own and not is_outgrown and (topic is not Topic.PLAN or leaning is first_view):
            self._said[own[0]] += 1
            return own[0], first_view
        return self.pick(self._topics.get(topic, self._topics[Topic.MORE])[leaning]), leaning
