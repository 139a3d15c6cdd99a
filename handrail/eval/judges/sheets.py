"""Blind rating: sheets for a reader, and the reader's scores as a judge."""

from collections.abc import Iterable
from pathlib import Path

from handrail.digests import digest_file, digest_value
from handrail.errors import InputError
from handrail.eval.case import Case
from handrail.eval.cells import as_number
from handrail.eval.judges.rubric import Judgement, Rubric
from handrail.spreadsheets import as_csv
from handrail.tables import Row, read_rows

_HISTORY_SHOWN = 4


def blank_sheet(replies: Iterable[tuple[Case, str]], rubric: Rubric) -> bytes:
    """The replies to one case stand together, in an order that tells nothing of their source."""
    rows = {}
    for case, reply in replies:
        earlier = "\n".join(f"{x.speaker}: {x.text}" for x in case.history[-_HISTORY_SHOWN:])
        item = _item(case, reply)
        rows[digest_value(case.id), item] = [item, earlier, case.message, reply]
    guide = [f"Rate each reply from {rubric.lowest} to {rubric.highest}. {rubric.guide}"]
    questions = ([f"{name}: {each.question}"] for name, each in rubric.dimensions.items())
    header = ["item", "earlier", "message", "reply", *rubric.dimensions]
    blanks = [""] * len(rubric.dimensions)
    return as_csv([guide, *questions, header, *([*rows[key], *blanks] for key in sorted(rows))])


class SheetJudge:
    """An item that several readers rated, a row each, gets their mean."""

    def __init__(self, path: Path, rubric: Rubric) -> None:
        self.identity = {"sheet": digest_file(path)}
        self._rubric = rubric
        self._given: dict[tuple[str, str], list[float]] = {}
        for row in read_rows(path, ("item", *rubric.dimensions)):
            for name in (x for x in rubric.dimensions if x in row.fields):
                key = (str(row.fields.get("item")).lower(), name)
                self._given.setdefault(key, []).append(self._score(row, name))
        if not self._given:
            raise InputError(f"{path}: holds no scores for {', '.join(rubric.dimensions)}.")

    def judge(self, case: Case, reply: str) -> Judgement:
        item = _item(case, reply)
        scores = {
            name: sum(given) / len(given)
            for name in self._rubric.dimensions
            if (given := self._given.get((item, name)))
        }
        is_whole = len(scores) == len(self._rubric.dimensions)
        return Judgement(id=case.id, scores=scores, failure=None if is_whole else "not rated")

    def _score(self, row: Row, name: str) -> float:
        written, rubric = as_number(str(row.fields[name]).replace(",", ".")), self._rubric
        if not isinstance(written, float) or not rubric.holds(written):
            raise InputError(
                f"{row.where}: {name} must be from {rubric.lowest} to {rubric.highest}, or empty."
            )
        return written


def _item(case: Case, reply: str) -> str:
    """It begins with a letter, so that no spreadsheet takes it for a number."""
    return f"r{digest_value([case.id, reply])[:12]}"
