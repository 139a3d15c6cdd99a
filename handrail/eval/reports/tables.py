"""A run's results as CSV."""

from collections.abc import Iterator, Sequence

from handrail.eval.reports.results import Results, Summary
from handrail.eval.reports.scoring import Scored
from handrail.spreadsheets import as_csv

_DIGITS = 6


def cases_csv(scored: Sequence[Scored], results: Results) -> bytes:
    names = list(results.overall.means)
    header = ["id", "client", "language", "topics", "emotion", "label", "route", "failure"]
    rows = (
        [
            *(x.case.id, x.case.client, x.case.language, ", ".join(x.case.topics)),
            *(x.case.emotion, x.case.label, x.response.route, x.figures.failure),
            *(_rounded(x.figures.values.get(name)) for name in names),
            *(x.case.message, x.response.reply),
        ]
        for x in scored
    )
    return as_csv([[*header, *names, "message", "reply"], *rows])


def summary_csv(results: Results) -> bytes:
    header = ["by", "group", "measure", "value", "low", "high", "cases", "judge_shown_valid"]
    rows = [["all", "all", *row] for row in _rows(results.overall, results)]
    for by, breakdown in results.breakdowns.items():
        for group, summary in breakdown.groups.items():
            rows += [[by, group, *row] for row in _rows(summary, results)]
    return as_csv([header, *rows])


def _rows(summary: Summary, results: Results) -> Iterator[list[object]]:
    for name, x in summary.means.items():
        valid = results.scales[name].valid if name in results.scales else None
        yield [name, *map(_rounded, (x.mean, x.low, x.high)), x.count, valid]
    for name, value in summary.corpus.items():
        yield [name, _rounded(value), None, None, summary.cases, None]


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, _DIGITS)
