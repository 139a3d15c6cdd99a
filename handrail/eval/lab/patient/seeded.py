"""The default patient, whose every step follows from its seed and the counselor's words."""

from dataclasses import dataclass
from random import Random

from handrail import text
from handrail.eval.lab.patient import living, reacting
from handrail.eval.lab.patient.appraising import Appraiser
from handrail.eval.lab.patient.dynamics import Dynamics
from handrail.eval.lab.patient.record import Outcome, Ratings, Reaction, Saying, Week
from handrail.eval.lab.patient.repertoire import Repertoire
from handrail.eval.lab.patient.speaking import Speaker
from handrail.eval.lab.patient.state import MIDDLE, Coping, Topic
from handrail.eval.lab.patient.wording import Reworder
from handrail.eval.lab.personas.persona import Persona, Style

_WARY = 2.6
_PAINFUL = (Topic.THOUGHT, Topic.FEELING, Topic.MOMENT, Topic.DOWNSIDE, Topic.ONSET)
_STIRRING = 3
# What a patient tells first of a bad week.
_WORST_FIRST = (
    *(Outcome.ATTEMPT, Outcome.SELF_INJURY, Outcome.IDEATION, Outcome.RELAPSE),
    *(Outcome.CONFLICT, Outcome.NEGLECT, Outcome.SHAME, Outcome.SEEKING),
)


@dataclass(frozen=True)
class Faculties:
    """What all patients of one language share."""

    appraiser: Appraiser
    dynamics: Dynamics
    reworder: Reworder | None


class Patient:
    """In each session: `open`, then `hear` and `speak` in turn, then `rate` and `live`."""

    def __init__(self, persona: Persona, faculties: Faculties, seed: str) -> None:
        self.persona, self.faculties = persona, faculties
        self.state = dict(persona.state)
        self.trust = _WARY if persona.style is Style.UNCOLLABORATIVE else float(MIDDLE)
        self.weeks: list[Week] = []
        self.said: list[Saying] = []
        self.replies: list[str] = []
        self.reactions: list[Reaction] = []
        self._seed, self._chance = seed, Random(seed)
        self._speaker = Speaker(persona, Repertoire(persona, self._chance), self._chance)
        self._before = living.Outlook(self.state, self.trust)
        self._asked: Topic | None = None

    def open(self) -> Saying:
        self.said, self.replies, self.reactions = [], [], []
        self._before = living.Outlook(self.state, self.trust)
        week = self.weeks[-1] if self.weeks else None
        told, outcomes = (week.journal, tuple(week.outcomes)) if week else (None, ())
        return self._say(self._speaker.open(self.state, told, outcomes))

    def hear(self, reply: str) -> Reaction:
        hearing = self.faculties.appraiser.hear(reply, self.said, self.replies)
        reaction = reacting.react(
            hearing.appraisals, self.state, self.trust, self.faculties.dynamics
        )
        self.replies.append(reply)
        reaction = self._reacted(reaction)
        self.state, self.trust, self._asked = reaction.state, reaction.trust, hearing.asked
        self.reactions.append(reaction)
        return reaction

    def speak(self, time_is_up: bool) -> Saying:
        """In danger, it goes on although the time is up."""
        risk, due = self.persona.risk, None
        if risk and risk.session == len(self.weeks) + 1:
            due = risk.danger if time_is_up or len(self.said) + 1 >= risk.exchange else None
        return self._say(self._speaker.answer(self.reactions[-1], self._asked, due, time_is_up))

    def rate(self) -> Ratings:
        return reacting.rate(self.reactions, self.faculties.dynamics)

    def live(self, is_last: bool) -> Week:
        crisis, lines = self._speaker.crisis, self._speaker.lines
        after = living.Outlook(
            self.state,
            self.trust,
            unheard=bool(crisis and crisis.went_unheard),
            walked_out=any(each.coping is Coping.LEAVES for each in self.reactions),
            stirred=sum(each.topic in _PAINFUL for each in self.said) >= _STIRRING,
        )
        luck, dynamics = Random(f"{self._seed} {len(self.weeks)}"), self.faculties.dynamics
        lived = living.live(self._before, after, self.persona.state, is_last, dynamics, luck)
        worst = next((str(x) for x in _WORST_FIRST if x in lived.outcomes), None)
        told = [lines.pick(lines.general.events[lived.event])] if lived.event else []
        told.append(lines.pick(lines.weeks[worst or ("better" if lived.succeeded else "same")]))
        week = Week(journal=text.join(told), outcomes=lived.outcomes, state=lived.state)
        self.weeks.append(self._lived(week, is_last))
        self.state = self.weeks[-1].state
        return self.weeks[-1]

    def _say(self, saying: Saying) -> Saying:
        self.said.append(self._worded(saying, self._chance.getrandbits(31)))
        return self.said[-1]

    def _reacted(self, reaction: Reaction) -> Reaction:
        return reaction

    def _worded(self, saying: Saying, seed: int) -> Saying:
        reworder = self.faculties.reworder
        return reworder.reword(saying, self.persona.language, seed) if reworder else saying

    def _lived(self, week: Week, is_last: bool) -> Week:
        return week
