"""Results in the terminal."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from handrail.cli.terminal import harmless, tell

if TYPE_CHECKING:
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


def enforce(breaches: Iterable[str | None]) -> None:
    found = list(filter(None, breaches))
    for breach in found:
        tell(f"FAILED. {breach}")
    if found:
        raise typer.Exit(1)
