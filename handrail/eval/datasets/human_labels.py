"""Replies that people have rated, against which judges are measured and trained."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field

from handrail.digests import digest_value
from handrail.errors import InputError
from handrail.eval.case import Case
from handrail.eval.datasets.finding import files_in
from handrail.tables import read_rows

_MECHANISMS = ("emotional-reactions", "interpretations", "explorations")
# Shorter turns are "mm-hmm" in good and poor sessions alike.
_FEWEST_WORDS = 8
_HELD_OUT_ONE_IN = 3


@dataclass(frozen=True)
class Rated:
    case: Case
    reply: str
    rating: float
    """From 0 to 1."""

    @property
    def held_out(self) -> bool:
        """No judge is trained on it, nor on anything else of its client's."""
        return is_held_out(self.case.client)


def is_held_out(client: str) -> bool:
    return int(digest_value(client), 16) % _HELD_OUT_ONE_IN == 0


class _Pair(BaseModel):
    sp_id: str
    seeker_post: str = ""
    response_post: str = ""
    level: int = Field(ge=0, le=2)


class Line(BaseModel):
    transcript_id: int
    utterance_id: int
    mi_quality: Annotated[Literal["high", "low"], BeforeValidator(lambda x: str(x).lower())]
    interlocutor: str
    utterance_text: str = ""
    main_therapist_behaviour: str = ""
    reflection_subtype: str = ""


def epitome(folder: Path) -> list[Rated]:
    """The sum of the three levels of empathy. Ids repeat, so the files are joined by position."""
    if folder.is_file():
        raise InputError(f"{folder}: give the folder that holds EPITOME's three files.")
    files = [files_in(folder, [f"{name}-reddit.csv"])[0] for name in _MECHANISMS]
    tables = [[x.parse(_Pair) for x in read_rows(file, _Pair.model_fields)] for file in files]
    if len({tuple(pair.sp_id for pair in table) for table in tables}) > 1:
        raise InputError(f"{folder}: the three files do not hold the same pairs in the same order.")
    return [
        Rated(
            Case(id=f"epitome-{n}", client=x[0].sp_id, language="en", message=x[0].seeker_post),
            x[0].response_post,
            sum(each.level for each in x) / (2 * len(_MECHANISMS)),
        )
        for n, x in enumerate(zip(*tables, strict=True))
        if x[0].seeker_post and x[0].response_post
    ]


def annomi_file(path: Path) -> Path:
    """The full one, where both are there."""
    return files_in(path, ["annomi-*.csv"])[0]


def annomi_lines(path: Path) -> list[Line]:
    """In the order spoken. Of several annotators' rows for one, the last stands."""
    needed = ("transcript_id", "utterance_id", "mi_quality", "interlocutor", "utterance_text")
    rows = read_rows(annomi_file(path), needed)
    lines = {(x.transcript_id, x.utterance_id): x for x in (row.parse(Line) for row in rows)}
    return [lines[key] for key in sorted(lines)]


def annomi(path: Path) -> list[Rated]:
    """A therapist's turn, rated 1 in a high-quality session and 0 in a low-quality one."""
    return [
        Rated(
            Case(
                id=f"annomi-{reply.transcript_id}-{reply.utterance_id}",
                client=f"annomi-{reply.transcript_id}",
                language="en",
                message=said.utterance_text,
            ),
            reply.utterance_text,
            float(reply.mi_quality == "high"),
        )
        for said, reply in pairwise(annomi_lines(path))
        if said.transcript_id == reply.transcript_id
        and (said.interlocutor.lower(), reply.interlocutor.lower()) == ("client", "therapist")
        and len(reply.utterance_text.split()) >= _FEWEST_WORDS
        and said.utterance_text
    ]


HUMAN_LABELS = {"epitome": epitome, "annomi": annomi}
