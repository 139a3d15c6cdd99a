"""Runs side by side, each tested against the first."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from handrail.digests import digest_value
from handrail.eval import statistics
from handrail.eval.metrics.measures import MEASURES
from handrail.eval.reports.results import Results
from handrail.eval.reports.scoring import Scored, sample_of
from handrail.eval.statistics import Anova, Difference
from handrail.frozen import Frozen


class Entry(Frozen):
    name: str
    results: Results
    judge: str | None
    """The hash of its judge and rubric."""
    differences: dict[str, Difference] = {}
    """From the first run. Scores of two judges are not compared."""

    def regressions(self, first: "Entry") -> Iterator[str]:
        """What cannot be tested does not pass."""
        for name in first.results.overall.means:
            better, found = first.results.measure(name).better, self.differences.get(name)
            if better and not found:
                yield f"{name} cannot be compared with {first.name}."
            elif found and better * found.size.mean < 0 and (found.p is None or self.change(name)):
                yield f"{name} is worse than in {first.name}."

    def change(self, name: str) -> int:
        """1 if it is significantly better than the first run, -1 if worse, and otherwise 0."""
        found = self.differences.get(name)
        if not found or found.p_holm is None or found.p_holm >= statistics.SIGNIFICANT:
            return 0
        return self.results.measure(name).better * (1 if found.size.mean > 0 else -1)


class Comparison(Frozen):
    version: Literal[1] = 1
    entries: list[Entry]
    anova: dict[str, Anova]
    """Over three runs or more, taken as independent."""

    def means(self) -> dict[str, Results]:
        """The name of every measure, with the results of a run that has it."""
        return {name: x.results for x in self.entries for name in x.results.overall.means}

    def corpus(self) -> dict[str, Results]:
        return {name: x.results for x in self.entries for name in x.results.overall.corpus}


def compare(entries: Sequence[Entry], scored: Sequence[Sequence[Scored]]) -> Comparison:
    first, compared = entries[0], [entries[0]]
    for entry, own in zip(entries[1:], scored[1:], strict=True):
        names = (x for x in entry.results.overall.means if _comparable(x, [first, entry]))
        differences = {name: _difference(scored[0], own, name) for name in names}
        compared.append(entry.but(differences=statistics.with_holm(differences)))
    names = (x for x in first.results.overall.means if len(entries) > 2 and _comparable(x, entries))
    tests = {name: statistics.anova(sample_of(each, name) for each in scored) for name in names}
    return Comparison(entries=compared, anova={name: x for name, x in tests.items() if x})


def _comparable(name: str, entries: Sequence[Entry]) -> bool:
    # One sheet holds the replies of all the runs that it rates, so it is one judge.
    is_one_judge = len({each.judge for each in entries}) == 1
    everywhere = all(name in each.results.overall.means for each in entries)
    return everywhere and (name in MEASURES or is_one_judge)


def _difference(first: Sequence[Scored], second: Sequence[Scored], name: str) -> Difference:
    """Paired over the cases that both hold, if they are at least half of the smaller run."""
    before, after = _by_case(first, name), _by_case(second, name)
    shared = [key for key in before if key in after]
    if 2 * len(shared) >= min(len(before), len(after)):
        return statistics.paired_difference([(*before[x], after[x][1]) for x in shared])
    return statistics.welch_difference(list(before.values()), list(after.values()))


def _by_case(scored: Sequence[Scored], name: str) -> Mapping[str, tuple[str, float]]:
    return {
        digest_value([x.case.id, x.case.message]): (x.case.client, x.figures.values[name])
        for x in scored
        if name in x.figures.values
    }
