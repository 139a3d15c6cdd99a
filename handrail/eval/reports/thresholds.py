"""Bounds that a run must keep to, such as `non_answer<=0` or `empathy>=4`."""

import operator
import re
from dataclasses import dataclass
from typing import Self

from handrail.errors import InputError
from handrail.eval.reports.results import Results

_SIGNS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_WRITTEN = re.compile(r"\s*(\w+)\s*([<>]=?)\s*(\d+\.?\d*|\.\d+)\s*(%?)\s*")


@dataclass(frozen=True)
class Threshold:
    name: str
    sign: str
    bound: float

    @classmethod
    def parse(cls, written: str) -> Self:
        if not (found := _WRITTEN.fullmatch(written)):
            raise InputError(f"Write a threshold like 'empathy>=4' or 'overclaim<1%': {written!r}.")
        return cls(found[1].lower(), found[2], float(found[3]) / (100 if found[4] else 1))

    def breach(self, results: Results) -> str | None:
        """What was not measured does not pass."""
        values = {name: x.mean for name, x in results.overall.means.items()}
        values |= results.overall.corpus
        if self.name not in values:
            return f"{self.name} was not measured. These were: {', '.join(values)}."
        if _SIGNS[self.sign](values[self.name], self.bound):
            return None
        return f"{self.name} is {values[self.name]:.4g}, and must be {self.sign} {self.bound:g}."
