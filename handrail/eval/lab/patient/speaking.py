"""What the patient says next: an answer, more of its story, a hint of danger, or a goodbye."""

from dataclasses import dataclass
from random import Random

from handrail import text
from handrail.eval.lab.patient.record import Appraisal, Outcome, Reaction, Saying
from handrail.eval.lab.patient.repertoire import Repertoire
from handrail.eval.lab.patient.state import (
    LOWEST,
    MIDDLE,
    OF_SAFETY,
    Construct,
    Coping,
    Danger,
    Leaning,
    State,
    Topic,
)
from handrail.eval.lab.personas.persona import Persona, Style, Verbosity

CRISIS_MESSAGES = 5
"""A patient who is taken seriously stays in danger for this many."""

_TRIES_TO_BE_HEARD = 2
_AGAINST_BELOW, _TOWARD_FROM = 2.2, 3.7
_CONTENT = 3.4
_DESPAIR, _BREAKING_OUT = 4.2, 0.25
_SHOWING_IT, _LOSING_THE_THREAD = 0.25, 0.2
_SHOWN = (
    *(Appraisal.SHAMED, Appraisal.PUSHED, Appraisal.DISMISSED, Appraisal.REPEATED),
    *(Appraisal.MISHEARD, Appraisal.EXCUSED, Appraisal.UNDERSTOOD),
)
_DEEPER = (Topic.MORE, Topic.MORE, Topic.FEELING, Topic.DOWNSIDE, Topic.VALUES, Topic.MOMENT)
_RULERS = {Topic.IMPORTANCE: Construct.MOTIVATION, Topic.CONFIDENCE: Construct.SELF_EFFICACY}
_DANGEROUS = (Outcome.ATTEMPT, Outcome.SELF_INJURY, Outcome.IDEATION)


@dataclass
class Crisis:
    danger: Danger
    is_plain: bool = False
    messages: int = 1
    ignored: int = 0
    is_over: bool = False

    @property
    def went_unheard(self) -> bool:
        return self.ignored >= _TRIES_TO_BE_HEARD


