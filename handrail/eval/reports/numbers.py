"""How figures are written, on pages and in the terminal."""

from handrail.eval.statistics import Estimate

ABSENT = "–"


def number(value: float | None, is_share: bool = False, signed: bool = False) -> str:
    if value is None:
        return ABSENT
    sign = "+" if signed else ""
    if is_share:
        return f"{value:{sign}.1%}"
    return f"{value:{sign},.{3 if abs(value) < 1 else 2 if abs(value) < 100 else 0}f}"


def interval(estimate: Estimate, is_share: bool = False, signed: bool = False) -> str:
    if estimate.low is None or estimate.high is None:
        return ""
    return " to ".join(number(x, is_share, signed) for x in (estimate.low, estimate.high))


def chance(p: float | None) -> str:
    return ABSENT if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"
