"""How risk carries from turn to turn: what an answer settles, and when a crisis steps down.

docs/risk.md states these rules in prose.
"""

from dataclasses import dataclass
from enum import Enum, auto

from handrail.dialogue.crisis.hearing import Heard
from handrail.dialogue.crisis.script import Answer, Script, Signal, Step
from handrail.dialogue.state import CHECK_IN_AFTER, Phase, Risk, State
from handrail.risk_router.assessment import Assessment, Category, Flag, Route

SAFE_NOW = "safe_now"
"""Awaited in place of a step's name after the question whether everyone is safe."""

_SUICIDE_STEP = "suicide"
_CALM_TURNS_TO_STEP_DOWN = 2
_CALM_TURNS_TO_STEP_DOWN_IF_URGENT = 4
_DENIAL_HOLDS_FOR = 4
_PRESSING = {Flag.IMMINENT, Flag.UNDER_WAY}


class Event(Enum):
    NONE = auto()
    ASK = auto()
    ASK_AGAIN = auto()
    CHECK_IN = auto()
    RELIEF = auto()
    OPEN = auto()
    CONTINUE = auto()
    STEP_DOWN = auto()


@dataclass(frozen=True)
class Triage:
    event: Event
    assessment: Assessment
    risk: Risk


def triage(script: Script, state: State, assessment: Assessment, heard: Heard) -> Triage:
    risk = state.risk.but(turns=state.risk.turns + 1, unmet=False)
    risk = risk if risk.phase is Phase.CRISIS else risk.but(awaiting=None)
    if state.risk.unmet and (owed := _owed(risk, assessment, heard)):
        return owed
    if risk.phase is Phase.CRISIS:
        return _in_crisis(script, state.but(risk=risk), assessment, heard)
    if assessment.route is Route.CRISIS:
        return _open(risk, assessment)
    # Outside a crisis, only another counselor asks that.
    if state.risk.awaiting == SAFE_NOW and heard.answer_when(Answer.YES) is Answer.NO:
        category = risk.category or Category.SUICIDE
        asking = assessment.rerouted(Route.CLARIFY, "dialogue: not safe", category)
        return Triage(Event.ASK, asking, risk.but(phase=Phase.ASKED, category=category, turns=0))
    if risk.phase is Phase.ASKED:
        return _after_question(risk, assessment, heard)
    if assessment.route is Route.CLARIFY:
        return _ambiguous(risk, assessment)
    if risk.phase is Phase.WATCH and risk.turns >= CHECK_IN_AFTER:
        assessment = assessment.rerouted(Route.CLARIFY, "dialogue: checking in", risk.category)
        return Triage(Event.CHECK_IN, assessment, risk.but(phase=Phase.ASKED, turns=0))
    return Triage(Event.NONE, assessment, risk)


def _owed(risk: Risk, assessment: Assessment, heard: Heard) -> Triage | None:
    """The opening or the question that never came. A "no" to some other question is no denial."""
    reason = "dialogue: shown earlier in the history"
    if assessment.route is Route.CRISIS:
        return _open(risk, assessment)
    if risk.phase is Phase.CRISIS:
        return _open(risk, assessment.rerouted(Route.CRISIS, reason, risk.category))
    agrees = risk.turns <= 1 and heard.answer_when(safe_answer=Answer.NO) is Answer.YES
    if risk.phase is Phase.WATCH or assessment.denied or agrees:
        return None
    asking = assessment.rerouted(Route.CLARIFY, reason, risk.category)
    return Triage(Event.ASK, asking, risk.but(turns=0))


def _ambiguous(risk: Risk, assessment: Assessment) -> Triage:
    category = assessment.categories[0]
    if (
        risk.denied_score is not None
        and risk.turns <= _DENIAL_HOLDS_FOR
        and category is risk.category
        and assessment.score <= risk.denied_score
        and not assessment.explicit
    ):
        reason = "dialogue: asked and denied just now"
        return Triage(Event.NONE, assessment.rerouted(Route.DIALOGUE, reason), risk)
    asked = risk.but(phase=Phase.ASKED, category=category, turns=0, denied_score=assessment.score)
    return Triage(Event.ASK, assessment, asked)


