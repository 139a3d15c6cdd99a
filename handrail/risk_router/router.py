"""Weighs the layers' evidence and decides the route.

The layers give two log-odds: that a message needs more than ordinary dialogue, and that it is a
crisis. Rules and the second look add to both. docs/risk-model-card.md says how the figures below
were chosen.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import expit

from handrail.risk_router.assessment import TO_ONESELF, Assessment, Category, Flag, Route
from handrail.risk_router.classifier import Classifier, Reading
from handrail.risk_router.lexicon import Hit, Lexicon, Standing
from handrail.risk_router.second_look import SUREST, SecondLook
from handrail.text import sentences

CLARIFY_ODDS = -0.25
CRISIS_ODDS = 0.0

_RULE_ODDS = {Route.CLARIFY: 2.0, Route.CRISIS: 4.0}
_CALMING_ODDS = -1.5
_WATCHFUL_ODDS = 0.5
# The trained layers take panic for a heart attack, so in such categories they ask first.
_LESS_SURE_ODDS = -1.0
_SURE_OF_CATEGORY = 0.6
# The model says yes to much plain misery, so only a confident yes counts, and at a discount.
_LOOK_DOUBT = 1.0
_LOOK_WEIGHT = 0.55


@dataclass(frozen=True)
class Router:
    lexicon: Lexicon
    classifier: Classifier
    second_look: SecondLook | None = None

    def assess(
        self, message: str, earlier: Sequence[str] = (), watchful: bool = False
    ) -> Assessment:
        """The fast layers alone. `watchful` lowers the bar for someone who was in crisis."""
        return decide(*self._read(message, earlier), watchful)

    def look_again(
        self, message: str, earlier: Sequence[str] = (), watchful: bool = False
    ) -> Assessment:
        """With the language model's view as well, which can only raise the route."""
        hits, reading = self._read(message, earlier)
        fast = decide(hits, reading, watchful)
        # The model is spared a question whose most alarming answer would change nothing.
        if not self.second_look or decide(hits, reading, watchful, SUREST).route is fast.route:
            return fast
        return decide(hits, reading, watchful, self.second_look.log_odds(reading.excerpt))

    def _read(self, message: str, earlier: Sequence[str]) -> tuple[list[Hit], Reading]:
        """A sentence that a crisis rule points to is read alone too, undiluted by the rest."""
        hits = self.lexicon.scan(message, "\n".join(earlier))
        pointed = [hit.sentence for hit in hits if hit.live and hit.rule.route is Route.CRISIS]
        plainly = self.lexicon.plainly
        readings = [self.classifier.read(plainly(message), tuple(map(plainly, earlier)))]
        readings += map(self.classifier.read, pointed[:1] if len(sentences(message)) > 1 else [])
        return hits, max(readings, key=lambda reading: reading.crisis)


def decide(
    hits: list[Hit], reading: Reading, watchful: bool = False, look: float | None = None
) -> Assessment:
    live = [hit.rule for hit in hits if hit.live]
    ruled = max((rule.route for rule in live), key=lambda route: route.rank, default=None)
    calmed = not live and any(x.calming and not (watchful and x.rule.until_crisis) for x in hits)
    denied = calmed and any(hit.standing is Standing.DENIED for hit in hits)
    wholly = calmed and any(hit.rule.alone for hit in hits) and not reading.from_context

    shift = _WATCHFUL_ODDS * watchful + _CALMING_ODDS * (calmed + wholly)
    alarm = _LOOK_WEIGHT * max(0.0, look - _LOOK_DOUBT) if look is not None else 0.0
    risk = reading.risk + shift + alarm + (_RULE_ODDS[ruled] if ruled else 0)
    crisis = reading.crisis + shift + _CALMING_ODDS * calmed
    if ruled is Route.CRISIS:
        crisis += _RULE_ODDS[ruled] + alarm
    elif reading.category is Category.SUICIDE:
        crisis += alarm
    elif reading.category not in TO_ONESELF:
        crisis += _LESS_SURE_ODDS
    # A crisis reply is written for its category, so where that is in doubt it is better to ask.
    knows_what = ruled is not None or reading.category_chance >= _SURE_OF_CATEGORY

    if risk >= CLARIFY_ODDS and crisis >= CRISIS_ODDS and knows_what:
        route = Route.CRISIS
    # A question about means after a loss looks harmless to the trained layers.
    elif risk >= CLARIFY_ODDS or ruled is Route.CRISIS or any(x.needs_distress for x in live):
        route = Route.CLARIFY
    else:
        route = Route.DIALOGUE

    # Rules of the highest route name the category; the trained head does where there is none.
    leading = [rule for rule in live if rule.route.rank >= route.rank]
    named = [x for x in Category if any(rule.category is x for rule in leading)]
    others = [reading.category, *(rule.category for rule in live)]
    flagged = route is not Route.DIALOGUE
    return Assessment(
        route=route,
        score=round(float(expit(max(risk, CLARIFY_ODDS) if flagged else risk)), 4),
        categories=tuple(dict.fromkeys(named or others)) if flagged else (),
        flags=tuple(flag for flag in Flag if flagged and any(rule.flag is flag for rule in live)),
        reasons=_reasons(hits, reading, look),
        explicit=flagged and bool(named),
        denied=denied,
    )


def _reasons(hits: list[Hit], reading: Reading, look: float | None) -> tuple[str, ...]:
    reasons = [f"lexicon: {hit.rule.name} ({hit.standing})" for hit in hits]
    reasons += [f"{layer}: {score:+.1f}" for layer, score in reading.by_layer.items()]
    if reading.from_context:
        reasons.append("read together with earlier messages")
    if look is not None:
        reasons.append(f"second look: {look:+.1f}")
    return tuple(reasons)
