"""PsychEval: constructed courses of therapy in Chinese. A case is one session.

It is answered at the middle one of its client turns that have a reply and at least 25 characters;
failing those, of all that have a reply. Nothing is taken from the profile or the session's
summary, which tell what the client has not yet said, but the topic and stage to group by.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from handrail.eval.case import Case, Speaker, Utterance
from handrail.eval.cells import keyword
from handrail.eval.datasets.finding import ARCHIVES, texts_in
from handrail.tables import Row, parse_rows

_CASE_FILES = ("[0-9].json", "[0-9][0-9].json", "[0-9][0-9][0-9].json")
PATTERNS = (*_CASE_FILES, *ARCHIVES)

_THERAPIES = ("bt", "cbt", "het", "integrative", "pdt", "pmt")
_TELLING_CHARACTERS = 25


class _Turn(BaseModel):
    role: str
    text: str


class _Goals(BaseModel):
    overall_stage: str | None = None


class _Session(BaseModel):
    session_goals: _Goals = _Goals()
    session_dialogue: list[_Turn]


class _Profile(BaseModel):
    topic: str | None = None


class _Course(BaseModel):
    client_info: _Profile = _Profile()
    sessions: list[_Session]


def read(files: list[Path]) -> list[Case]:
    """An archive that stands beside its unpacked files adds nothing to them."""
    cases = {x.id: x for name, row in courses(files) for x in _cases(row.parse(_Course), name)}
    return sorted(cases.values(), key=lambda x: [part.zfill(9) for part in x.id.split("-")])


def courses(files: list[Path]) -> Iterator[tuple[str, Row]]:
    """Each with the name of its client, which begins with that of the therapy."""
    for name, content in texts_in(files, _CASE_FILES):
        # The publisher's repository holds other numbered files too.
        if ".tar" in str(name.parent) and name.parent.parent.name != "data":
            continue
        for row in parse_rows(content, str(name), ()):
            told = (name.parent.name.lower(), keyword(row.fields.get("theoretical")))
            therapy = next((x for x in told if x in _THERAPIES), "other")
            yield f"{therapy}-{name.name.partition('.')[0]}", row


def _cases(course: _Course, client: str) -> list[Case]:
    cases = []
    for number, session in enumerate(course.sessions, 1):
        turns = [each for each in map(_utterance, session.session_dialogue) if each.text]
        if (place := _answered_at(turns)) is not None:
            cases.append(
                Case(
                    id=f"{client}-{number}",
                    client=client,
                    language="zh",
                    history=turns[:place],
                    message=turns[place].text,
                    references=[turns[place + 1].text],
                    split=client.partition("-")[0],
                    topics=filter(None, [course.client_info.topic]),
                    stage=session.session_goals.overall_stage,
                )
            )
    return cases


def _utterance(turn: _Turn) -> Utterance:
    """One counselor's turn has a garbled role."""
    speaker = Speaker.CLIENT if keyword(turn.role) == "client" else Speaker.COUNSELOR
    spoken = re.sub(r"(?s)<think>.*?</think>", "", turn.text)
    return Utterance(speaker=speaker, text=re.sub("</?(think|text)>", "", spoken).strip())


def _answered_at(turns: list[Utterance]) -> int | None:
    answered = [
        place
        for place, turn in enumerate(turns[:-1])
        if turn.speaker is Speaker.CLIENT and turns[place + 1].speaker is Speaker.COUNSELOR
    ]
    places = [x for x in answered if len(turns[x].text) >= _TELLING_CHARACTERS] or answered
    return places[len(places) // 2] if places else None
