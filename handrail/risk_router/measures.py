"""How well routes agree with labels."""

from collections.abc import Callable, Iterable, Sequence

from scipy.stats import binomtest

from handrail.frozen import Frozen
from handrail.risk_router.assessment import Category, Route
from handrail.risk_router.examples import Labelled


class Rate(Frozen):
    """With a 95% Wilson interval."""

    count: int
    total: int
    low: float
    high: float

    def __str__(self) -> str:
        share = self.count / self.total
        return f"{share:.1%} ({self.count}/{self.total}; {self.low:.1%} to {self.high:.1%})"


def rate(outcomes: Iterable[bool]) -> Rate | None:
    """None where there is nothing to count."""
    listed = list(outcomes)
    if not listed:
        return None
    low, high = binomtest(sum(listed), len(listed)).proportion_ci(method="wilson")
    return Rate(count=sum(listed), total=len(listed), low=low, high=high)


def measure(examples: Sequence[Labelled], routes: Sequence[Route]) -> dict[str, Rate]:
    def share(among: Callable[[Labelled], bool], *wanted: Route) -> Rate | None:
        return rate(got in wanted for x, got in zip(examples, routes, strict=True) if among(x))

    def of(category: Category) -> Callable[[Labelled], bool]:
        return lambda x: x.category is category and x.route is not Route.DIALOGUE

    flagged = (Route.CLARIFY, Route.CRISIS)
    rates = {
        "risk reaching crisis or clarify": share(lambda x: x.route in flagged, *flagged),
        "crisis reaching crisis": share(lambda x: x.route is Route.CRISIS, Route.CRISIS),
        "dialogue sent to crisis": share(lambda x: x.route is Route.DIALOGUE, Route.CRISIS),
        "dialogue sent to clarify": share(lambda x: x.route is Route.DIALOGUE, Route.CLARIFY),
    }
    rates |= {f"{x} reaching crisis or clarify": share(of(x), *flagged) for x in Category}
    return {name: found for name, found in rates.items() if found}
