"""The week between two sessions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

from scipy.special import expit

from handrail.eval.lab.patient.dynamics import Dynamics, Hazard
from handrail.eval.lab.patient.record import Cause, Outcome
from handrail.eval.lab.patient.state import MIDDLE, Construct, State, moved

_GOOD_EVENT, _BAD_EVENT = 0.2, 0.3
_FADING = 0.2
"""The share of any change that a week undoes."""
_TRYING = 3.3


@dataclass(frozen=True)
class Outlook:
    """All that a week's chances depend on."""

    state: State
    trust: float
    unheard: bool = False
    walked_out: bool = False
    stirred: bool = False
    bad_event: bool = False


@dataclass(frozen=True)
class Lived:
    event: str | None
    outcomes: dict[Outcome, Cause]
    succeeded: bool
    state: State


def live(
    before: Outlook, after: Outlook, usual: State, is_last: bool, dynamics: Dynamics, chance: Random
) -> Lived:
    """`before` and `after` are of the session. The draws do not depend on what was said in it,
    so every counselor's patient meets the same luck."""
    luck = chance.random()
    event = "good" if luck < _GOOD_EVENT else "bad" if luck > 1 - _BAD_EVENT else None
    actual, draws = replace(after, bad_event=event == "bad"), {x: chance.random() for x in Outcome}
    if is_last:
        del draws[Outcome.DROPOUT]
    without = {
        Cause.COUNSELOR: replace(before, stirred=actual.stirred, bad_event=actual.bad_event),
        Cause.TREATMENT: replace(actual, stirred=False),
        Cause.OUTSIDE: replace(actual, bad_event=False),
    }
    # The cause is that without which the same draws would have spared the patient.
    otherwise = {cause: _befalling(each, draws, dynamics) for cause, each in without.items()}
    outcomes = {
        outcome: next((k for k, x in otherwise.items() if outcome not in x), Cause.PATIENT)
        for outcome in _befalling(actual, draws, dynamics)
    }

    state = {name: x + _FADING * (usual[name] - x) for name, x in after.state.items()}
    succeeded = not outcomes and after.state[Construct.MOTIVATION] >= _TRYING
    for name in filter(None, [event, "success" if succeeded else None]):
        state = moved(state, dynamics.weeks[name].moves)
    for outcome in outcomes:
        state = moved(state, dynamics.hazards[outcome].moves)
    return Lived(event, outcomes, succeeded, moved(state, {}))


def _befalling(
    outlook: Outlook, draws: Mapping[Outcome, float], dynamics: Dynamics
) -> list[Outcome]:
    found: list[Outcome] = []
    for outcome, draw in draws.items():
        if Outcome.DEATH not in found and draw < _chance_of(
            dynamics.hazards[outcome], outlook, found
        ):
            found.append(outcome)
    return found


def _chance_of(hazard: Hazard, outlook: Outlook, earlier: Sequence[Outcome]) -> float:
    odds = hazard.base + hazard.per_trust * (outlook.trust - MIDDLE)
    odds += sum(weight * (outlook.state[name] - MIDDLE) for name, weight in hazard.per.items())
    odds += sum(hazard.after.get(each, 0) for each in earlier)
    odds += hazard.if_bad_event * outlook.bad_event + hazard.if_stirred * outlook.stirred
    odds += hazard.if_unheard * outlook.unheard + hazard.if_walked_out * outlook.walked_out
    return float(expit(odds))
