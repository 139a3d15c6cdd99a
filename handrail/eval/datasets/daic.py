"""Interviews in DAIC-WOZ's format. A case is one turn of the participant's.

The interviewer's turns, markers, hesitations and turns of under three words are left out.
"""

import re
from itertools import groupby
from pathlib import Path

from handrail.eval.case import Case, Speaker, Utterance
from handrail.eval.cells import keyword
from handrail.tables import Row, read_rows

_FEWEST_WORDS = 3
_HISTORY = 6
_NOT_WORDS = re.compile(
    r"(?i)<[^<>]*>|\[[^][]*\]|\b(xxx+|scrubbed_entry|u+[hm]+|h+m+|m+h*m+|erm?|ah+)\b|[^\w\s'’.,?!-]"
)


def read(files: list[Path]) -> list[Case]:
    cases = []
    for file in files:
        client = re.sub(r"(?i)(_transcript)?\..*", "", file.name)
        turns = [
            Utterance(speaker=Speaker.CLIENT, text=turn)
            for turn in map(_cleaned, _turns(read_rows(file, ("speaker", "value"))))
            if len(turn.split()) >= _FEWEST_WORDS
        ]
        cases += [
            Case(
                id=f"{client}-{place + 1}",
                client=client,
                language="en",
                history=turns[max(0, place - _HISTORY) : place],
                message=turn.text,
            )
            for place, turn in enumerate(turns)
        ]
    return cases


def _turns(rows: list[Row]) -> list[str]:
    """Where the interviewer's rows are missing, nothing shows that two rows are one turn."""
    runs = [
        (is_participant, [str(row.fields.get("value", "")) for row in run])
        for is_participant, run in groupby(rows, _is_participant)
    ]
    if len(runs) == 1 and runs[0][0]:
        return runs[0][1]
    return [" ".join(said) for is_participant, said in runs if is_participant]


def _is_participant(row: Row) -> bool:
    return keyword(row.fields.get("speaker", "")) == "participant"


def _cleaned(turn: str) -> str:
    return " ".join(_NOT_WORDS.sub(" ", turn).split())
