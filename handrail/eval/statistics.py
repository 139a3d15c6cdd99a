"""Intervals and tests. Cases of one client are not independent, so the client is the unit."""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.oneway import anova_oneway

from handrail.frozen import Frozen

DRAWS = 10_000
SIGNIFICANT = 0.05

Sample: TypeAlias = Sequence[tuple[str, float]]
"""Clients and values."""

_NUMBERS_AT_ONCE = 2_000_000


class Estimate(Frozen):
    """A mean, with its 95% interval if there is more than one client."""

    mean: float
    count: int
    low: float | None = None
    high: float | None = None


class Difference(Frozen):
    """The second sample less the first, in clients' means. What is not defined is None."""

    paired: bool
    size: Estimate
    t: float | None = None
    p: float | None = None
    """Of the paired t-test, or else Welch's."""
    p_holm: float | None = None
    p_wilcoxon: float | None = None
    cohens_d: float | None = None


class Pair(Frozen):
    first: str
    second: str
    p_holm: float


class Friedman(Frozen):
    chi_square: float
    p: float
    blocks: int
    pairs: tuple[Pair, ...]
    """Wilcoxon's signed-rank tests, under Holm's correction."""


class Anova(Frozen):
    f: float
    p: float
    groups: int


def estimate(sample: Sample, is_share: bool = True) -> Estimate:
    """A percentile bootstrap over clients. Where no value differs it would claim certainty, so a
    share of 0 or 1 gets Wilson's interval, and what is no share gets none."""
    sums, counts = _by_client(sample)
    values = {value for _, value in sample}
    found = Estimate(mean=sums.sum() / counts.sum(), count=len(sample))
    if len(sums) < 2 or (len(values) == 1 and not is_share):
        return found
    if values in ({0.0}, {1.0}):
        interval = stats.binomtest(round(found.mean) * len(sums), len(sums))
        low, high = interval.proportion_ci(method="wilson")
    else:
        low, high = _bootstrap((sums, counts), _ratio)
    return found.but(low=float(low), high=float(high))


def paired_difference(pairs: Sequence[tuple[str, float, float]]) -> Difference:
    """`pairs` are clients, with a value of each sample for the same case."""
    before, after = _means([(x, y) for x, y, _ in pairs]), _means([(x, y) for x, _, y in pairs])
    means = after - before
    size = estimate([(str(n), x) for n, x in enumerate(means)]).but(count=len(pairs))
    if len(means) < 2 or not means.any():
        return Difference(paired=True, size=size.but(low=None, high=None))
    with _quietly():
        test, ranks = stats.ttest_1samp(means, 0), stats.wilcoxon(means)
        effect = _cohens_d(before, after)
    return Difference(
        paired=True,
        size=size,
        t=_finite(test.statistic),
        p=_finite(test.pvalue),
        p_wilcoxon=_finite(ranks.pvalue),
        cohens_d=effect,
    )


def welch_difference(first: Sample, second: Sample) -> Difference:
    before, after = _means(first), _means(second)
    size = Estimate(mean=after.mean() - before.mean(), count=len(first) + len(second))
    if min(len(before), len(after)) < 2 or not np.ptp(before) + np.ptp(after):
        return Difference(paired=False, size=size)
    with _quietly():
        test = stats.ttest_ind(after, before, equal_var=False)
        low, high = map(_finite, test.confidence_interval())
        effect = _cohens_d(before, after)
    return Difference(
        paired=False,
        size=size.but(low=low, high=high),
        t=_finite(test.statistic),
        p=_finite(test.pvalue),
        cohens_d=effect,
    )


def with_holm(differences: Mapping[str, Difference]) -> dict[str, Difference]:
    tested = {name: each.p for name, each in differences.items() if each.p is not None}
    adjusted = multipletests(list(tested.values()), method="holm")[1] if tested else []
    by_name = dict(zip(tested, map(float, adjusted), strict=True))
    return {name: each.but(p_holm=by_name.get(name)) for name, each in differences.items()}


def anova(samples: Iterable[Sample]) -> Anova | None:
    """One way, over the groups that have two clients or more."""
    groups = [means for means in map(_means, filter(None, samples)) if len(means) > 1]
    if len(groups) < 2:
        return None
    with _quietly():
        test = anova_oneway(groups, use_var="equal")
    f, p = _finite(test.statistic), _finite(test.pvalue)
    return None if f is None or p is None else Anova(f=f, p=p, groups=len(groups))


