"""Replies that are already written: a file of them, or the data set's own."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from handrail.errors import InputError
from handrail.eval.case import Case, Response, Text
from handrail.eval.cells import Id, keyword
from handrail.tables import read_rows


class _Written(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Id
    reply: Text = ""
    route: Text | None = None


class ReadyReplies:
    def __init__(self, path: Path, cases: Sequence[Case]) -> None:
        self._replies: dict[str, Response] = {}
        for row in read_rows(path, ("id", "reply")):
            written = row.parse(_Written)
            if written.id in self._replies:
                raise InputError(f"{row.where}: the id {written.id!r} stands twice.")
            route = written.route and keyword(written.route)
            self._replies[written.id] = Response(id=written.id, reply=written.reply, route=route)
        if not any(each.reply for each in self._replies.values()):
            raise InputError(f"{path}: holds no `reply`.")
        if missing := [each.id for each in cases if each.id not in self._replies]:
            raise InputError(f"{path}: lacks {len(missing)} of the cases, first {missing[0]!r}.")

    def respond(self, case: Case) -> Response:
        return self._replies[case.id]


class Human:
    """Gives the best-voted answer."""

    def __init__(self, cases: Sequence[Case]) -> None:
        if not any(each.references for each in cases):
            raise InputError("This data set has no answers of its own.")

    def respond(self, case: Case) -> Response:
        return Response(id=case.id, reply=next(iter(case.references), ""))
