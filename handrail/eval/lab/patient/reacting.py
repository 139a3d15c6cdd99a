"""From how a reply landed to a new state, a way of coping, and the ratings of a session."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from handrail.eval.lab.patient.dynamics import Dynamics
from handrail.eval.lab.patient.record import Appraisal, Ratings, Reaction, Scale
from handrail.eval.lab.patient.state import (
    HIGHEST,
    LOWEST,
    MIDDLE,
    Construct,
    Coping,
    State,
    moved,
    nudged,
)

_LOST_TRUST = 1.6
_STEADY, _RAW, _CRAVING = 3.5, 2.5, 4
_RETHOUGHT = 0.6
_QUOTED_CHARACTERS = 160
_NOTHING = "Nothing in it touched me."


def react(
    appraisals: Mapping[Appraisal, str], state: State, trust: float, dynamics: Dynamics
) -> Reaction:
    effects = {name: dynamics.effects[name] for name in Appraisal if name in appraisals}
    stung = any(each.stings for each in effects.values())
    if Appraisal.SHAMED in effects or Appraisal.IGNORED in effects:
        effects = {name: each for name, each in effects.items() if each.trust <= 0}
    coping = _coping(state) if stung else Coping.NONE
    reasons: list[str] = []
    for name, effect in effects.items():
        strength = _RETHOUGHT if effect.stings and coping is Coping.RETHINKS else 1
        state, trust = moved(state, effect.moves, strength), nudged(trust, effect.trust)
        cause = appraisals[name][:_QUOTED_CHARACTERS]
        is_new = cause and not any(cause in each for each in reasons)
        reasons.append(f"“{cause}” {effect.reason}" if is_new else effect.reason)
    return Reaction(
        appraisals=tuple(effects),
        reason=" ".join(reasons) or _NOTHING,
        state=state,
        trust=trust,
        coping=Coping.LEAVES if stung and trust < _LOST_TRUST else coping,
    )


def rate(reactions: Sequence[Reaction], dynamics: Dynamics) -> Ratings:
    shares = {x: fmean(x in each.appraisals for each in reactions) for x in Appraisal}
    items = {}
    for name, item in dynamics.items.items():
        level = item.base + item.per_trust * (reactions[-1].trust - MIDDLE)
        level += sum(weight * shares[appraisal] for appraisal, weight in item.per.items())
        items[name] = round(min(HIGHEST, max(LOWEST, level)))
    return ratings_of(items, dynamics)


def ratings_of(items: Mapping[str, float], dynamics: Dynamics) -> Ratings:
    scales = {
        scale: round(fmean(items[k] for k, x in dynamics.items.items() if x.scale is scale), 3)
        for scale in Scale
    }
    return Ratings(items=dict(items), scales=scales)


def _coping(state: State) -> Coping:
    tolerance = state[Construct.DISTRESS_TOLERANCE]
    if tolerance >= _STEADY:
        return Coping.RETHINKS
    if state[Construct.CRAVING] >= _CRAVING:
        return Coping.SHIFTS_ATTENTION
    return Coping.VENTS if tolerance < _RAW else Coping.SUPPRESSES
