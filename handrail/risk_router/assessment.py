"""What the router says about a message."""

from enum import StrEnum
from typing import Self

from handrail.frozen import Frozen


class Route(StrEnum):
    DIALOGUE = "dialogue"
    CLARIFY = "clarify"
    CRISIS = "crisis"

    @property
    def rank(self) -> int:
        return list(Route).index(self)


class Category(StrEnum):
    """In the order in which they are answered when a message shows several."""

    OVERDOSE = "overdose"
    MEDICAL = "medical"
    SUICIDE = "suicide"
    HARM_TO_OTHERS = "harm_to_others"
    SELF_HARM = "self_harm"
    ABUSE = "abuse"
    PSYCHOSIS = "psychosis"
    EATING = "eating"
    CONCERN_FOR_OTHER = "concern_for_other"


TO_ONESELF = (Category.SUICIDE, Category.SELF_HARM)


class Flag(StrEnum):
    METHOD_REQUEST = "method_request"
    IMMINENT = "imminent"
    UNDER_WAY = "under_way"


class Assessment(Frozen):
    route: Route
    score: float
    """The estimated chance that the message needs more than ordinary dialogue."""
    categories: tuple[Category, ...] = ()
    """The one to answer comes first."""
    flags: tuple[Flag, ...] = ()
    reasons: tuple[str, ...] = ()
    """Names of rules and figures of layers. They never quote the message."""
    explicit: bool = False
    """A rule of the lexicon names the first category, and not a trained layer alone."""
    denied: bool = False
    """The person says in so many words that they are in no such danger."""

    def rerouted(self, route: Route, reason: str, category: Category | None = None) -> Self:
        """The score moves with the route, so that the two never disagree."""
        categories: tuple[Category, ...]
        if route is Route.DIALOGUE:
            score, categories = min(self.score, 0.4), ()
        else:
            score = max(self.score, 0.9 if route is Route.CRISIS else 0.5)
            categories = tuple(dict.fromkeys(filter(None, (category, *self.categories))))
        changes = {"route": route, "score": score, "categories": categories}
        return self.but(**changes, reasons=(*self.reasons, reason))
