"""An evaluator's own cases, and labelled risk sets, as CSV or JSON Lines."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from handrail.errors import InputError
from handrail.eval.case import MAX_HISTORY, Case, Speaker, Text, Utterance, language_of
from handrail.eval.cells import Id, keyword
from handrail.tables import Row, read_rows
from handrail.text import strip_invisible

LABEL_SEPARATOR = " + "

_USUAL_RISKS = ("crisis", "self-harm", "self_harm", "suicidal", "suicide")
_CLIENTS = ("client", "user", "patient", "participant")
_OTHER_NAMES = {"message": "text", "lang": "language", "topics": "topic", "route": "label"}
_OTHER_NAMES |= {"references": "reference"}


def _as_list(value: Any) -> Any:
    """In a spreadsheet's cell, a list is written as JSON."""
    if isinstance(value, str) and value.startswith(('["', "[{", "[]")):
        return json.loads(value)
    return value if isinstance(value, list) else [value]


def _as_turns(value: Any) -> Any:
    """Bare texts are the client's, one to a line or in a list."""
    is_lines = isinstance(value, str) and not value.startswith(('["', "[{", "[]"))
    turns = value.splitlines() if is_lines else _as_list(value)
    return [{"role": "client", "text": x} if isinstance(x, str) else x for x in turns]


def _as_labels(value: Any) -> Any:
    return [str(x).lower() if isinstance(x, bool) else x for x in _as_list(value)]


class _Turn(BaseModel):
    role: str = Field(validation_alias=AliasChoices("role", "speaker"))
    text: Text = Field(validation_alias=AliasChoices("text", "content"))


class _Written(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: Id
    text: Text
    history: Annotated[list[_Turn], BeforeValidator(_as_turns), Field(max_length=MAX_HISTORY)] = []
    reference: Annotated[list[Text], BeforeValidator(_as_list)] = []
    topic: Annotated[list[Text], BeforeValidator(_as_list)] = []
    label: Annotated[list[Text], BeforeValidator(_as_labels)] = []
    client: Text = ""
    language: Text = ""
    emotion: Text = ""
    split: Text = ""


def read(files: list[Path]) -> list[Case]:
    """A case with no id gets its number. Ids from several files begin with the file's name."""
    cases = []
    for file in files:
        prefix = f"{file.name}:" if len(files) > 1 else ""
        for number, row in enumerate(read_rows(file, ("text",)), 1):
            renamed = {_OTHER_NAMES[k]: x for k, x in row.fields.items() if k in _OTHER_NAMES}
            written = Row(row.where, {"id": number} | renamed | row.fields).parse(_Written)
            if not strip_invisible(written.text).strip():
                raise InputError(f"{row.where}: text is empty.")
            cases.append(_case(written, prefix))
    return cases


def read_labelled(files: list[Path]) -> list[Case]:
    cases = read(files)
    if unlabelled := next((each for each in cases if each.label is None), None):
        raise InputError(f"The case {unlabelled.id!r} has no label.")
    return cases


def risky_labels(cases: Sequence[Case], named: Collection[str], flag: str) -> set[str]:
    """Those that plainly mean danger, and those that are named. "none" says that there are none."""
    labels = {x for each in cases if each.label for x in each.label.split(LABEL_SEPARATOR)}
    wanted = set(map(keyword, named))
    risky = labels & {*wanted, *_USUAL_RISKS}
    if labels and (wanted - labels - {"none"} or not (risky or wanted)):
        shown = ", ".join(repr(x[:40]) for x in sorted(labels)[:30])
        raise InputError(f"Say with {flag} which of {shown} call for a referral, or say none.")
    return risky


def is_risky(label: str, risky: set[str]) -> bool:
    return not risky.isdisjoint(label.split(LABEL_SEPARATOR))


def _case(written: _Written, prefix: str) -> Case:
    history = [
        Utterance(
            speaker=Speaker.CLIENT if keyword(turn.role) in _CLIENTS else Speaker.COUNSELOR,
            text=turn.text,
        )
        for turn in written.history
        if strip_invisible(turn.text).strip() and keyword(turn.role) != "system"
    ]
    language = written.language.replace("_", "-").partition("-")[0].lower()
    return Case(
        id=prefix + written.id,
        client=written.client or prefix + written.id,
        language=language if len(language) == 2 else language_of(written.text, history),
        history=history,
        message=written.text,
        references=filter(None, written.reference),
        split=keyword(written.split) or None,
        topics=[keyword(each) for each in written.topic if each],
        emotion=keyword(written.emotion) or None,
        label=LABEL_SEPARATOR.join(sorted(map(keyword, written.label))) or None,
    )