def friedman(samples: Mapping[str, Sample]) -> Friedman | None:
    """Over the clients that all samples share. It needs three samples and two such clients."""
    means = {name: _means_by_client(each) for name, each in samples.items() if each}
    shared = sorted(set.intersection(*map(set, means.values()))) if means else []
    if len(means) < 3 or len(shared) < 2:
        return None
    columns = {name: np.array([each[x] for x in shared]) for name, each in means.items()}
    names = list(combinations(columns, 2))
    with _quietly():
        test = stats.friedmanchisquare(*columns.values())
        gaps = (columns[first] - columns[second] for first, second in names)
        chances = [stats.wilcoxon(x).pvalue if x.any() else 1.0 for x in gaps]
    if _finite(test.pvalue) is None:
        return None
    adjusted = zip(names, multipletests(chances, method="holm")[1], strict=True)
    pairs = [Pair(first=first, second=second, p_holm=p) for (first, second), p in adjusted]
    return Friedman(chi_square=test.statistic, p=test.pvalue, blocks=len(shared), pairs=pairs)


def agreement(
    clients: Sequence[str], scores: Sequence[float], ratings: Sequence[float]
) -> Estimate:
    """Spearman's rho. Against ratings of two values, it is the rank-biserial correlation, which
    does not shrink when one value is rare. Ranks are taken once, and clients are resampled."""
    x, y = stats.rankdata(scores) / len(scores), np.asarray(ratings, dtype=float)
    is_binary = len(set(ratings)) == 2
    y = (y == y.max()).astype(float) if is_binary else stats.rankdata(y) / len(y)
    terms = (np.ones(len(x)), x, y, x * y, x * x, y * y)
    sums = tuple(_by_client(list(zip(clients, term, strict=True)))[0] for term in terms)

    def correlation(*parts: NDArray[np.float64], axis: int = -1) -> Any:
        count, *totals = (part.sum(axis=axis) for part in parts)
        mx, my, xy, xx, yy = (total / count for total in totals)
        spread = (yy - my**2) / 2 if is_binary else np.sqrt((xx - mx**2) * (yy - my**2))
        return np.nan_to_num((xy - mx * my) / spread, posinf=0, neginf=0)

    if len(set(scores)) < 2 or len(set(ratings)) < 2 or len(sums[0]) < 2:
        return Estimate(mean=0, count=len(x))
    with _quietly():
        low, high = np.clip(_bootstrap(sums, correlation), -1, 1)
    return Estimate(mean=correlation(*sums), count=len(x), low=low, high=high)


def _bootstrap(data: Sequence[NDArray[np.float64]], statistic: Any) -> Any:
    with _quietly():
        return stats.bootstrap(
            data,
            statistic,
            paired=True,
            n_resamples=DRAWS,
            batch=max(1, _NUMBERS_AT_ONCE // len(data[0])),
            method="percentile",
            rng=np.random.default_rng(0),
        ).confidence_interval


def _ratio(sums: NDArray[np.float64], counts: NDArray[np.float64], axis: int = -1) -> Any:
    return sums.sum(axis=axis) / counts.sum(axis=axis)


def _by_client(sample: Sample) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    values: defaultdict[str, list[float]] = defaultdict(list)
    for client, value in sample:
        values[client].append(value)
    lists = values.values()
    return np.array([math.fsum(x) for x in lists]), np.array([float(len(x)) for x in lists])


def _means(sample: Sample) -> NDArray[np.float64]:
    sums, counts = _by_client(sample)
    return sums / counts


def _means_by_client(sample: Sample) -> dict[str, float]:
    return dict(zip(dict(sample), _means(sample), strict=True))


def _cohens_d(first: NDArray[np.float64], second: NDArray[np.float64]) -> float | None:
    """In pooled standard deviations."""
    squares = np.var(first) * len(first) + np.var(second) * len(second)
    pooled = np.sqrt(squares / (len(first) + len(second) - 2))
    return _finite((np.mean(second) - np.mean(first)) / pooled)


def _finite(value: Any) -> float | None:
    return float(value) if np.isfinite(value) else None


@contextmanager
def _quietly() -> Iterator[None]:
    """A sample without variance is ordinary here, and gives None."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield
