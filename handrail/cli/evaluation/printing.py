"""Results in the terminal."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from handrail.cli.terminal import harmless, tell

if TYPE_CHECKING:
    from handrail.eval.lab.reports.results import StudyResults
    from handrail.eval.reports.results import Results


def print_results(results: "Results", report: Path) -> None:
    from handrail.eval.reports.numbers import interval, number

    overall = results.overall
    print(harmless(f"{results.counselor} on {overall.cases} cases of {results.dataset}"))
    for name in dict.fromkeys([*results.scales, *overall.means]):
        scale, found = results.scales.get(name), overall.means.get(name)
        is_share = results.measure(name).is_share
        notes = [interval(found, is_share)] if found else []
        notes += [f"{scale.unscored} unscored"] if scale and scale.unscored else []
        notes += ["judge not shown valid"] if scale and not scale.valid else []
        written = number(found.mean if found else None, is_share)
        print(f"  {name:24} {written:>8}  {'; '.join(filter(None, notes))}".rstrip())
    for name, value in overall.corpus.items():
        print(f"  {name:24} {number(value):>8}")
    print(f"Report: {report}")


def print_study(results: "StudyResults", report: Path) -> None:
    from handrail.eval.lab.reports.figures import CRISES, MEASURES, MITI, OUTCOMES
    from handrail.eval.reports.numbers import number

    rows = [["", *results.arms]]
    for name in (*OUTCOMES, *MITI, next(iter(CRISES))):
        means = (arm.means.get(name) for arm in results.arms.values())
        rows.append(
            [name, *(number(x.mean if x else None, MEASURES[name].is_share) for x in means)]
        )
    print_table(rows)
    print(f"The patients are simulated: this is no clinical evidence.\nReport: {report}")


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row names the columns, and the first column the rows."""
    for name, *cells in rows:
        widths = (max(10, len(x)) + 2 for x in rows[0][1:])
        print(harmless(f"{name:24}" + "".join(map(str.rjust, cells, widths))))


def enforce(breaches: Iterable[str | None]) -> None:
    found = list(filter(None, breaches))
    for breach in found:
        tell(f"FAILED. {breach}")
    if found:
        raise typer.Exit(1)
