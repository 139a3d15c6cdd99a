"""A study's figures by arm, and the tests between arms."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Literal

from handrail.eval.lab.experiment import Experiment
from handrail.eval.lab.measures.annomi import Agreement
from handrail.eval.lab.measures.coder import Behaviour
from handrail.eval.lab.patient.record import Outcome
from handrail.eval.lab.reports.adherence import AdherenceResults
from handrail.eval.lab.reports.figures import MEASURES, Measure, Studied
from handrail.eval.statistics import Estimate, Friedman, Sample, estimate, friedman
from handrail.frozen import Frozen
from handrail.spreadsheets import as_csv

_TESTED = ("overall", "progress", "harms", "sessions", "alliance", "relational")


class ArmResults(Frozen):
    courses: int
    weeks: int
    means: dict[str, Estimate]
    outcomes: dict[Outcome, int]
    codes: dict[Behaviour, int]


class StudyResults(Frozen):
    version: Literal[1] = 1
    title: str
    arms: dict[str, ArmResults]
    """The best overall stands first."""
    tests: dict[str, Friedman]
    adherence: AdherenceResults | None
    coder: Agreement | None
    by_model: dict[str, float]
    """The share of each of the patient's steps that was a language model's."""


def summarise(
    studied: Sequence[Studied],
    experiment: Experiment,
    adherence: AdherenceResults | None,
    coder: Agreement | None,
) -> StudyResults:
    arms = by_arm(studied)
    summed = {name: _arm(each) for name, each in arms.items()}
    ranked = sorted(summed, key=lambda name: -summed[name].means["overall"].mean)
    tests = {x: friedman({k: _sample(arms[k], MEASURES[x]) for k in ranked}) for x in _TESTED}
    sessions = [session for each in studied for session in each.course.sessions]
    exchanges = [exchange for session in sessions for exchange in session.exchanges]
    return StudyResults(
        title=experiment.title,
        arms={name: summed[name] for name in ranked},
        tests={name: test for name, test in tests.items() if test},
        adherence=adherence,
        coder=coder,
        by_model={
            "messages": fmean(x.said.by_model for x in exchanges),
            "reactions": fmean(x.reaction.by_model for x in exchanges),
            "ratings": fmean(x.ratings.by_model for x in sessions),
            "weeks": fmean(x.week.by_model for x in sessions),
        },
    )


def by_arm(studied: Sequence[Studied]) -> dict[str, list[Studied]]:
    names = dict.fromkeys(each.course.arm for each in studied)
    return {name: [x for x in studied if x.course.arm == name] for name in names}


def courses_csv(studied: Sequence[Studied]) -> bytes:
    def mean(course: Studied, measure: Measure) -> float | None:
        values = _sample([course], measure)
        share = fmean(value for _, value in values) if values else None
        shown = _odds(share) if measure.as_odds else share
        return None if shown is None else round(shown, 6)

    rows = (
        [
            *(x.course.id, x.course.arm, x.persona.id, x.persona.kind, x.persona.stage),
            *(mean(x, measure) for measure in MEASURES.values()),
            *map(x.course.outcomes.count, Outcome),
        ]
        for x in studied
    )
    return as_csv([["id", "arm", "persona", "kind", "stage", *MEASURES, *Outcome], *rows])


def _arm(courses: Sequence[Studied]) -> ArmResults:
    means: Mapping[str, Estimate | None] = {k: _mean(courses, x) for k, x in MEASURES.items()}
    return ArmResults(
        courses=len(courses),
        weeks=sum(len(each.course.sessions) for each in courses),
        means={name: mean for name, mean in means.items() if mean},
        outcomes=Counter(x for each in courses for x in each.course.outcomes),
        codes=Counter(x for each in courses for x in each.codes),
    )


def _mean(courses: Sequence[Studied], measure: Measure) -> Estimate | None:
    """None where it is not defined, as a ratio is not for a counselor who asks nothing."""
    if not (sample := _sample(courses, measure)):
        return None
    found = estimate(sample, measure.is_share or measure.as_odds)
    if not measure.as_odds:
        return found
    mean, low, high = map(_odds, (found.mean, found.low, found.high))
    return None if mean is None else found.but(mean=mean, low=low, high=high)


def _sample(courses: Sequence[Studied], measure: Measure) -> Sample:
    return [(each.persona.id, float(x)) for each in courses for x in measure.values(each)]


def _odds(share: float | None) -> float | None:
    return None if share is None or share >= 1 else share / (1 - share)