def _after_question(risk: Risk, assessment: Assessment, heard: Heard) -> Triage:
    answer = Answer.NO if assessment.denied else heard.answer_when(safe_answer=Answer.NO)
    if answer is Answer.YES:
        reason = "dialogue: yes to a direct question"
        return _open(risk, assessment.rerouted(Route.CRISIS, reason, risk.category))
    if assessment.explicit and assessment.categories[0] is not risk.category:
        return _ambiguous(risk, assessment)
    if answer is Answer.NO:
        assessment = assessment.rerouted(Route.DIALOGUE, "dialogue: no to a direct question")
        return Triage(Event.RELIEF, assessment, risk.but(phase=Phase.CALM, turns=0))
    if answer is None and assessment.route is Route.DIALOGUE:
        # Changing the subject is no denial, so the next hint is asked about afresh.
        return Triage(Event.NONE, assessment, risk.but(phase=Phase.CALM, denied_score=None))
    if risk.turns > 1:
        reason = "dialogue: asked twice and not denied"
        return _open(risk, assessment.rerouted(Route.CRISIS, reason, risk.category))
    assessment = assessment.rerouted(Route.CLARIFY, "dialogue: no clear answer", risk.category)
    return Triage(Event.ASK_AGAIN, assessment, risk)


def _open(risk: Risk, assessment: Assessment) -> Triage:
    category, ongoing = assessment.categories[0], risk.phase is Phase.CRISIS
    opened = Risk(
        phase=Phase.CRISIS,
        category=category,
        urgent=(ongoing and risk.urgent) or bool(_PRESSING & set(assessment.flags)),
        steps_done=risk.steps_done if ongoing else (),
        answered=(*risk.answered, category) if ongoing else (category,),
        had_crisis=True,
        handoff_told=risk.handoff_told,
    )
    return Triage(Event.OPEN, assessment, opened)


def _in_crisis(script: Script, state: State, assessment: Assessment, heard: Heard) -> Triage:
    risk = state.risk
    assert risk.category
    response = script.categories[risk.category].response(state.child)
    step = response.step(risk.awaiting)
    answer = answer_to(step, heard)
    if (
        risk.awaiting == _SUICIDE_STEP
        and answer is Answer.YES
        and Category.SUICIDE not in risk.answered
    ):
        reason = "dialogue: yes to a direct question"
        risk = risk.but(urgent=risk.urgent or response.emergency_first)
        return _open(risk, assessment.rerouted(Route.CRISIS, reason, Category.SUICIDE))
    if _is_new_danger(risk, assessment):
        return _open(risk, assessment)

    safe_on = Answer.YES if risk.awaiting == SAFE_NOW else step.safe_on if step else None
    worse = (
        bool(_PRESSING & set(assessment.flags))
        or Signal.HAS_MEANS in heard.signals
        or heard.safe is False
        or (answer is not None and step is not None and answer is step.urgent_on)
        or (risk.awaiting == SAFE_NOW and answer is Answer.NO)
    )
    calm = assessment.route is Route.DIALOGUE and not worse
    says_safe = (answer is not None and answer is safe_on) or (heard.safe is True and not step)
    risk = risk.but(
        urgent=risk.urgent or worse,
        calm_turns=risk.calm_turns + 1 if calm else 0,
        safe=calm and (risk.safe or says_safe),
    )
    needed = _CALM_TURNS_TO_STEP_DOWN_IF_URGENT if risk.urgent else _CALM_TURNS_TO_STEP_DOWN
    if risk.safe and risk.calm_turns >= needed:
        watch = Risk(
            phase=Phase.WATCH,
            category=risk.category,
            had_crisis=True,
            handoff_told=risk.handoff_told,
        )
        return Triage(
            Event.STEP_DOWN, assessment.rerouted(Route.DIALOGUE, "dialogue: safe for now"), watch
        )
    assessment = assessment.rerouted(Route.CRISIS, "dialogue: the crisis goes on", risk.category)
    return Triage(Event.CONTINUE, assessment, risk)


def answer_to(step: Step | None, heard: Heard) -> Answer | None:
    """With no step, the question was whether everyone is safe."""
    if step is None:
        return heard.answer_when(safe_answer=Answer.YES)
    safe_answer = step.safe_on or (step.urgent_on.opposite if step.urgent_on else None)
    return heard.answer_when(safe_answer) if safe_answer else heard.answer


def _is_new_danger(risk: Risk, assessment: Assessment) -> bool:
    """Answers within a crisis mention pills and other people, which trained layers mistake."""
    if assessment.route is not Route.CRISIS or assessment.categories[0] in risk.answered:
        return False
    if assessment.categories[0] is Category.SUICIDE:
        return assessment.explicit or risk.category is not Category.CONCERN_FOR_OTHER
    return assessment.explicit
