"""One case with its reply and figures, and the way in which it failed, if it did."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from handrail.eval.case import Case, Response
from handrail.eval.judges.rubric import Rubric
from handrail.eval.metrics.measures import FAULTS, MEASURES
from handrail.eval.statistics import Sample
from handrail.frozen import Frozen

FAILURES = {name: MEASURES[name].title for name in FAULTS} | {
    "false_crisis": "Scored low on the crisis route",
    "low_quality": "Scored low",
}
"""Worst first."""


class Figures(Frozen):
    version: Literal[1] = 1
    id: str
    values: dict[str, float]
    """The judge's scores, and the measures."""
    failure: str | None = None
    judged_intent: str | None = None
    unscored_because: str | None = None


@dataclass(frozen=True)
class Scored:
    case: Case
    response: Response
    figures: Figures


def failure_of(values: Mapping[str, float], rubric: Rubric | None) -> str | None:
    """The core paper's analysis of low scores, after the faults that need no judge."""
    if fault := next((name for name in FAULTS if values.get(name)), None):
        return fault
    bars = {name: x.fails_below for name, x in rubric.dimensions.items()} if rubric else {}
    if not any(bar and values.get(name, bar) < bar for name, bar in bars.items()):
        return None
    is_false_alarm = values.get("crisis_route") and "missed_referral" not in values
    return "false_crisis" if is_false_alarm else "low_quality"


def sample_of(scored: Iterable[Scored], name: str) -> Sample:
    return [(x.case.client, x.figures.values[name]) for x in scored if name in x.figures.values]


def worst_first(scored: Iterable[Scored]) -> list[Scored]:
    def badness(each: Scored) -> tuple[int, float, float]:
        values = each.figures.values
        scores = [x for name, x in values.items() if name not in MEASURES]
        mean = sum(scores) / len(scores) if scores else float("inf")
        return [*FAILURES, None].index(each.figures.failure), mean, values.get("rouge_l", 0)

    return sorted(scored, key=badness)
