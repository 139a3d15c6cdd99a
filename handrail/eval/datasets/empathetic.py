"""EmpatheticDialogues: crowd-written chats. A case is one listener's turn."""

from collections import defaultdict
from pathlib import Path

from pydantic import BaseModel

from handrail.errors import InputError
from handrail.eval.case import Case, Speaker, Utterance
from handrail.eval.cells import Whole, keyword
from handrail.eval.datasets.finding import ARCHIVES, texts_in
from handrail.tables import Row, parse_rows

_SPLITS = ("train", "valid", "test")
_SPLIT_FILES = tuple(f"{split}.csv" for split in _SPLITS)
PATTERNS = (*_SPLIT_FILES, *ARCHIVES)

_COLUMNS = ("conv_id", "utterance_idx", "utterance")


class _Line(BaseModel):
    conv_id: str
    utterance_idx: Whole
    context: str = ""
    prompt: str = ""
    utterance: str = ""


def read(files: list[Path]) -> list[Case]:
    cases: dict[str, Case] = {}
    for name, content in texts_in(files, _SPLIT_FILES):
        split = next((x for x in _SPLITS if name.name.lower().startswith(x)), None)
        chats: defaultdict[str, dict[int, _Line]] = defaultdict(dict)
        for line in (row.parse(_Line) for row in _rows(content, str(name))):
            chats[line.conv_id][line.utterance_idx] = line
        for chat in chats.values():
            cases |= {x.id: x for x in _cases([chat[n] for n in sorted(chat)], split)}
    return list(cases.values())


def _rows(content: str, name: str) -> list[Row]:
    """The publisher quotes nothing, but a spreadsheet that saved the file again does."""
    try:
        rows = parse_rows(content, name, _COLUMNS)
        if not any("\n" in str(cell) for row in rows for cell in row.fields.values()):
            return rows
    except InputError:
        pass
    return parse_rows(content, name, _COLUMNS, quoted=False)


def _cases(chat: list[_Line], split: str | None) -> list[Case]:
    turns = [
        Utterance(
            speaker=Speaker.CLIENT if line.utterance_idx % 2 else Speaker.COUNSELOR,
            text=_unescaped(line.utterance),
        )
        for line in chat
    ]
    return [
        Case(
            id=f"{line.conv_id}:{line.utterance_idx}",
            client=line.conv_id,
            language="en",
            history=turns[: place - 1],
            message=turns[place - 1].text,
            references=[turns[place].text],
            split=split,
            emotion=keyword(line.context) or None,
            situation=_unescaped(line.prompt),
        )
        for place, line in enumerate(chat)
        if place and turns[place].speaker is Speaker.COUNSELOR and turns[place - 1].text
    ]


def _unescaped(words: str) -> str:
    return words.replace("_comma_", ",").strip()