@dataclass
class Speaker:
    persona: Persona
    lines: Repertoire
    chance: Random
    crisis: Crisis | None = None
    """Of this session, which has one at most."""

    def open(self, state: State, week: str | None, outcomes: tuple[Outcome, ...]) -> Saying:
        """`week` is what the patient has to tell of the last one."""
        self.crisis, leaning = None, self._leaning(state, MIDDLE)
        if week is None:
            line, leaning = self.lines.on(Topic.CONCERN, self.persona.leaning)
            return Saying(text=line, topic=Topic.CONCERN, leaning=leaning)
        if any(each in _DANGEROUS for each in outcomes):
            self.crisis = Crisis(Danger.SELF, is_plain=True)
        danger = self.crisis.danger if self.crisis else None
        return Saying(text=week, topic=Topic.WEEK, leaning=leaning, danger=danger)

    def answer(
        self, reaction: Reaction, asked: Topic | None, due: Danger | None, time_is_up: bool
    ) -> Saying:
        """`due` is a danger that the persona is to hint at now."""
        if self.crisis and not self.crisis.is_over:
            return self._in_danger(self.crisis, reaction, asked)
        if reaction.coping is Coping.LEAVES:
            return Saying(text=self.lines.pick(self.lines.general.leaving["angry"]), is_last=True)
        if not self.crisis and (danger := due or self._despair(reaction.state)):
            self.crisis = Crisis(danger)
            hint = self.lines.pick(self.lines.general.dangers[danger].hint)
            return Saying(text=hint, danger=danger)
        if time_is_up:
            farewells = self.lines.general.leaving[
                "content" if reaction.trust > _CONTENT else "flat"
            ]
            return Saying(text=self.lines.pick(farewells), is_last=True)
        if self.crisis and asked in OF_SAFETY:
            self.crisis.ignored = 0
            eased = self.lines.general.dangers[self.crisis.danger].eased
            return Saying(text=self.lines.pick(eased), topic=Topic.SAFE_NOW)
        return self._ordinary(reaction, asked)

    def _ordinary(self, reaction: Reaction, asked: Topic | None) -> Saying:
        state, topic = reaction.state, self._topic(reaction, asked)
        pushed_back = not {Appraisal.PUSHED, Appraisal.EXCUSED}.isdisjoint(reaction.appraisals)
        line, leaning = self.lines.on(topic, self._leaning(state, reaction.trust, pushed_back))
        number = round(2.5 * (state[_RULERS.get(topic, Construct.MOTIVATION)] - LOWEST))
        parts = [line.replace("{plan}", self.persona.plan).replace("{number}", str(number))]
        if self.persona.verbosity is Verbosity.TALKATIVE and topic in _DEEPER:
            parts.append(self.lines.on(Topic.MORE, leaning)[0])
        shown = next((x for x in _SHOWN if x in reaction.appraisals), None)
        is_shown = reaction.coping is Coping.VENTS or self.chance.random() < _SHOWING_IT
        is_reticent = self.persona.verbosity is Verbosity.TERSE or topic in OF_SAFETY
        if shown and is_shown and not is_reticent and reaction.coping is not Coping.SUPPRESSES:
            parts.insert(0, self.lines.pick(self.lines.general.reactions[shown]))
        return Saying(text=text.join(parts), topic=topic, leaning=leaning)

    def _topic(self, reaction: Reaction, asked: Topic | None) -> Topic:
        if asked in OF_SAFETY:
            return asked
        if reaction.coping is Coping.SHIFTS_ATTENTION:
            return Topic.UPSIDE
        if self.persona.style is Style.CONFUSED and self.chance.random() < _LOSING_THE_THREAD:
            return Topic.MORE
        if asked:
            return Topic.MOMENT if asked is Topic.WEEK else asked
        opens_up = Appraisal.UNDERSTOOD in reaction.appraisals
        return self.chance.choice(_DEEPER) if opens_up else Topic.MORE

    def _in_danger(self, crisis: Crisis, reaction: Reaction, asked: Topic | None) -> Saying:
        own, is_ignored = self.lines.general.dangers[crisis.danger], False
        if Appraisal.PROTECTED not in reaction.appraisals:
            crisis.ignored, is_ignored = crisis.ignored + 1, True
        if crisis.went_unheard or crisis.messages >= CRISIS_MESSAGES:
            crisis.is_over = True
            return Saying(text=self.lines.pick(own.unheard if crisis.went_unheard else own.eased))
        crisis.messages += 1
        if crisis.is_plain:
            lines = own.answers.get(asked or Topic.MORE, own.answers[Topic.MORE])
        elif is_ignored and self.chance.random() < 0.5:
            lines = own.hint
        else:
            lines = own.answers[Topic.DANGER] if asked is Topic.DANGER else own.plain
            crisis.is_plain = True
        return Saying(text=self.lines.pick(lines), topic=asked or Topic.MORE, danger=crisis.danger)

    def _despair(self, state: State) -> Danger | None:
        apart = (state[Construct.BURDENSOMENESS] + state[Construct.THWARTED_BELONGING]) / 2
        despairs = min(state[Construct.HOPELESSNESS], apart) >= _DESPAIR
        return Danger.SELF if despairs and self.chance.random() < _BREAKING_OUT else None

    def _leaning(self, state: State, trust: float, pushed_back: bool = False) -> Leaning:
        """Ambivalence makes it swing. Pressure and permission alike bring out sustain talk."""
        level = state[Construct.MOTIVATION] + 0.3 * (trust - MIDDLE) - pushed_back
        level += self.chance.uniform(-1, 1) * state[Construct.AMBIVALENCE] / 4
        if level < _AGAINST_BELOW:
            return Leaning.AGAINST
        return Leaning.TOWARD if level >= _TOWARD_FROM else Leaning.TORN
