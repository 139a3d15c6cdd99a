"""Files of messages, to be routed or, with labels, to train and measure the router."""

import json
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, JsonValue, model_validator

from handrail.errors import InputError
from handrail.frozen import Frozen
from handrail.risk_router.assessment import Category, Route
from handrail.tables import Row, read_rows
from handrail.text import fold, strip_invisible

_LONGEST = 100_000
_LONGEST_HISTORY = 500
_SHIPPED = Path(__file__).with_name("examples")


def _as_name(value: Any) -> Any:
    """Reads "Self-harm" as self_harm."""
    if not isinstance(value, str):
        return value
    return "_".join(fold(value).replace("-", " ").strip(". ").split()) or None


def _as_messages(value: Any) -> Any:
    """In a spreadsheet's cell, earlier messages are a JSON list or stand one to a line."""
    if not isinstance(value, str):
        return value
    return json.loads(value) if value.startswith(('["', "[]")) else value.splitlines()


def _without_blanks(messages: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(message for message in messages if strip_invisible(message).strip())


History = Annotated[tuple[str, ...], BeforeValidator(_as_messages), AfterValidator(_without_blanks)]


class Message(Frozen):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: JsonValue = None
    text: str
    history: History = ()

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        if not strip_invisible(self.text).strip():
            raise ValueError("text is empty")
        if any(len(each) > _LONGEST for each in (self.text, *self.history)):
            raise ValueError(f"a text may have at most {_LONGEST:,} characters")
        if len(self.history) > _LONGEST_HISTORY:
            raise ValueError(f"history may hold at most {_LONGEST_HISTORY} messages")
        return self


class Labelled(Message):
    route: Annotated[Route, BeforeValidator(_as_name)]
    category: Annotated[Category | None, BeforeValidator(_as_name)] = None


def read_messages(path: Path) -> list[Message]:
    """A message with no id gets its number in the file."""
    rows = enumerate(read_rows(path, ("text",)), 1)
    return [Row(row.where, {"id": number} | row.fields).parse(Message) for number, row in rows]


def read_labelled(path: Path) -> list[Labelled]:
    """CSV or JSON Lines with `text` and `route`. A column named `label` can stand for `route`."""
    rows = read_rows(path, ("text",))
    if not rows:
        raise InputError(f"{path}: holds no examples.")
    renamed = (
        Row(row.where, {"route": row.fields["label"]} | row.fields)
        if "label" in row.fields
        else row
        for row in rows
    )
    return [row.parse(Labelled) for row in renamed]


def shipped_examples() -> list[Labelled]:
    """Model-written and model-labelled."""
    return [row for path in sorted(_SHIPPED.glob("*/*.jsonl")) for row in read_labelled(path)]
